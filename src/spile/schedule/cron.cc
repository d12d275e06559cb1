#include <algorithm>
#include <chrono>

#include "spile/core/calendar.h"
#include "spile/schedule/schedule.h"

namespace spile::schedule {
namespace {

struct Field {
  const char* what;
  int least;
  int most;
  const char* names = "";  ///< Of the values from `least` on.
};

constexpr Field kMinutes{"a minute", 0, 59};
constexpr Field kHours{"an hour", 0, 23};
constexpr Field kDays{"a day of the month", 1, 31};
constexpr Field kMonths{"a month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"};
constexpr Field kWeekdays{"a day of the week", 0, 7, "sun mon tue wed thu fri sat"};

Result<int64_t> ParseValue(std::string_view text, const Field& field) {
  const Names names = Split(field.names, ' ');
  const auto name = std::ranges::find(names, Lower(text));
  if (!text.empty() && name != names.end()) return field.least + (name - names.begin());
  const auto number = ParseInteger(text);
  if (number && *number >= field.least && *number <= field.most) return *number;
  return Fail(ErrorKind::kUsage, "'{}' is not {} ({} to {}{}{})", Abbreviate(text), field.what,
              field.least, field.most, *field.names ? ", or " : "", field.names);
}

/// `*`, `A` or `A-B`, perhaps followed by `/STEP`.
Status AddRange(std::string_view text, const Field& field, Choices& choices) {
  const size_t slash = text.find('/');
  const bool stepped = slash != std::string_view::npos;
  const int64_t step = stepped ? ParseInteger(text.substr(slash + 1)).value_or(0) : 1;
  if (step < 1 || step > field.most) {
    return Fail(ErrorKind::kUsage, "the step of '{}' must be from 1 to {}; or write `every 90m`",
                Abbreviate(text), field.most);
  }
  const std::string_view range = text.substr(0, slash);
  int64_t first = field.least;
  int64_t last = field.most;
  if (range != "*") {
    const size_t dash = range.find('-');
    SPILE_ASSIGN(first, ParseValue(range.substr(0, dash), field));
    if (dash != std::string_view::npos) {
      SPILE_ASSIGN(last, ParseValue(range.substr(dash + 1), field));
    } else if (!stepped) {
      last = first;
    }
  }
  if (&field == &kWeekdays && last == 0 && first > 0) last = 7;  // As in `sat-sun`.
  if (first > last)
    return Fail(ErrorKind::kUsage, "the range '{}' runs backwards", Abbreviate(text));
  for (int64_t value = first; value <= last; value += step) choices.set(value);
  return {};
}

Result<Choices> ParseField(std::string_view text, const Field& field) {
  Choices choices;
  for (const std::string& part : Split(text, ',')) SPILE_TRY(AddRange(Trim(part), field, choices));
  if (choices.none()) return Fail(ErrorKind::kUsage, "{} is missing", field.what);
  return choices;
}

}  // namespace

Result<Choices> ParseWeekdays(std::string_view text) {
  SPILE_ASSIGN(Choices days, ParseField(text, kWeekdays));
  return days.set(0, days[0] || days[7]).reset(7);
}

int WeekdayOf(int64_t day) {
  const std::chrono::weekday weekday{std::chrono::sys_days(std::chrono::days(day))};
  return static_cast<int>(weekday.c_encoding());
}

Result<Cron> Cron::Parse(std::span<const std::string, 5> fields) {
  Cron cron;
  SPILE_ASSIGN(cron.minutes_, ParseField(fields[0], kMinutes));
  SPILE_ASSIGN(cron.hours_, ParseField(fields[1], kHours));
  SPILE_ASSIGN(cron.days_, ParseField(fields[2], kDays));
  SPILE_ASSIGN(cron.months_, ParseField(fields[3], kMonths));
  SPILE_ASSIGN(cron.weekdays_, ParseWeekdays(fields[4]));
  cron.either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
  if (!cron.Find(0)) return Fail(ErrorKind::kUsage, "no year has such a date");
  return cron;
}

bool Cron::MatchesDay(int32_t day) const {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
  const bool of_month = days_[static_cast<unsigned>(date.day())];
  const bool of_week = weekdays_[WeekdayOf(day)];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? of_month || of_week : of_month && of_week);
}

std::optional<Micros> Cron::Find(Micros wall) const {
  // Any date falls on any day of the week within 40 years.
  constexpr int32_t kMaxWaitDays = 41 * 366;
  for (int32_t day = DayOf(wall); day <= DayOf(wall) + kMaxWaitDays; ++day) {
    if (!MatchesDay(day)) continue;
    for (int minute = 0; minute < 24 * 60; ++minute) {
      const Micros time = day * kDay + minute * kMinute;
      if (time > wall && hours_[minute / 60] && minutes_[minute % 60]) return time;
    }
  }
  return std::nullopt;
}

}  // namespace spile::schedule
