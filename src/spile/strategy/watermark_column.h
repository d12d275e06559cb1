#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/source/source.h"
#include "spile/table/position.h"

namespace spile {

/// What is known of time at a source.
struct Timing {
  Micros now = 0;  ///< The source's clock.
  std::string zone;
  std::optional<Micros> overlap;
  Micros rewind = 0;  ///< Reads start so much earlier, because that clock may have been set back.
};

/// The arithmetic of one watermark column, or of a date with a time. Contacts nothing.
///
/// Digits such as 20240315 may be a date or a counter. Such a bookmark follows the rules of both,
/// and a read starts from the earlier.
class WatermarkColumn {
 public:
  /// Fails if the columns cannot serve. `time` may be null.
  static Result<WatermarkColumn> Make(const Column& column, const Column* time);

  /// The name of its bookmark.
  std::string Name() const;
  const Column& column() const { return column_; }
  const std::optional<Column>& time() const { return time_; }

  /// Whether the source's clock can stand in for the column's maximum.
  bool IsDateOrTimestamp() const;

  /// The columns' values in one row, as a bookmark's value; nothing if they are empty.
  std::optional<std::string> ToText(const Key& cells) const;

  /// Whether a value is a time so far ahead that it cannot be that of a change.
  bool IsFarAhead(const std::string& value, const Timing& timing) const;

  /// Whether one bookmark's value is earlier than another.
  bool Precedes(const std::string& left, const std::string& right) const;

  /// The bookmark to take before a read: the greatest value known, but none that a change from now
  /// on could fall short of.
  Result<Bookmark> Advance(const Bookmark* old, const std::optional<std::string>& greatest,
                           const Timing& timing) const;

  /// The bookmark for a time or number that a user gives. `now` shows how the column spells values.
  Result<Bookmark> Interpret(const std::string& text, const Bookmark& now,
                             const Timing& timing) const;

  /// Whether this is the run that must look below a counter's first bookmark, for numbers that were
  /// drawn before it and committed later. Unless it is told how far, `Since` then takes them all.
  static bool DueToSettle(const Bookmark& bookmark, const Timing& timing);

  /// Conditions that together match the rows that may have changed since `bookmark` was taken.
  std::vector<Condition> Since(const Bookmark& bookmark, const Timing& timing) const;

  /// Matches the rows that have a value of at least `bookmark`'s, or any value if it has none.
  Condition AtLeast(const Bookmark* bookmark) const;

  /// Matches rows that have no value. Without `nulls`, only zeros and blanks, if the type has them.
  std::optional<Condition> Empty(bool nulls) const;

 private:
  enum class Scale { kInstant, kWallClock, kDate, kStamp, kCounter };

  WatermarkColumn(Column column, std::optional<Column> time)
      : column_(std::move(column)), time_(std::move(time)) {}

  Scale ScaleFor(const std::string& value) const;
  Scale ScaleOfGreatest(const std::string& value, const Timing& timing) const;
  bool MayCount(const std::string& value) const;
  Micros Ceiling(Scale scale, const Timing& timing) const;
  std::string FormatMark(Scale scale, Micros time) const;
  std::string FormatDay(Micros time) const;
  Condition Compare(Condition::Op op, std::string value) const;

  Column column_;
  std::optional<Column> time_;
};

}  // namespace spile
