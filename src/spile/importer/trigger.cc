#include "spile/importer/trigger.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/importer/dotnet_time.h"
#include "spile/schedule/schedule.h"

namespace spile::importer {
namespace {

/// What clocks in `zone` show at `time`, which is given in that zone unless it names another.
std::optional<Micros> OnTheWall(const Value& time, const std::string& zone) {
  const ParsedTime moment = ParseTimestamp(Trim(time.text));
  if (moment.state != ParsedTime::State::kValid) return std::nullopt;
  const bool zoned = time.text.find_first_of("Z+-", std::size("YYYY-MM-DD")) != std::string::npos;
  return zoned ? WallClock(moment.micros, zone) : moment.micros;
}

/// A cron field of the numbers or weekdays in `listed`, or `otherwise` if it has none.
std::string CronField(const Value& listed, int least, int most, const std::string& otherwise,
                      Work& work) {
  static const Names kWeekdays = {"sunday",   "monday", "tuesday", "wednesday",
                                  "thursday", "friday", "saturday"};
  if (listed.IsBlank()) return otherwise;
  std::set<int64_t> numbers;
  for (const Value& item : listed.children ? listed.items() : std::span(&listed, 1)) {
    const int64_t weekday = std::ranges::find(kWeekdays, Lower(item.text)) - kWeekdays.begin();
    const int64_t number = ParseInteger(item.text).value_or(weekday < 7 ? weekday : -1);
    if (number < least || number > most) {
      work.Refuse(
          Format("A cron expression cannot say {} for {}.", Abbreviate(item.text), listed.key));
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

/// Without a zone. `start` is on the wall.
std::string RuleFor(const Value& recurrence, Micros start, Work& work) {
  const std::string stamp = FormatStamp(start);
  const auto field = [&](size_t at) { return ParseInteger(stamp.substr(at, 2)).value_or(0); };
  const std::string unit = Lower(recurrence["frequency"].text);
  const int64_t step =
      recurrence["interval"].IsBlank() ? 1 : ParseInteger(recurrence["interval"].text).value_or(0);
  const Value& schedule = recurrence["schedule"];
  if (step < 1 || step > 100'000) {
    work.Refuse("Its interval is not a positive number.");
    return "";
  }
  if (unit == "minute" || unit == "hour") {
    const int64_t minutes = unit == "hour" ? step * 60 : step;
    if (std::ranges::any_of(schedule.items(), [](const Value& part) { return !part.IsBlank(); })) {
      work.Refuse("It has a `schedule`, although it recurs by minutes or hours.");
    }
    if (minutes < 60 && 60 % minutes == 0) return Stepped(field(10), minutes, 0, 59) + " * * * *";
    if (minutes % 60 == 0 && 24 * 60 % minutes == 0) {
      return Format("{} {} * * *", field(10), Stepped(field(8), minutes / 60, 0, 23));
    }
    work.Note("Its runs keep their distance, but are no longer counted from its start time.");
    return unit == "hour" ? Format("every {}h", step) : Format("every {}m", step);
  }
  // Minutes without hours mean every hour.
  const std::string time =
      Format("{} {}", CronField(schedule["minutes"], 0, 59, std::to_string(field(10)), work),
             CronField(schedule["hours"], 0, 23,
                       schedule["minutes"].IsBlank() ? std::to_string(field(8)) : "*", work));
  if (unit == "day" && step == 1) return time + " * * *";
  if ((unit == "week" && step == 1) || (unit == "day" && step == 7)) {
    constexpr int64_t kWeekdayOfYearOne = 1;
    const int64_t weekday = ((start - kFirstInstant) / kDay + kWeekdayOfYearOne) % 7;
    return time + " * * " + CronField(schedule["weekDays"], 0, 6, std::to_string(weekday), work);
  }
  const int64_t months = unit == "year" ? 12 * step : step;
  if ((unit != "month" && unit != "year") || 12 % months != 0) {
    work.Refuse(
        Format("A cron expression cannot say every {} of the unit {}.", step, Abbreviate(unit)));
    return "";
  }
  if (!schedule["monthlyOccurrences"].IsBlank()) {
    work.Refuse("A cron expression cannot name a weekday's place in the month.");
  }
  return Format("{} {} {} *", time,
                CronField(schedule["monthDays"], 1, 31, std::to_string(field(6)), work),
                Stepped(field(4), months, 1, 12));
}

}  // namespace

TranslatedTrigger TranslateTrigger(const Value& properties, Micros now, Work& work) {
  const bool tumbling = properties["type"].Is("TumblingWindowTrigger");
  if (!tumbling && !properties["type"].Is("ScheduleTrigger")) {
    work.Refuse("spile runs on a schedule, not on events; have the event call `spile run`.");
    return {};
  }
  const Value& settings = properties["typeProperties"];
  const Value& recurrence = tumbling ? settings : settings["recurrence"];
  if (HasUnknowns(recurrence.ToText())) {
    work.Refuse(Format("It depends on {}.", work.unknowns().In(recurrence.ToText())[0]->Explain()));
    return {};
  }
  const auto zone = IanaZone(recurrence["timeZone"].text);
  if (!zone) {
    work.Refuse(Format("spile knows no time zone '{}'.", Abbreviate(recurrence["timeZone"].text)));
    return {};
  }
  const auto start = OnTheWall(recurrence["startTime"], *zone);
  const Micros delay = ParseTimeSpan(settings["delay"].text).value_or(0);
  if (!start || *start < 0 || *start + delay > kLastInstant) {
    work.Refuse("Its startTime is missing, or no time.");
    return {};
  }
  TranslatedTrigger trigger{RuleFor(recurrence, *start + delay, work)};
  if (*zone != "UTC" && !trigger.rule.starts_with("every")) trigger.rule += " " + *zone;
  if (const Status valid = schedule::Schedule().Add(trigger.rule); !valid) {
    work.Refuse(
        Format("It would be the schedule \"{}\": {}.", trigger.rule, valid.error().message));
  }
  const Micros wall = WallClock(now, *zone).value_or(now);
  const auto end = OnTheWall(recurrence["endTime"], *zone);
  const bool stopped =
      properties["runtimeState"].Is("Stopped") || properties["runtimeState"].Is("Disabled");
  if (stopped || *start > wall || (end && *end < wall)) {
    trigger.running = false;
    work.Note("It is stopped, or outside its start and end, so its schedule is not switched on.");
  } else if (end) {
    work.Note("Its endTime is left out: the schedule runs until you remove it.");
  }
  if (tumbling) work.Note("Missed windows are not run one by one; a run catches up on all.");
  if (!settings["dependsOn"].IsBlank()) work.Note("It no longer waits for other triggers.");
  return trigger;
}

}  // namespace spile::importer
