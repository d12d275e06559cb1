#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/importer/dotnet_time.h"
#include "spile/importer/pipelines.h"
#include "spile/schedule/schedule.h"

namespace spile::importer {
namespace {

/// What clocks in `zone` show at `time`, which is given in that zone unless it names another.
std::optional<Micros> LocalTime(const Value& time, const std::string& zone) {
  const ParsedTime moment = ParseTimestamp(Trim(time.text));
  if (moment.state != ParsedTime::State::kValid) return std::nullopt;
  const bool zoned = time.text.find_first_of("Z+-", std::size("YYYY-MM-DD")) != std::string::npos;
  return zoned ? WallClock(moment.micros, zone) : moment.micros;
}

/// A cron field of the numbers or weekdays in `listed`, or `otherwise` if it has none.
Result<std::string> CronField(const Value& listed, int least, int most, std::string otherwise) {
  static const Names kWeekdays = {"sunday",   "monday", "tuesday", "wednesday",
                                  "thursday", "friday", "saturday"};
  if (listed.IsBlank()) return otherwise;
  std::set<int64_t> numbers;
  for (const Value& item : listed.children ? listed.items() : std::span(&listed, 1)) {
    const int64_t weekday = std::ranges::find(kWeekdays, Lower(item.text)) - kWeekdays.begin();
    const int64_t number = ParseInteger(item.text).value_or(weekday < 7 ? weekday : -1);
    if (number < least || number > most) {
      return Fail(ErrorKind::kUsage, "A cron expression cannot say {} for {}.",
                  Abbreviate(item.text), listed.key);
    }
    numbers.insert(number);
  }
  Names all;
  for (const int64_t number : numbers) all.push_back(std::to_string(number));
  return Join(all, ",");
}

/// Every `step`th of the values from `least` to `most`, among them `one`.
std::string Stepped(int64_t one, int64_t step, int least, int most) {
  const int64_t first = least + (one - least) % step;
  if (step == 1) return "*";
  if (first + step > most) return std::to_string(first);
  return first == least ? Format("*/{}", step) : Format("{}-{}/{}", first, most, step);
}

/// A schedule without its zone. `start` is local time.
Result<std::string> RuleFor(const Value& recurrence, Micros start, ActivityContext& context) {
  const std::string stamp = FormatStamp(start);
  const auto field = [&](size_t at) { return ParseInteger(stamp.substr(at, 2)).value_or(0); };
  const std::string unit = Lower(recurrence["frequency"].text);
  const int64_t step =
      recurrence["interval"].IsBlank() ? 1 : ParseInteger(recurrence["interval"].text).value_or(0);
  const Value& schedule = recurrence["schedule"];
  if (step < 1 || step > 100'000) {
    return Fail(ErrorKind::kUsage, "Its interval is not a positive number.");
  }
  if (unit == "minute" || unit == "hour") {
    const int64_t minutes = unit == "hour" ? step * 60 : step;
    if (std::ranges::any_of(schedule.items(), [](const Value& part) { return !part.IsBlank(); })) {
      return Fail(ErrorKind::kUsage,
                  "It has a `schedule`, although it recurs by minutes or hours.");
    }
    if (minutes < 60 && 60 % minutes == 0) return Stepped(field(10), minutes, 0, 59) + " * * * *";
    if (minutes % 60 == 0 && 24 * 60 % minutes == 0) {
      return Format("{} {} * * *", field(10), Stepped(field(8), minutes / 60, 0, 23));
    }
    context.Note("Its interval is kept, but is no longer counted from its start time.");
    return unit == "hour" ? Format("every {}h", step) : Format("every {}m", step);
  }
  SPILE_ASSIGN(const auto minute, CronField(schedule["minutes"], 0, 59, std::to_string(field(10))));
  // Minutes without hours mean every hour.
  const std::string usual_hour = schedule["minutes"].IsBlank() ? std::to_string(field(8)) : "*";
  SPILE_ASSIGN(const auto hour, CronField(schedule["hours"], 0, 23, usual_hour));
  const std::string time = minute + " " + hour;
  if (unit == "day" && step == 1) return time + " * * *";
  if ((unit == "week" && step == 1) || (unit == "day" && step == 7)) {
    const std::string weekday = std::to_string(schedule::WeekdayOf(DayOf(start)));
    SPILE_ASSIGN(const auto weekdays, CronField(schedule["weekDays"], 0, 6, weekday));
    return time + " * * " + weekdays;
  }
  const int64_t months = unit == "year" ? 12 * step : step;
  if ((unit != "month" && unit != "year") || 12 % months != 0) {
    return Fail(ErrorKind::kUsage, "A cron expression cannot say every {} of the unit {}.", step,
                Abbreviate(unit));
  }
  if (!schedule["monthlyOccurrences"].IsBlank()) {
    return Fail(ErrorKind::kUsage, "A cron expression cannot name a weekday's place in the month.");
  }
  SPILE_ASSIGN(const auto days, CronField(schedule["monthDays"], 1, 31, std::to_string(field(6))));
  return Format("{} {} {} *", time, days, Stepped(field(4), months, 1, 12));
}

}  // namespace

Result<TranslatedTrigger> TranslateTrigger(const Value& properties, ActivityContext& context) {
  const bool tumbling = properties["type"].Is("TumblingWindowTrigger");
  if (!tumbling && !properties["type"].Is("ScheduleTrigger")) {
    return Fail(ErrorKind::kUsage,
                "spile runs on a schedule, not on events; have the event call `spile run`.");
  }
  const Value& settings = properties["typeProperties"];
  const Value& recurrence = tumbling ? settings : settings["recurrence"];
  if (HasUnknowns(recurrence.ToText())) {
    return Fail(ErrorKind::kUsage, "It depends on {}.",
                context.unknowns().In(recurrence.ToText())[0]->Explain());
  }
  const auto zone = IanaZone(recurrence["timeZone"].text);
  if (!zone) {
    return Fail(ErrorKind::kUsage, "spile knows no time zone '{}'.",
                Abbreviate(recurrence["timeZone"].text));
  }
  const auto start = LocalTime(recurrence["startTime"], *zone);
  const Micros delay = ParseTimeSpan(settings["delay"].text).value_or(0);
  if (!start || *start < 0 || *start + delay > kLastInstant) {
    return Fail(ErrorKind::kUsage, "Its startTime is missing or invalid.");
  }
  TranslatedTrigger trigger;
  SPILE_ASSIGN(trigger.rule, RuleFor(recurrence, *start + delay, context));
  if (*zone != "UTC" && !trigger.rule.starts_with("every")) trigger.rule += " " + *zone;
  if (const Status valid = schedule::Schedule().Add(trigger.rule); !valid) {
    return Fail(ErrorKind::kUsage, "It would be the schedule \"{}\": {}.", trigger.rule,
                valid.error().message);
  }
  const Micros now = Now();
  const Micros wall = WallClock(now, *zone).value_or(now);
  const auto end = LocalTime(recurrence["endTime"], *zone);
  const bool stopped =
      properties["runtimeState"].Is("Stopped") || properties["runtimeState"].Is("Disabled");
  if (stopped || *start > wall || (end && *end < wall)) {
    trigger.running = false;
    context.Note(
        "It is stopped, or outside its start and end, so its schedule is not switched on.");
  } else if (end) {
    context.Note("Its endTime is left out: the schedule runs until you remove it.");
  }
  if (tumbling) context.Note("Missed windows are not run one by one; a run catches up on all.");
  if (!settings["dependsOn"].IsBlank()) context.Note("It no longer waits for other triggers.");
  return trigger;
}

}  // namespace spile::importer
