#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/condition.h"

namespace spile::abap {

// The framing of docs/reference/abap-wire-format.md.

inline constexpr char kWireVersion[] = "1";

/// Appends a line, with the escapes that its fields need.
void AppendLine(std::string& text, std::string_view tag, std::span<const std::string> fields);

class Request {
 public:
  explicit Request(std::string_view operation);

  void Add(std::string_view tag, std::span<const std::string> fields);
  void Add(std::string_view tag, std::initializer_list<std::string> fields) {
    Add(tag, std::span(fields));
  }

  /// Adds a `Predicate`'s condition, unless it matches every row.
  void AddWhere(const Condition& condition);

  std::string Finish() const { return text_ + "end\n"; }

  /// A finished request with one more line.
  static std::string Extended(std::string_view finished, std::string_view tag, const Names& fields);

  /// The operation and the object of a finished request.
  static std::string SubjectOf(std::string_view finished);

 private:
  Request() = default;

  std::string text_;
};

class Reply {
 public:
  /// Fails with `kMalformed` if the reply is damaged or cut short.
  static Result<Reply> Parse(std::string_view bytes);

  int64_t count() const { return count_; }
  bool more() const { return more_; }

  /// Whether it is the trailer alone, which answers a read whose rows have the known digest.
  bool IsSame() const { return lines_.size() == 1 && count_ == 0 && !more_; }

  /// Whether the add-on turned the request away for now.
  bool IsBusy() const { return std::string_view(lines_.front()).starts_with("error\tbusy\t"); }

  /// Whether the request took longer than the administrator's time budget.
  bool IsLate() { return !Lines("late").empty(); }

  /// In bytes, inflated.
  int64_t size() const { return std::to_address(lines_.back().end()) + 1 - text_.get(); }

  /// What follows the tag in each line that has it. `Fields` takes it apart.
  std::vector<std::span<char>> Lines(std::string_view tag);

  /// The fields of the first line with that tag, padded to `least`; none if there is no such line.
  Names First(std::string_view tag, size_t least = 0);

 private:
  Reply() = default;

  std::unique_ptr<char[]> text_;
  std::vector<std::span<char>> lines_;
  int64_t count_ = 0;
  bool more_ = false;
};

/// The bytes with which the add-on would report an error.
std::string ErrorReply(const std::string& kind, const std::string& message);

/// Replaces `fields` with those of a line, undoing escapes in place, so only once for each line.
void Fields(std::span<char> line, std::vector<std::string_view>& fields);

/// Copies of a line's fields, padded to `least`.
Names FieldTexts(std::span<char> line, size_t least);

}  // namespace spile::abap
