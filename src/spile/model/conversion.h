#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "spile/core/column.h"
#include "spile/model/expression.h"

namespace spile::model {

/// A type of DuckDB's, by the name that DESCRIBE gives it.
class SqlType {
 public:
  enum class Family { kText, kInteger, kDecimal, kFloat, kBoolean, kDate, kTimestamp, kOther };

  SqlType() = default;
  explicit SqlType(std::string_view name);
  explicit SqlType(const arrow::DataType& stored);

  const std::string& name() const { return name_; }
  Family family() const { return family_; }
  bool IsExact() const { return family_ == Family::kInteger || family_ == Family::kDecimal; }
  bool IsTime() const { return family_ == Family::kDate || family_ == Family::kTimestamp; }

  /// Nothing unless it is a number or a time.
  std::optional<CastTo> AsTarget() const;

  /// The type in which a table keeps its values; null for lists and the like.
  Type Stored() const;

  bool operator==(const SqlType&) const = default;

 private:
  std::string name_;
  Family family_ = Family::kOther;
};

/// A change of type.
struct Conversion {
  SqlType from;
  SqlType to;

  /// Set for a column's `type`, unlike for a cast in SQL. Blank text is then null, and `YYYYMMDD` a
  /// date.
  bool declared = true;

  /// False between a time and a number.
  bool IsPossible() const;

  /// Whether it makes whole numbers of text, in which `010` and `10` differ.
  bool MayMerge() const;

  /// The converted `value`. With `lenient`, one that cannot be converted is null, not an error.
  std::string Apply(std::string_view value, bool lenient = false) const;

  /// An SQL condition that holds if the non-null value `v` would be lost or altered. Nothing if the
  /// conversion is always exact.
  std::optional<std::string> LossCondition() const;
};

}  // namespace spile::model
