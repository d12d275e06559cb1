#include "spile/core/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile {
namespace {

using State = ParsedTime::State;

/// Takes fixed-width numbers and separators off the front of a text, remembering any mismatch.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Skip(std::string_view any_of) {
    const auto is_next = [&](char c) { return c == rest_.front(); };
    if (rest_.empty() || std::ranges::none_of(any_of, is_next)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Expect(std::string_view any_of) { ok_ = Skip(any_of) && ok_; }

  int Number(int digits) {
    int value = 0;
    for (int i = 0; i < digits; ++i) {
      ok_ = ok_ && AtDigit();
      if (ok_) value = value * 10 + TakeDigit();
    }
    return value;
  }

  /// Of two digits.
  int NumberBelow(int limit) {
    const int value = Number(2);
    ok_ = ok_ && value < limit;
    return value;
  }

  Micros Fraction(bool& cut) {
    if (!Skip(".")) return 0;
    ok_ = ok_ && AtDigit();
    Micros fraction = 0;
    for (Micros unit = kSecond / 10; AtDigit(); unit /= 10) {
      const int digit = TakeDigit();
      fraction += digit * unit;
      cut = cut || (unit == 0 && digit != 0);
    }
    return fraction;
  }

  bool AtDigit() const { return !rest_.empty() && IsDigit(rest_.front()); }
  bool Finished() const { return ok_ && rest_.empty(); }

 private:
  int TakeDigit() {
    const int digit = rest_.front() - '0';
    rest_.remove_prefix(1);
    return digit;
  }

  std::string_view rest_;
  bool ok_ = true;
};

struct Time {
  int hour = 0;
  int minute = 0;
  int second = 0;
  Micros fraction = 0;
  bool cut = false;

  Micros Total() const { return hour * kHour + minute * kMinute + second * kSecond + fraction; }
  bool Exists() const { return minute < 60 && second < 60 && Total() <= kDay; }
};

Time ScanTime(Scanner& in) {
  Time time{.hour = in.Number(2)};
  in.Expect(":");
  time.minute = in.Number(2);
  if (in.Skip(":")) {
    time.second = in.Number(2);
    time.fraction = in.Fraction(time.cut);
  }
  return time;
}

Micros ScanOffset(Scanner& in) {
  const bool east = in.Skip("+");
  if (!east && !in.Skip("-")) {
    in.Skip("Zz");
    return 0;
  }
  Micros offset = in.NumberBelow(24) * kHour;
  if (in.Skip(":") || in.AtDigit()) offset += in.NumberBelow(60) * kMinute;
  return east ? offset : -offset;
}

ParsedTime Combine(int year, int month, int day, const Time& time, Micros offset) {
  if (year == 0 && month == 0 && day == 0 && time.Total() == 0) return {State::kUnset};
  const auto days = DaysOf(year, month, day);
  if (!days || !time.Exists()) return {State::kImpossible};
  const Micros micros = *days * kDay + time.Total() - offset;
  if (micros < kFirstInstant || micros > kLastInstant) return {State::kImpossible};
  return {State::kValid, micros, time.cut};
}

/// Writes a time from its end to its start. Exports call it for millions of cells, and `Format`
/// takes ten times as long.
class TimeText {
 public:
  void Prepend(char sign) { text_[--first_] = sign; }

  void PrependDate(int32_t days) {
    // A query's years may pass those of `std::chrono`, but the calendar repeats every 400 of them.
    constexpr int32_t kDaysPerEra = 146'097;
    const std::chrono::year_month_day date{
        std::chrono::sys_days(std::chrono::days(days % kDaysPerEra))};
    const int year = static_cast<int>(date.year()) + days / kDaysPerEra * 400;
    PrependDigits(static_cast<unsigned>(date.day()), 2);
    Prepend('-');
    PrependDigits(static_cast<unsigned>(date.month()), 2);
    Prepend('-');
    PrependDigits(year < 0 ? -year : year, 4);
    if (year < 0) Prepend('-');
  }

  void PrependTimeOfDay(Micros since_midnight) {
    if (const Micros fraction = since_midnight % kSecond; fraction != 0) {
      PrependDigits(fraction, 6);
      Prepend('.');
    }
    PrependDigits(since_midnight / kSecond % 60, 2);
    Prepend(':');
    PrependDigits(since_midnight / kMinute % 60, 2);
    Prepend(':');
    PrependDigits(since_midnight / kHour, 2);
  }

  std::string text() const { return {text_.begin() + first_, text_.end()}; }

 private:
  void PrependDigits(uint32_t number, int at_least) {
    for (; at_least > 0 || number > 0; --at_least, number /= 10) {
      Prepend(static_cast<char>('0' + number % 10));
    }
  }

  std::array<char, 64> text_;
  size_t first_ = text_.size();
};

}  // namespace

std::optional<int32_t> DaysOf(int year, int month, int day) {
  if (year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 31) {
    return std::nullopt;
  }
  const auto date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return static_cast<int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
}

[[gnu::flatten]] ParsedTime ParseTimestamp(std::string_view text) {
  text = Trim(text);
  if (text.empty()) return {State::kUnset};
  Scanner in(text);
  const int year = in.Number(4);
  in.Expect("-");
  const int month = in.Number(2);
  in.Expect("-");
  const int day = in.Number(2);
  const Time time = in.Skip("Tt ") ? ScanTime(in) : Time{};
  const Micros offset = ScanOffset(in);
  return in.Finished() ? Combine(year, month, day, time, offset) : ParsedTime{};
}

ParsedTime ParseStamp(std::string_view text) {
  text = Trim(text);
  if (text.find_first_not_of("0.") == std::string_view::npos) return {State::kUnset};
  Scanner in(text);
  const int year = in.Number(4);
  const int month = in.Number(2);
  const int day = in.Number(2);
  Time time;
  if (in.AtDigit()) {
    time = {.hour = in.Number(2), .minute = in.Number(2), .second = in.Number(2)};
    time.fraction = in.Fraction(time.cut);
  }
  return in.Finished() ? Combine(year, month, day, time, 0) : ParsedTime{};
}

ParsedTime ParseTimeOfDay(std::string_view text) {
  text = Trim(text);
  if (text.empty()) return {State::kUnset};
  Scanner in(text);
  const Time time = ScanTime(in);
  if (!in.Finished()) return {};
  if (!time.Exists()) return {State::kImpossible};
  return {State::kValid, time.Total(), time.cut};
}

std::string FormatDate(int32_t days) {
  TimeText date;
  date.PrependDate(days);
  return date.text();
}

std::string FormatTimeOfDay(Micros since_midnight) {
  TimeText time;
  time.PrependTimeOfDay(since_midnight);
  return time.text();
}

std::string FormatTimestamp(Micros instant) {
  const int32_t day = DayOf(instant);
  TimeText timestamp;
  timestamp.Prepend('Z');
  timestamp.PrependTimeOfDay(instant - day * kDay);
  timestamp.Prepend('T');
  timestamp.PrependDate(day);
  return timestamp.text();
}

std::string FormatStamp(Micros instant) {
  std::string stamp = FormatTimestamp(instant);
  std::erase_if(stamp, [](char c) { return !IsDigit(c); });
  return stamp.substr(0, 14);
}

}  // namespace spile
