#pragma once

#include <expected>
#include <string>
#include <string_view>
#include <vector>

#include "sandbox/abap/select.h"
#include "sandbox/base/result.h"

/// spile's add-on, as docs/reference/abap-wire-format.md describes it.
namespace sandbox::abap::addon {

struct Refusal {
  std::string kind, message;
};

template <typename T = void>
using Checked = std::expected<T, Refusal>;

inline std::unexpected<Refusal> Refuse(std::string kind, std::string message) {
  return std::unexpected(Refusal{std::move(kind), std::move(message)});
}

/// The fields that follow a tag.
using Line = std::vector<std::string>;
using Fields = std::vector<const Field*>;

struct Message {
  std::string operation;
  std::vector<std::pair<std::string, Line>> lines;

  std::vector<Line> All(std::string_view tag) const;
  /// The field of the one line with this tag.
  Checked<std::string> Only(std::string_view tag) const;
  Checked<size_t> Limit(int64_t most) const;
};

Checked<Message> Parse(std::string_view bytes, bool is_first_release);

/// The rows that a request chooses.
struct Choice {
  Where where;
  Fields key;
};

Checked<Choice> Choose(const Table& table, const Message& message);

Checked<const Field*> Column(const Table& table, const std::string& name);
/// A column that may stand in a condition or an order.
Checked<const Field*> Comparable(const Table& table, const std::string& name);

inline bool IsPacked(const Table& table) {
  return table.category == "POOL" || table.category == "CLUSTER";
}

}  // namespace sandbox::abap::addon
