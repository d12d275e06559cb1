#include <algorithm>

#include <arrow/record_batch.h>

#include "spile/core/arrow_result.h"
#include "spile/model/input.h"
#include "spile/sql/temporary_table.h"

namespace spile::model {
namespace {

/// SQL that rewrites `x` as a plain number. Other text gets a remark, which the failed cast shows.
std::string PlainNumber(std::string_view separator) {
  const bool comma = separator == ",";
  return Format(
      R"(CASE WHEN regexp_full_match(trim(x),
           '[+-]?(\d*|[1-9]\d{{0,2}}({1}\d{{3}})+)([{0}]\d*)?([eE][+-]?\d+)? ?-?')
         THEN regexp_replace(replace(regexp_replace(x, '{1}', '', 'g'), ',', '.'), '^(.+)-$', '-\1')
         ELSE x || ' (no decimal {2})' END)",
      separator, Format(R"([{}\pZ''’])", comma ? '.' : ','), comma ? "comma" : "point");
}

std::string IsoDate(std::string_view order) {
  return Format(R"(nullif(regexp_replace(trim(x), '^(\d\d?)[./-](\d\d?)[./-](\d{{4}})\b', '{}'),
                          '0000-00-00'))",
                order == "dmy" ? R"(\3-\2-\1)" : R"(\3-\1-\2)");
}

/// Defines the function `name` of the text `x`. Any other type passes through it.
Result<std::string> TextMacro(const std::string& name, std::string_view body,
                              sql::Database& database, const Context& context) {
  SPILE_TRY(database.Execute(
      Format("CREATE MACRO IF NOT EXISTS {}(x VARCHAR) AS {}, (x) AS x", name, body), context));
  return name;
}

}  // namespace

std::string CsvSettings::ToString() const {
  return Format("{} {} {} {} {} {} {} {}", dialect.delimiter, dialect.encoding, dialect.backslash,
                null_value, header_line, std::to_underlying(totals), decimal_separator, date_order);
}

Status CsvInput::Load(const std::string& path, const std::string& name, sql::Database& database,
                      const Context& context) {
  SPILE_ASSIGN(const csv::Layout layout,
               csv::FindLayout(path, settings_.dialect, settings_.header_line));
  const Names own = csv::ColumnNames(layout);
  if (table_.empty()) {
    table_ = sql::TemporaryName();
    columns_ = own;
    header_place_ = Format("line {} of {}", layout.header.line, name);
  }
  only_commas_ = only_commas_ && layout.dialect.delimiter == ",";
  std::vector<int> order;
  for (const std::string& column : columns_) {
    const auto found = std::ranges::find(own, Lower(column), Lower);
    if (found == own.end()) {
      return Fail(ErrorKind::kUsage, "the header in {} lacks {}, which is in {}",
                  layout.header.Place(), Abbreviate(column), header_place_);
    }
    order.push_back(static_cast<int>(found - own.begin()));
  }
  return csv::ReadRows(path, layout, settings_, [&](const Batch& rows) -> Status {
    SPILE_ASSIGN(const Batch ordered, FromArrow(rows->SelectColumns(order)));
    return database.Append(table_, ordered, context);
  });
}

Result<std::string> CsvInput::Notation(const std::string& column, CastTo target,
                                       sql::Database& database, const Context& context) const {
  if (target == CastTo::kTime) {
    const std::string& order = settings_.date_order;
    return order.empty() ? "" : TextMacro(order, IsoDate(order), database, context);
  }
  const std::string& separator = settings_.decimal_separator;
  if (!separator.empty()) {
    return TextMacro(separator == "," ? "decimal_comma" : "decimal_point", PlainNumber(separator),
                     database, context);
  }
  SPILE_TRY(RequireClearPoints(column, database, context));
  return "";
}

/// Fails if the point in a value like 98.000 is ambiguous. It is a decimal point if another value
/// proves that, or if the delimiter is a comma and every number has a point.
Status CsvInput::RequireClearPoints(const std::string& column, sql::Database& database,
                                    const Context& context) const {
  SPILE_ASSIGN(const auto unclear,
               database.Rows(Format(R"(
    SELECT min(v) FILTER (groups) FROM (
      SELECT v, regexp_matches(v, '^\D*[1-9]\d{{0,2}}\.\d{{3}}\D*$') AS groups
      FROM (SELECT DISTINCT {} AS v FROM {}))
    HAVING bool_or(groups) AND NOT bool_or(regexp_matches(v, '^\D*\d*\.\d+\D*$') AND NOT groups)
      AND ({} OR bool_or(regexp_matches(v, '^[^\d.]*0*[1-9]\d*[^\d.]*$'))))",
                                    sql::Identifier(column), table_, !only_commas_),
                             context));
  if (unclear.empty()) return {};
  return Fail(ErrorKind::kData, "{} holds '{}', whose point may group thousands or begin decimals",
              column, Abbreviate(unclear[0][0].value_or("")));
}

}  // namespace spile::model
