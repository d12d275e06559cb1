#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/sql/database.h"

namespace spile::model {

inline constexpr size_t kMaxExpressionBytes = 64 << 10;
inline constexpr int kMaxExpressionDepth = 100;

/// A part of an expression that reads a field.
struct Term {
  enum class Kind { kField, kCast, kTryCast, kOther };

  Kind kind = Kind::kOther;
  std::string sql;
  std::vector<size_t> operands;  ///< Among the expression's terms.
  std::string guard;     ///< The condition under which CASEs reach a cast; empty for always.
  bool decides = false;  ///< It is in a condition, so its value does not reach the result.
  Names path;            ///< Of a field, such as {"LIPS", "VBELN"}.
  bool chooses = false;  ///< Its value is one of its operands'.
};

/// A user's SQL expression, known to be just that: it holds no query and reads only fields.
struct Expression {
  std::string sql;            ///< As written. May stand in a select list or within parentheses.
  std::vector<Names> fields;  ///< Each as its `Term::path`.
  std::vector<Term> terms;    ///< Operands come first.
  bool is_field = false;
  bool varies = false;  ///< It reads the clock or draws random numbers.
};

/// Runs nothing of `text`. Fails with `kUsage`.
Result<Expression> ParseExpression(std::string_view text, sql::Database& database);

enum class CastTo { kNumber, kTime };

/// Names the function through which a cast is to read the text of these fields, if any.
using NotationOf = std::function<Result<std::string>(const std::vector<Names>& fields, CastTo)>;

/// Wraps the operand of each cast in its notation's function, and the whole expression too if it is
/// `declared` a number or time. An operand that already handles points or commas is left alone.
Result<Expression> WithNotations(Expression expression, std::optional<CastTo> declared,
                                 const NotationOf& notation_of, sql::Database& database);

}  // namespace spile::model
