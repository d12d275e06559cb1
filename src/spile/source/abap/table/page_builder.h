#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/source/abap/table/dictionary.h"

namespace spile::abap {

/// Which fields a page holds, and as what.
struct Layout {
  std::vector<const Field*> fields;
  std::vector<Column> columns;  ///< One for each field.
  Names key;                    ///< Among the columns.
  Schema schema;
};

/// Stored values, in WTF-8.
using Cells = std::span<const std::string_view>;

/// Turns a page's stored values into a batch, holding them to the promise of exactness.
class PageBuilder {
 public:
  PageBuilder(const Layout& layout, int64_t rows);

  /// Takes every cell of one column. A fault surfaces in `Finish`, when the row's key is known.
  Status Set(size_t column, Cells cells);

  /// Once every column is set.
  Result<Batch> Finish();

 private:
  struct Fault {
    size_t column;
    int64_t row;
    std::string what;  ///< With what to do about it.
  };

  /// Makes null of each text that holds half a surrogate pair.
  Status RescueSurrogates(size_t column);

  void Rescue(size_t column, int64_t row, std::string_view value);
  void Refuse(size_t column, int64_t row, std::string_view value, std::string_view why);

  const Layout& layout_;
  int64_t rows_;
  std::vector<std::shared_ptr<arrow::Array>> arrays_;
  std::map<int64_t, std::map<std::string, std::string>> rescued_;  ///< By row, then column.
  std::optional<Fault> fault_;
};

}  // namespace spile::abap
