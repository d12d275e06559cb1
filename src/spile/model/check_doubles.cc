#include <algorithm>

#include "spile/model/checks.h"

namespace spile::model {
namespace {

const Names kMoneyWords = {"amount", "price", "netwr", "mwsbk", "dmbtr", "wrbtr", "kwert"};

bool LooksLikeMoney(const ColumnSpec& column) {
  const std::string text = Lower(column.name + " " + column.value);
  return std::ranges::any_of(kMoneyWords, [&](const std::string& w) { return text.contains(w); });
}

/// How the column's value passes through a double; empty if it does not, or if that does no harm.
Result<std::string> DoubleIn(const Query& query, const QueryColumn& column) {
  using enum SqlType::Family;
  const Conversion& conversion = column.conversion;
  const std::string value = Abbreviate(column.spec->value);
  const bool money = LooksLikeMoney(*column.spec);
  if (conversion.to.family() == kFloat && conversion.from.family() == kDecimal) {
    return Format("the decimal {} would be stored as a double", value);
  }
  const std::vector<Term>& terms = column.expression.terms;
  for (const Term& term : terms) {
    if (term.decides || column.expression.is_field) continue;
    const auto type = query.TypeOf(term.sql);
    SPILE_TRY(query.context().Check());
    if (!type || type->family() != kFloat) continue;
    for (const size_t operand : term.operands) {
      if (query.TypeOf(terms[operand].sql).value_or(SqlType()).family() == kDecimal) {
        return Format("{} makes a double of the decimal {}", Shown(term.sql),
                      Shown(terms[operand].sql));
      }
    }
    if (money || conversion.to.family() == kDecimal) return Shown(term.sql) + " is a double";
  }
  if (conversion.from.family() == kFloat && (money || conversion.to.family() == kDecimal)) {
    return value + " is a double";
  }
  return money && conversion.to.family() == kFloat ? value + " would be stored as a double" : "";
}

/// DuckDB rounds the branches of a CASE or COALESCE if their common type needs over 38 digits.
void CheckChoices(const Query& query, const QueryColumn& column, Diagnostics& diagnostics) {
  const auto scale = [&](const Term& term) {
    const Type type = query.TypeOf(term.sql).value_or(SqlType()).Stored();
    return type && IsExactNumber(*type) ? ScaleOf(*type) : -1;
  };
  for (const Term& term : column.expression.terms) {
    if (!term.chooses || term.decides || scale(term) < 0) continue;
    for (const size_t index : term.operands) {
      const Term& choice = column.expression.terms[index];
      if (scale(choice) <= scale(term)) continue;
      diagnostics.Add(*column.spec, "cast",
                      Format("{} would be rounded to {} decimals", Shown(choice.sql), scale(term)),
                      Format("cast the other choices to DECIMAL(38,{})", scale(choice)));
    }
  }
}

}  // namespace

Status CheckDoubles(const Query& query, Diagnostics& diagnostics) {
  for (const QueryColumn& column : query.columns()) {
    CheckChoices(query, column, diagnostics);
    if (column.spec->allow_double) continue;
    SPILE_ASSIGN(const std::string how, DoubleIn(query, column));
    if (how.empty()) continue;
    diagnostics.Add(*column.spec, "double", how + ", which cannot hold every cent",
                    "stay with decimals: multiply by 0.01 for / 100, and write quotient(a, b) for "
                    "a / b; if this is no money, add `allow: [double]`");
  }
  return {};
}

}  // namespace spile::model
