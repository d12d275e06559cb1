#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spile/core/column.h"

namespace spile::abap {

/// How SAP stores a value. Both readers deliver cells as the text that
/// docs/reference/abap-wire-format.md describes, which this folder calls a stored value.
enum class StorageType {
  kText,     ///< Of fixed length; trailing blanks are padding.
  kDigits,   ///< NUMC and ACCP.
  kDate,     ///< Any eight characters, though meant as `YYYYMMDD`.
  kTime,     ///< Any six characters, though meant as `hhmmss`.
  kString,   ///< Of any length; trailing blanks count.
  kInteger,  ///< INT1 to INT8.
  kPacked,   ///< DEC, CURR and QUAN.
  kDecfloat,
  kFloat,
  kBytes,
  kUtcLong,
};

/// A column in the ABAP dictionary.
struct Field {
  std::string name;
  std::string type;  ///< Such as "DATS".
  int length = 0;    ///< In characters, digits or bytes; 0 if unbounded.
  int decimals = 0;
  bool key = false;
  std::string domain;
  std::string label;
  std::string reference_table;  ///< With `reference_field`, where its currency or unit stands.
  std::string reference_field;
  std::string conversion_exit;

  /// A type that spile does not know is text.
  StorageType storage() const;

  /// Whether a database can compare and sort it.
  bool IsComparable() const;

  /// Whether it is a number with exactly `decimals` decimals.
  bool HasFixedScale() const;

  /// Whether it is a packed number whose domain says that its digits spell a UTC time.
  bool IsStamp() const;
};

/// An input of a CDS entity or a function module.
struct Parameter {
  enum class Shape { kValue, kStructure, kTable };

  std::string name;
  Shape shape = Shape::kValue;
  bool required = false;
  std::string preset;         ///< The default, as ABAP spells it.
  std::vector<Field> fields;  ///< At least one. That of a value is named like the parameter.
};

/// A stored value for one field of a parameter.
struct Argument {
  std::string parameter;
  int64_t row = 1;
  std::string field;
  std::string value;
};

/// A table, view or CDS entity in the dictionary, or a result of a function module.
struct Definition {
  std::string name;
  std::string kind;  ///< "table", "pool", "cluster", "view", "cds" or "function"; may be empty.
  std::string label;
  std::string language;  ///< SAP's key for that of the labels, where the label needs it.
  std::vector<Field> fields;
  std::string client_field;  ///< SAP fills in this column's condition itself, and accepts no other.
  std::vector<Parameter> parameters;
  std::vector<Argument> arguments;  ///< What the table passes to those.

  /// The field called exactly `field`, which must exist.
  const Field& At(std::string_view field) const;

  Names Key() const;
  bool IsPooled() const { return kind == "pool" || kind == "cluster"; }
  bool IsFunction() const { return kind == "function"; }
};

/// The column that holds `field`, as type `chosen` if that is not null. In a key, dates and times
/// stay as stored, because converting them could make two keys one.
Column ColumnOf(const Field& field, bool in_key, const Type& chosen = nullptr);

/// A field from the dictionary's texts, with its numbers held to what a dictionary can have.
Field ParseField(std::string name, std::string type, std::string_view length,
                 std::string_view decimals);

}  // namespace spile::abap
