#pragma once

#include <string_view>

namespace spile {

/// A piece of SQL, divided as DuckDB divides it. A number, such as `1.5`, may be several.
struct SqlToken {
  enum class Kind { kWord, kText, kQuotedName, kComment, kOther };

  Kind kind;
  std::string_view
      text;  ///< With its quotes. A quote or comment that is never closed has the rest.
};

/// Removes the first token from `sql`, which must not be empty.
SqlToken TakeSqlToken(std::string_view& sql);

}  // namespace spile
