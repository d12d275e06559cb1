#include <map>

#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/model/expression.h"
#include "spile/sql/database.h"

namespace spile::model {
namespace {

using Family = SqlType::Family;

Type StoredAs(const std::string& name) {
  static const std::map<std::string, std::string> kNearest = {{"timestamptz", "timestamp"},
                                                              {"timestamp_s", "timestamp"},
                                                              {"timestamp_ms", "timestamp"},
                                                              {"timestamp_ns", "timestamp"},
                                                              {"utinyint", "smallint"},
                                                              {"usmallint", "integer"},
                                                              {"uinteger", "bigint"},
                                                              {"ubigint", "decimal(20,0)"},
                                                              {"hugeint", "decimal(38,0)"},
                                                              {"time", "string"},
                                                              {"uuid", "string"},
                                                              {"json", "string"}};
  const auto nearest = kNearest.find(name);
  return ParseType(nearest == kNearest.end() ? name : nearest->second).value_or(nullptr);
}

Family FamilyOf(const std::string& name) {
  if (name == "varchar") return Family::kText;
  const Type stored = StoredAs(name);
  if (!stored) return Family::kOther;
  if (IsExactNumber(*stored)) return ScaleOf(*stored) == 0 ? Family::kInteger : Family::kDecimal;
  if (arrow::is_floating(stored->id())) return Family::kFloat;
  if (stored->id() == arrow::Type::BOOL) return Family::kBoolean;
  if (stored->id() == arrow::Type::DATE32) return Family::kDate;
  return stored->id() == arrow::Type::TIMESTAMP ? Family::kTimestamp : Family::kOther;
}

/// The timestamp that text spells, for a column declared as a date.
std::string DayOfText(std::string_view value, std::string_view cast) {
  return Format(
      "coalesce(try_strptime({0}, '%Y%m%d'), "
      "{1}(nullif(nullif(trim({0}), ''), '00000000') AS timestamp))",
      value, cast);
}

}  // namespace

SqlType::SqlType(std::string_view name)
    : name_(ReplaceAll(Lower(name), "timestamp with time zone", "timestamptz")),
      family_(FamilyOf(name_)) {}

SqlType::SqlType(const arrow::DataType& stored) : SqlType(sql::TypeSql(stored)) {}

std::optional<CastTo> SqlType::AsTarget() const {
  if (IsTime()) return CastTo::kTime;
  return IsExact() || family_ == Family::kFloat ? std::optional(CastTo::kNumber) : std::nullopt;
}

Type SqlType::Stored() const { return StoredAs(name_); }

bool Conversion::IsPossible() const {
  const auto is_number = [](const SqlType& type) {
    return type.IsExact() || type.family() == Family::kFloat || type.family() == Family::kBoolean;
  };
  return !(from.IsTime() && is_number(to)) && !(is_number(from) && to.IsTime());
}

bool Conversion::MayMerge() const {
  return from.family() == Family::kText && to.family() == Family::kInteger;
}

std::string Conversion::Apply(std::string_view value, bool lenient) const {
  if (from == to) return std::string(value);
  const std::string_view cast = lenient ? "TRY_CAST" : "CAST";
  std::string operand(value);
  if (declared && from.family() == Family::kText && to.family() != Family::kOther) {
    operand = to.family() == Family::kDate ? DayOfText(value, cast)
                                           : Format("nullif(trim({}), '')", value);
    if (to.AsTarget() == CastTo::kNumber) {
      operand = Format(R"(regexp_replace({}, '^(.+)-$', '-\1'))", operand);
    }
  }
  return Format("{}({} AS {})", cast, operand, to.name());
}

std::optional<std::string> Conversion::LossCondition() const {
  if (from == to || to.family() == Family::kText) return std::nullopt;
  const std::string converted = Apply("v", /*lenient=*/true);
  if (from.family() != Family::kText) {
    // Whoever casts to a date wants the day. A decimal that becomes a double is reported as such.
    if ((from.IsTime() && !declared) ||
        (from.family() == Family::kDecimal && to.family() == Family::kFloat)) {
      return std::nullopt;
    }
    return Format("TRY_CAST({} AS {}) IS DISTINCT FROM v", converted, from.name());
  }
  std::string loss = converted + " IS NULL";
  if (to.IsExact()) {
    loss += Format(R"( OR NOT regexp_full_match(trim(v), '[+-]?\d*(\.\d{{0,{}}}0*)?-?'))",
                   ScaleOf(*to.Stored()));
  }
  // DuckDB would read 31-01-24 as a day in the year 31.
  if (to.IsTime()) loss += R"( OR NOT regexp_matches(trim(v), '^(\d{8}$|\d{4}\D)'))";
  if (to.family() == Family::kFloat) {
    loss += Format(R"( OR (regexp_full_match(trim(v), '[+-]?\d+') AND )"
                   "TRY_CAST({} AS HUGEINT) <> TRY_CAST(v AS HUGEINT))",
                   converted);
  }
  if (!declared) return loss;
  if (to.family() != Family::kDate) return Format("trim(v) <> '' AND ({})", loss);
  return Format("trim(v) NOT IN ('', '00000000') AND ({} OR {} <> {})", loss, converted,
                DayOfText("v", "TRY_CAST"));
}

}  // namespace spile::model
