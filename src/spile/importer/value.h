#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::importer {

inline constexpr int kMaxNesting = 64;

/// A JSON value that knows where it was written. Copies share their children.
struct Value {
  enum class Kind { kNull, kBoolean, kNumber, kText, kList, kMap };

  static Value Text(std::string text) { return Scalar(Kind::kText, std::move(text)); }
  static Value Number(int64_t number) { return Scalar(Kind::kNumber, std::to_string(number)); }
  static Value Boolean(bool holds) { return Scalar(Kind::kBoolean, holds ? "true" : "false"); }
  static Value Scalar(Kind kind, std::string text);
  static Value List(std::vector<Value> items) { return Holding(Kind::kList, std::move(items)); }
  static Value Map(std::vector<Value> members) { return Holding(Kind::kMap, std::move(members)); }
  static Value Holding(Kind kind, std::vector<Value> children);

  /// This value as a member of a map.
  Value Named(std::string name) const;

  /// The member called `name`, in any letter case; a null value if there is none.
  const Value& operator[](std::string_view name) const;
  bool Has(std::string_view name) const;

  /// The items of a list, or the members of a map.
  std::span<const Value> items() const;

  /// Whether it is null, empty text, or an empty list or map, which is how exports leave an option
  /// unset.
  bool IsBlank() const { return Trim(text).empty() && items().empty(); }
  bool IsTrue() const { return EqualsIgnoringCase(text, "true"); }
  bool Is(std::string_view word) const { return EqualsIgnoringCase(text, word); }

  /// A scalar's text; JSON for a list or map.
  std::string ToText() const;

  /// `file:line`.
  std::string Place() const;

  Kind kind = Kind::kNull;
  std::string key;
  std::string text;
  std::shared_ptr<const std::vector<Value>> children;
  std::shared_ptr<const std::string> file;
  int line = 0;
  int depth = 0;
  int64_t weight = 0;  ///< Its approximate size in bytes, children included.
};

/// Allows a byte-order mark, comments, and members without the braces around them, as manuals show
/// them. Fails if the result would weigh more than `max_weight`. No error repeats a value.
Result<Value> ParseJson(std::string_view text, const std::string& file, int64_t max_weight);

}  // namespace spile::importer
