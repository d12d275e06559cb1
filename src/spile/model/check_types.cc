#include <algorithm>

#include "spile/model/checks.h"
#include "spile/sql/temporary_table.h"

namespace spile::model {
namespace {

/// Fields that often hold only digits, though SAP defines them as text.
const Names kTextKeys = {"adrnr", "addrnumber", "aufnr", "belnr", "bukrs", "charg",
                         "ebeln", "hkont",      "kostl", "kunag", "kunnr", "kunrg",
                         "lgnum", "lgort",      "lifnr", "matnr", "prctr", "pstlz",
                         "saknr", "vbeln",      "vgbel", "vkorg", "vstel", "werks"};

/// One change of type within a column.
struct Cast {
  Conversion conversion;
  std::string operand;
  std::string guard;
  std::optional<FieldOf> field;  ///< If the operand is no more than that.
  bool lenient = false;
};

class CastCheck {
 public:
  CastCheck(const Query& query, const ColumnSpec& column, const Cast& cast)
      : query_(query), column_(column), cast_(cast), conversion_(cast.conversion) {}

  Status Run(Depth depth, Diagnostics& diagnostics) {
    const auto loss = conversion_.LossCondition();
    if (!loss) return {};
    const size_t known = diagnostics.problems().size();
    const std::string value = cast_.guard.empty()
                                  ? cast_.operand
                                  : Format("CASE WHEN {} THEN {} END", cast_.guard, cast_.operand);
    if (!IsLosslessInSource(value, *loss)) {
      SPILE_TRY(Inspect(query_.Values(value), *loss, diagnostics));
    }
    if (depth == Depth::kWarnings && diagnostics.problems().size() == known && cast_.field &&
        conversion_.MayMerge() && Contains(kTextKeys, Lower(cast_.field->name))) {
      diagnostics.Warn(column_, "cast",
                       Subject() +
                           " drops any leading zeros, and will fail once a value has a letter, "
                           "which SAP allows in this field",
                       "keep it as `type: string`");
    }
    return {};
  }

 private:
  /// Tests the cast on one source, which is far cheaper than on the joins. That works for a plain
  /// field, and for an expression over the primary source. DuckDB refuses any other expression, and
  /// the WHERE makes it refuse aggregates and windows.
  bool IsLosslessInSource(const std::string& value, const std::string& loss) const {
    const QuerySource& source = query_.sources()[cast_.field ? cast_.field->source : 0];
    const std::string values =
        Format("(SELECT {0} AS v FROM {1} AS {2} WHERE ({0}) IS NOT NULL)",
               cast_.field ? cast_.operand : value, source.view, sql::Identifier(source.alias));
    Diagnostics trial(query_.table());
    return Inspect(values, loss, trial) && trial.problems().empty();
  }

  std::string Subject() const {
    const Type stored = conversion_.to.Stored();
    return Format("casting {} to {}", Shown(cast_.operand),
                  stored ? TypeName(*stored) : conversion_.to.name());
  }

  Status Inspect(const std::string& values, const std::string& loss,
                 Diagnostics& diagnostics) const {
    // Text is slow to test, and has few distinct values where it is cast.
    sql::TemporaryTable distinct(query_.session().database());
    SPILE_TRY(distinct.Fill(
        Format("SELECT v, count(*) AS n FROM {} WHERE v IS NOT NULL AND ({}) GROUP BY v", values,
               conversion_.from.family() == SqlType::Family::kText ? "true" : loss),
        query_.context()));
    const std::string converted = conversion_.Apply("v", /*lenient=*/true);
    for (const bool lost : {true, false}) {
      if (lost && cast_.lenient) continue;  // TRY_CAST asks for that.
      SPILE_ASSIGN(const auto rows,
                   query_.Rows(Format("SELECT (sum(n) OVER ())::BIGINT, v::VARCHAR, {0}::VARCHAR "
                                      "FROM {1} WHERE ({2}) AND {0} IS {3}NULL ORDER BY v LIMIT 3",
                                      converted, distinct.name(), loss, lost ? "" : "NOT ")));
      if (!rows.empty()) ReportLoss(rows, lost, diagnostics);
    }
    if (!conversion_.MayMerge()) return {};
    SPILE_ASSIGN(
        const auto merged,
        query_.Rows(Format("SELECT count(*) OVER (), min(v), max(v), c::VARCHAR FROM "
                           "(SELECT v, {} AS c FROM {} WHERE NOT ({})) WHERE c IS NOT NULL "
                           "GROUP BY c HAVING count(*) > 1 ORDER BY c LIMIT 1",
                           converted, distinct.name(), loss)));
    for (const sql::Row& row : merged) {
      diagnostics.Add(
          column_, "cast",
          Format("{} would merge different values into {}: {} and {} both become {}", Subject(),
                 CountOf(row[0], "number"), Quoted(row[1]), Quoted(row[2]), row[3].value_or("")),
          "keep it as `type: string`");
    }
    return {};
  }

  void ReportLoss(const std::vector<sql::Row>& rows, bool lost, Diagnostics& diagnostics) const {
    Names examples;
    for (const sql::Row& row : rows) {
      examples.push_back(Quoted(row[1]) + (lost ? "" : " to " + Abbreviate(row[2].value_or(""))));
    }
    const bool text = conversion_.from.family() == SqlType::Family::kText;
    const char* const change = text ? "round or alter" : "round";
    const char* const verb = lost ? "lose" : change;
    diagnostics.Add(column_, "cast",
                    Format("{} would {} the value in {}, such as {}", Subject(), verb,
                           CountOf(rows[0][0], "row"), Join(examples, ", ")),
                    Fix(lost));
  }

  std::string Fix(bool lost) const {
    using enum SqlType::Family;
    const bool text = conversion_.from.family() == kText;
    if (text && conversion_.to.family() == kBoolean) {
      return Format("for one of SAP's flags, write {} = 'X'", Shown(cast_.operand));
    }
    if (text && conversion_.to.IsTime()) {
      return Format(
          "give its form, as in strptime({}, '%d.%m.%Y'), or fix those values with a CASE; a CSV "
          "input also takes `date_order: dmy` or `mdy`",
          Shown(cast_.operand));
    }
    if (text && lost) {
      return "keep it as `type: string`, or fix those values with a CASE; for numbers like "
             "1.234,5 or 1,234.5, a CSV input takes a `decimal_separator`";
    }
    if (text) return "write plain digits, with no more decimals than the type has";
    if (conversion_.to.family() == kDate)
      return "write `type: timestamp`, or cast it to DATE in SQL";
    return lost ? "choose a wider type"
                : "choose a type with more decimals, or ask for it with round()";
  }

  static std::string Quoted(const std::optional<std::string>& value) {
    constexpr size_t kMax = 40;
    return Quote(Abbreviate(value.value_or(""), kMax));
  }

  const Query& query_;
  const ColumnSpec& column_;
  const Cast& cast_;
  const Conversion& conversion_;
};

/// Innermost first, and the column's own `type` last.
Result<std::vector<Cast>> CastsIn(const Query& query, const QueryColumn& column) {
  const std::vector<Term>& terms = column.expression.terms;
  const auto field_of = [&](const Term& term) {
    // A longer path leads into a structure.
    const auto field = term.kind == Term::Kind::kField ? query.Find(term.path) : std::nullopt;
    return field && EqualsIgnoringCase(field->name, term.path.back()) ? field : std::nullopt;
  };
  std::vector<Cast> casts;
  for (const Term& term : terms) {
    if (term.kind != Term::Kind::kCast && term.kind != Term::Kind::kTryCast) continue;
    const Term& operand = terms[term.operands.front()];
    SPILE_ASSIGN(const SqlType from, query.TypeOf(operand.sql));
    SPILE_ASSIGN(const SqlType to, query.TypeOf(term.sql));
    casts.push_back({{from, to, /*declared=*/false},
                     operand.sql,
                     term.guard,
                     field_of(operand),
                     term.kind == Term::Kind::kTryCast});
  }
  if (column.spec->type.empty()) return casts;
  casts.push_back({.conversion = column.conversion,
                   .operand = column.expression.sql,
                   .field = column.expression.is_field ? field_of(terms.back()) : std::nullopt});
  return casts;
}

Status CheckColumnCasts(const Query& query, const QueryColumn& column, Depth depth,
                        Diagnostics& diagnostics) {
  const size_t errors_before = diagnostics.errors();
  SPILE_ASSIGN(const std::vector<Cast> casts, CastsIn(query, column));
  if (!casts.empty()) SPILE_TRY(query.ShowSources());
  for (const Cast& cast : casts) {
    if (diagnostics.errors() > errors_before) break;
    SPILE_TRY(CastCheck(query, *column.spec, cast).Run(depth, diagnostics));
  }
  return {};
}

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
  if (!column.flow.through_double.empty()) return column.flow.through_double;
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

Status CheckCasts(Query& query, Depth depth, Diagnostics& diagnostics) {
  std::vector<const ColumnSpec*> faulty;
  for (const QueryColumn& column : query.columns()) {
    const size_t errors_before = diagnostics.errors();
    const Status checked = CheckColumnCasts(query, column, depth, diagnostics);
    if (!checked) SPILE_TRY(diagnostics.AddSqlError(*column.spec, checked.error()));
    if (diagnostics.errors() > errors_before) faulty.push_back(column.spec);
  }
  for (const ColumnSpec* column : faulty) query.Remove(column);
  return {};
}

Status CheckDoubles(const Query& query, Diagnostics& diagnostics) {
  for (const QueryColumn& column : query.columns()) {
    CheckChoices(query, column, diagnostics);
    if (!column.flow.lossy_cast.empty()) {
      diagnostics.Add(*column.spec, "cast", column.flow.lossy_cast + ", which may alter it",
                      "ask for that with round(), or cast it with `type` in a table that has "
                      "`from`, where every value is checked");
    }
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
