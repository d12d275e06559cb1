#include "spile/core/clock.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "spile/core/text.h"

namespace spile {
namespace {

struct Unit {
  std::string_view name;
  Micros length;
};
constexpr std::array<Unit, 5> kUnits{
    {{"d", kDay}, {"h", kHour}, {"m", kMinute}, {"s", kSecond}, {"ms", kMillisecond}}};

template <typename Clock>
Micros Read() {
  return std::chrono::floor<std::chrono::microseconds>(Clock::now().time_since_epoch()).count();
}

}  // namespace

Micros Now() { return Read<std::chrono::system_clock>(); }

Micros Ticks() { return Read<std::chrono::steady_clock>(); }

std::optional<Micros> ParseDuration(std::string_view text) {
  if (text == "0") return 0;
  constexpr Micros kMax = 36'500 * kDay;
  Micros total = 0;
  do {
    const auto* digits_end = std::ranges::find_if_not(text, IsDigit);
    const auto* unit_end = std::find_if(digits_end, text.end(), IsDigit);
    const auto count = ParseInteger({text.begin(), digits_end});
    const auto* unit = std::ranges::find(kUnits, Trim({digits_end, unit_end}), &Unit::name);
    if (!count || unit == kUnits.end() || *count > (kMax - total) / unit->length) {
      return std::nullopt;
    }
    total += *count * unit->length;
    text = {unit_end, text.end()};
  } while (!text.empty());
  return total;
}

std::string FormatDuration(Micros duration) {
  const auto* unit =
      std::ranges::find_if(kUnits, [&](const Unit& u) { return duration >= u.length; });
  if (unit == kUnits.end()) return "0s";
  std::string text = std::to_string(duration / unit->length).append(unit->name);
  if (unit->length <= kSecond) return text;
  const Micros rest = duration % unit->length / unit[1].length;
  return rest == 0 ? text : text + std::to_string(rest).append(unit[1].name);
}

std::optional<Micros> WallClock(Micros instant, std::string_view zone) {
  using std::chrono::microseconds;
  try {
    const std::chrono::sys_time<microseconds> time{microseconds(instant)};
    return std::chrono::locate_zone(zone)->to_local(time).time_since_epoch().count();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace spile
