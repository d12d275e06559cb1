#pragma once

#include <bitset>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/clock.h"
#include "spile/core/error.h"
#include "spile/core/text.h"

namespace spile::schedule {

/// Which values of a field are chosen.
using Choices = std::bitset<64>;

/// Reads days of the week as cron writes them, such as `mon-fri` or `6,0`. Sunday is 0.
Result<Choices> ParseWeekdays(std::string_view text);

/// Of a day counted from 1970.
int WeekdayOf(int64_t day);

/// Minute, hour, day of month, month and day of week. It knows wall clocks, and no zone.
class Cron {
 public:
  /// Fails with `kUsage`, also if no date ever matches.
  static Result<Cron> Parse(std::span<const std::string, 5> fields);

  /// The first matching minute after `wall`.
  Micros After(Micros wall) const { return *Find(wall); }

  bool EveryHour() const { return hours_.count() == 24; }

 private:
  std::optional<Micros> Find(Micros wall) const;
  bool MatchesDay(int32_t day) const;

  Choices minutes_, hours_, days_, months_, weekdays_;
  bool either_day_ = false;  ///< Both fields of days are given, and one of them has to match.
};

/// When a job runs: whenever one of its rules says so.
///
/// A rule that names times of day runs once on a day when clocks change: at the first of two such
/// times, or at the change if it skips the time. One that runs every hour follows elapsed time.
class Schedule {
 public:
  /// Adds five cron fields or `every DURATION`, perhaps followed by an IANA zone; UTC otherwise.
  /// Fails with `kUsage`.
  Status Add(std::string_view text);

  /// The first time later than `instant`; nothing if there is no rule.
  std::optional<Micros> After(Micros instant) const;

  const Names& texts() const { return texts_; }

 private:
  struct Rule {
    std::optional<Cron> cron;
    Micros interval = 0;
    std::string zone = "UTC";

    Micros After(Micros instant) const;
  };

  std::vector<Rule> rules_;
  Names texts_;
};

/// Fails with `kUsage` unless there is such an IANA zone.
Status CheckZone(std::string_view zone);

/// A number that depends on the day of the week and the time of day.
struct Timetable {
  /// Begins on each of `weekdays`, and ends on the next day unless `to` is later than `from`.
  struct Window {
    Choices weekdays;
    Micros from = 0;
    Micros to = 0;
    int value = 0;
  };

  int usual = 0;  ///< Outside of all windows.
  std::vector<Window> windows;
  std::string zone = "UTC";  ///< Must exist.

  /// Of windows that overlap, the smallest counts.
  int At(Micros instant) const;

  int Most() const;
};

}  // namespace spile::schedule
