#pragma once

#include <compare>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "sandbox/data/data_set.h"

namespace sandbox::abap {

/// How values are spelled. Every value is held as its one stored text.
enum class Kind {
  kText,          ///< Without trailing blanks, unless it is a string.
  kDigits,        ///< With leading zeros.
  kDate,          ///< Any eight characters, without trailing blanks.
  kTime,          ///< Any six.
  kPacked,        ///< `-12.30`, with all of the field's decimals.
  kInteger,       ///< `-12`
  kFloat,         ///< The shortest text that gives the double.
  kDecimalFloat,  ///< As it was written.
  kBytes,         ///< Upper-case hexadecimal.
  kMoment,        ///< `2024-01-01T12:00:00.1234567`, or empty.
};

/// A built-in type of the dictionary.
struct DataType {
  std::string_view name;
  char internal;  ///< The ABAP type behind it.
  Kind kind;
  int length = 0;  ///< Where the type fixes it.

  bool IsString() const { return internal == 'g' || internal == 'y'; }
};

/// Null if the dictionary has no such type.
const DataType* FindType(std::string_view name);

struct Field {
  std::string name;
  const DataType* type = nullptr;
  int length = 0;  ///< Characters, digits or bytes. 0 in a string without a limit.
  int decimals = 0;
  bool key = false;
  bool alpha = false;
  std::string domain;
  std::string reference;  ///< `TABLE-FIELD` of an amount's currency or a quantity's unit.
  std::function<std::string(const Row&)> get;

  bool IsClient() const { return key && type->name == "CLNT"; }
  /// Whether ABAP SQL lets it stand in a condition.
  bool IsComparable() const;
  /// Bytes in a work area.
  int InternalLength() const;

  std::string Initial() const;
  /// The stored text of a literal. Nothing if it is malformed or would lose data.
  std::optional<std::string> Stored(std::string_view literal) const;
  std::partial_ordering Compare(const std::string& a, const std::string& b) const;
};

/// The text of `units` shifted by `decimals` places.
std::string Packed(int64_t units, int decimals);
/// The units of such a text.
int64_t Unpacked(std::string text);
std::string Dats(Ticks moment);
std::string Tims(Ticks moment);

}  // namespace sandbox::abap
