#include "spile/schedule/schedule.h"

#include <algorithm>
#include <chrono>

#include "spile/core/calendar.h"

namespace spile::schedule {
namespace {

/// A stretch of time in which a zone's clocks do not change.
struct Period {
  Micros begin;
  Micros end;
  Micros offset;
};

Period PeriodAt(const std::string& zone, Micros instant) {
  using std::chrono::seconds;
  const auto info = std::chrono::locate_zone(zone)->get_info(
      std::chrono::sys_seconds(seconds(instant / kSecond)));
  return {info.begin.time_since_epoch().count() * kSecond,
          info.end.time_since_epoch().count() * kSecond, info.offset.count() * kSecond};
}

Micros NextMultiple(Micros time, Micros interval) { return (time / interval + 1) * interval; }

}  // namespace

Status CheckZone(std::string_view zone) {
  if (WallClock(0, zone)) return {};
  return Fail(ErrorKind::kUsage, "'{}' is not a time zone such as Europe/Berlin", Abbreviate(zone));
}

Status Schedule::Add(std::string_view text) {
  Names words = Split(ReplaceAll(Trim(text), "\t", " "), ' ');
  std::erase(words, "");
  const bool every = !words.empty() && EqualsIgnoringCase(words[0], "every");
  const size_t needed = every ? 2 : 5;
  const bool zoned = words.size() == needed + 1 && !IsDigit(words[needed][0]) &&
                     words[needed][0] != '*' && !(every && ParseInteger(words[1]));
  if (words.size() != needed && !zoned) {
    return Fail(ErrorKind::kUsage,
                "write five cron fields, as in \"0 2 * * *\", or an interval, as in `every 15m`, "
                "and then perhaps a time zone");
  }
  Rule rule;
  if (zoned) rule.zone = words[needed];
  SPILE_TRY(CheckZone(rule.zone));
  if (every) {
    rule.interval = ParseDuration(words[1]).value_or(0);
    if (rule.interval < kSecond || rule.interval > 366 * kDay) {
      return Fail(ErrorKind::kUsage, "'{}' is not an interval from 1s to 366d, such as 15m",
                  Abbreviate(words[1]));
    }
  } else {
    SPILE_ASSIGN(rule.cron, Cron::Parse(std::span(words).first<5>()));
  }
  rules_.push_back(std::move(rule));
  texts_.push_back(Join(words, " "));
  return {};
}

std::optional<Micros> Schedule::After(Micros instant) const {
  std::optional<Micros> first;
  for (const Rule& rule : rules_) {
    const Micros next = rule.After(instant);
    first = std::min(first.value_or(next), next);
  }
  return first;
}

Micros Schedule::Rule::After(Micros instant) const {
  if (!cron && kDay % interval != 0 && interval % kDay != 0) return NextMultiple(instant, interval);
  const bool times_of_day = cron ? !cron->EveryHour() : interval > kHour;
  for (Period period = PeriodAt(zone, instant);; period = PeriodAt(zone, period.end)) {
    Micros from = std::max(instant, period.begin - 1) + period.offset;
    if (times_of_day && instant < period.begin + kDay) {
      // Go on from where the clocks stood before they changed, so no time is skipped or repeated.
      const Micros left_at = period.begin - 1 + PeriodAt(zone, period.begin - 1).offset;
      from = instant < period.begin ? left_at : std::max(from, left_at);
    }
    const Micros wall = cron ? cron->After(from) : NextMultiple(from, interval);
    if (wall - period.offset < period.end) return std::max(wall - period.offset, period.begin);
  }
}

int Timetable::At(Micros instant) const {
  const Micros wall = WallClock(instant, zone).value_or(instant);
  std::optional<int> least;
  for (const Window& window : windows) {
    const Micros length = window.to - window.from + (window.to > window.from ? 0 : kDay);
    const int32_t begun = DayOf(wall - window.from);
    if (window.weekdays[WeekdayOf(begun)] && wall < begun * kDay + window.from + length) {
      least = std::min(least.value_or(window.value), window.value);
    }
  }
  return least.value_or(usual);
}

int Timetable::Most() const {
  int most = usual;
  for (const Window& window : windows) most = std::max(most, window.value);
  return most;
}

}  // namespace spile::schedule
