#include "spile/strategy/watermark_column.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/core/calendar.h"
#include "spile/source/unset.h"

namespace spile {
namespace {

using Op = Condition::Op;
using Id = arrow::Type::type;

constexpr Micros kDefaultOverlap = 15 * kMinute;

/// The zones of the world span 26 hours.
constexpr Micros kUnknownZoneOverlap = 26 * kHour;

/// A time in ISO form or as SAP's digits.
std::optional<Micros> TimeOf(const std::string& value) {
  for (const ParsedTime& moment : {ParseTimestamp(value), ParseStamp(value)}) {
    if (moment.state == ParsedTime::State::kValid) return moment.micros;
  }
  return std::nullopt;
}

/// Whether every change that was under way at `time` has been committed by now.
bool HasSettled(Micros time, const Timing& timing) {
  return time <= timing.now - timing.overlap.value_or(kDefaultOverlap);
}

bool IsText(const Column& column) { return column.type->id() == Id::STRING; }

}  // namespace

Result<WatermarkColumn> WatermarkColumn::Make(const Column& column, const Column* time) {
  WatermarkColumn watermark(column, time != nullptr ? std::optional(*time) : std::nullopt);
  const bool date = watermark.IsDateOrTimestamp() || (IsText(column) && !column.time_of_day);
  if (!date && (time != nullptr || !IsExactNumber(*column.type))) {
    return Fail(ErrorKind::kUsage, "{} is {}, which cannot serve as {}", column.name,
                column.time_of_day ? "a time of day" : TypeName(*column.type),
                time != nullptr ? "a watermark's date" : "a watermark");
  }
  if (time != nullptr && !IsText(*time)) {
    return Fail(ErrorKind::kUsage, "{} is {}, not a time of day", time->name,
                TypeName(*time->type));
  }
  return watermark;
}

std::string WatermarkColumn::Name() const {
  return time_ ? column_.name + "+" + time_->name : column_.name;
}

bool WatermarkColumn::IsDateOrTimestamp() const {
  return column_.type->id() == Id::DATE32 || column_.type->id() == Id::TIMESTAMP;
}

WatermarkColumn::Scale WatermarkColumn::ScaleFor(const std::string& value) const {
  // A zoneless column whose newest value is a midnight may hold nothing but days.
  if (!time_ && column_.wall_clock && TimeOf(value).value_or(1) % kDay == 0) return Scale::kDate;
  if (time_ || column_.wall_clock) return Scale::kWallClock;
  if (column_.type->id() == Id::TIMESTAMP) return Scale::kInstant;
  if (column_.type->id() == Id::DATE32) return Scale::kDate;
  if (ParseStamp(value).state != ParsedTime::State::kValid) return Scale::kCounter;
  if (value.size() > 8) return Scale::kStamp;
  const bool likely_year = value.starts_with("19") || value.starts_with("20");
  return IsText(column_) || likely_year ? Scale::kDate : Scale::kCounter;
}

/// A stray value such as 99999999999999 is no time, but must not lift the mark past the clock.
WatermarkColumn::Scale WatermarkColumn::ScaleOfGreatest(const std::string& value,
                                                        const Timing& timing) const {
  const Scale scale = ScaleFor(value);
  const size_t digits = std::min(value.find('.'), value.size());
  if (scale != Scale::kCounter || value <= FormatStamp(Ceiling(Scale::kStamp, timing)))
    return scale;
  if (digits == 14) return Scale::kStamp;
  const bool far_date = IsText(column_) || value.starts_with("9999") || value.ends_with("1231");
  return digits == 8 && far_date ? Scale::kDate : scale;
}

bool WatermarkColumn::MayCount(const std::string& value) const {
  if (time_ || IsDateOrTimestamp()) return false;
  if (column_.source_type.starts_with("DATS") && TimeOf(value)) return false;
  if (!IsText(column_)) return ScaleOf(*column_.type) == 0;
  // Only texts of one length are in the order of their numbers.
  return (value.size() == 8 || value.size() == 14) && std::ranges::all_of(value, IsDigit);
}

std::optional<std::string> WatermarkColumn::ToText(const Key& cells) const {
  const std::optional<std::string>& value = cells.front();
  if (!value || value->find_first_not_of("0. ") == std::string::npos) return std::nullopt;
  if (!time_) return value;
  const auto day = TimeOf(*value);
  if (!day) return std::nullopt;
  const std::string digits = ReplaceAll(cells.back().value_or(""), ":", "");
  const Micros of_day = ParseStamp("19700101" + digits).micros;
  return FormatTimestamp(DayOf(*day) * kDay + of_day);
}

bool WatermarkColumn::Precedes(const std::string& left, const std::string& right) const {
  if (IsDateOrTimestamp() || time_) return TimeOf(left) < TimeOf(right);
  const auto number = [&](const std::string& text) {
    return ParseScaled(text, IsText(column_) ? 7 : ScaleOf(*column_.type)).value_or(Scaled{}).value;
  };
  return number(left) < number(right);
}

bool WatermarkColumn::IsFarAhead(const std::string& value, const Timing& timing) const {
  return ScaleOfGreatest(value, timing) != Scale::kCounter &&
         TimeOf(value).value_or(kLastInstant) > timing.now + kUnknownZoneOverlap;
}

Micros WatermarkColumn::Ceiling(Scale scale, const Timing& timing) const {
  if (scale == Scale::kInstant || timing.zone.empty()) return timing.now;
  // Around a change of clocks, a later change can bear an earlier time: take the smaller offset.
  // Numeric stamps are usually in UTC, which therefore counts as well.
  Micros offset = scale == Scale::kStamp ? 0 : kDay;
  for (const Micros shift : {-timing.overlap.value_or(kDefaultOverlap), Micros{0}, 3 * kHour}) {
    const Micros instant = timing.now + shift;
    offset = std::min(offset, WallClock(instant, timing.zone).value_or(instant - kDay) - instant);
  }
  return timing.now + offset;
}

std::string WatermarkColumn::FormatDay(Micros time) const {
  if (!IsDateOrTimestamp()) return FormatStamp(time).substr(0, 8);
  return column_.type->id() == Id::DATE32 ? FormatDate(DayOf(time))
                                          : FormatTimestamp(DayOf(time) * kDay);
}

std::string WatermarkColumn::FormatMark(Scale scale, Micros time) const {
  time = std::max(time, kFirstInstant);
  if (scale == Scale::kDate) return FormatDay(time);
  return scale == Scale::kStamp ? FormatStamp(time) : FormatTimestamp(time);
}

Result<Bookmark> WatermarkColumn::Advance(const Bookmark* old,
                                          const std::optional<std::string>& greatest,
                                          const Timing& timing) const {
  Bookmark bookmark = old != nullptr ? Bookmark{old->value, old->history} : Bookmark{};
  if (greatest && (bookmark.value.empty() || Precedes(bookmark.value, *greatest)))
    bookmark.value = *greatest;
  if (bookmark.value.empty() && !IsDateOrTimestamp()) return bookmark;
  const Scale scale = ScaleOfGreatest(bookmark.value, timing);
  if (scale != Scale::kCounter) {
    const Micros ceiling = Ceiling(scale, timing);
    bookmark.value = FormatMark(scale, std::min(TimeOf(bookmark.value).value_or(ceiling), ceiling));
    if (!MayCount(bookmark.value)) return Bookmark{bookmark.value};
  } else if (IsText(column_) && !MayCount(bookmark.value)) {
    return Fail(
        ErrorKind::kUsage,
        "{} holds '{}', which is neither YYYYMMDD nor YYYYMMDDhhmmss, so it cannot serve as "
        "a watermark",
        column_.name, Abbreviate(bookmark.value));
  }
  // A number drawn within the overlap is above every mark taken before that; keep the last of
  // those.
  auto& history = bookmark.history;
  if (old == nullptr || old->value.empty()) {
    history.emplace_back(timing.now, "");
  } else if (history.empty()) {
    history.emplace_back(0, old->value);
  }
  history.emplace_back(timing.now, bookmark.value);
  while (history.size() > 1 && HasSettled(history[1].first, timing)) history.erase(history.begin());
  return bookmark;
}

Result<Bookmark> WatermarkColumn::Interpret(const std::string& text, const Bookmark& now,
                                            const Timing& timing) const {
  const auto time = TimeOf(text);
  const Scale scale = ScaleFor(now.value.empty() ? text : now.value);
  if (scale == Scale::kCounter || (!time && !IsText(column_) && MayCount(text))) {
    const auto number = ParseScaled(text, ScaleOf(*column_.type));
    if (number && !IsText(column_))
      return Bookmark{FormatScaled(number->value, ScaleOf(*column_.type))};
    return Fail(ErrorKind::kUsage, "'{}' is not a valid position for {}. Give a number",
                Abbreviate(text), column_.name);
  }
  if (!time) {
    return Fail(ErrorKind::kUsage, "'{}' is not a valid time. Write it like 2024-05-01T10:00:00Z",
                Abbreviate(text));
  }
  if (*time > timing.now + kUnknownZoneOverlap) {
    return Fail(ErrorKind::kUsage, "{} is in the future, so changes would be missed", text);
  }
  const bool zoned = text.find_first_of("Z+-", std::size("YYYY-MM-DD")) != std::string::npos;
  const Micros local = zoned && scale != Scale::kInstant && !timing.zone.empty()
                           ? WallClock(*time, timing.zone).value_or(*time)
                           : *time;
  return Bookmark{FormatMark(scale, std::min({*time, local, Ceiling(scale, timing)}))};
}

Condition WatermarkColumn::Compare(Op op, std::string value) const {
  return {op, column_.name, std::move(value), IsExactNumber(*column_.type)};
}

bool WatermarkColumn::DueToSettle(const Bookmark& bookmark, const Timing& timing) {
  const auto& history = bookmark.history;
  return history.size() > 1 && history[0].second.empty() && HasSettled(history[1].first, timing);
}

std::vector<Condition> WatermarkColumn::Since(const Bookmark& bookmark,
                                              const Timing& timing) const {
  if (bookmark.value.empty() || DueToSettle(bookmark, timing)) return {AtLeast(nullptr)};
  const Scale scale = ScaleFor(bookmark.value);
  const auto oldest = std::ranges::find_if(bookmark.history,
                                           [](const auto& taken) { return !taken.second.empty(); });
  const std::string& counted = oldest == bookmark.history.end() ? bookmark.value : oldest->second;
  if (scale == Scale::kCounter) return {Compare(Op::kGreaterEqual, counted)};
  Micros overlap = timing.overlap.value_or(scale == Scale::kDate ? kDay : kDefaultOverlap);
  if (scale != Scale::kInstant && timing.zone.empty()) {
    overlap = std::max(overlap, scale == Scale::kDate ? kDay : kUnknownZoneOverlap);
  }
  const Micros exact = std::max(
      TimeOf(bookmark.value).value_or(kFirstInstant) - overlap - timing.rewind, kFirstInstant);
  const Micros from = exact - (exact - DayOf(exact) * kDay) % kSecond;
  if (!time_) {
    const std::string timed = FormatMark(scale, from);
    return {Compare(Op::kGreaterEqual, Precedes(counted, timed) ? counted : timed)};
  }
  if (!time_->filterable) return {Compare(Op::kGreaterEqual, FormatDay(from))};
  std::string of_day = FormatTimeOfDay(from - DayOf(from) * kDay);
  if (!time_->time_of_day) of_day = ReplaceAll(of_day, ":", "");
  return {Compare(Op::kGreaterEqual, FormatDay(from + kDay)),
          AllOf({Compare(Op::kEqual, FormatDay(from)), {Op::kGreaterEqual, time_->name, of_day}})};
}

Condition WatermarkColumn::AtLeast(const Bookmark* bookmark) const {
  constexpr Micros k1900 = -25'567 * kDay;
  if (bookmark == nullptr || bookmark->value.empty()) {
    return Compare(Op::kGreaterEqual, IsDateOrTimestamp() ? FormatDay(k1900) : "1");
  }
  return Compare(Op::kGreaterEqual,
                 time_ ? FormatDay(TimeOf(bookmark->value).value_or(k1900)) : bookmark->value);
}

std::optional<Condition> WatermarkColumn::Empty(bool nulls) const {
  std::vector<Condition> choices;
  if (nulls) choices.push_back(Unset(column_.name));
  if (!IsDateOrTimestamp()) choices.push_back(Compare(Op::kLess, "1"));
  return choices.empty() ? std::nullopt : std::optional(AnyOf(std::move(choices)));
}

}  // namespace spile
