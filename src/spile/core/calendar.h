#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "spile/core/clock.h"

namespace spile {

/// The range of the years 1 to 9999, which every reader of the lake can hold.
inline constexpr Micros kFirstInstant = -62'135'596'800 * kSecond;
inline constexpr Micros kLastInstant = 253'402'300'800 * kSecond - 1;

/// Days since 1970; nothing if the Gregorian years 1 to 9999 lack that date.
std::optional<int32_t> DaysOf(int year, int month, int day);

/// The day that holds `instant`, in days since 1970.
inline int32_t DayOf(Micros instant) {
  return static_cast<int32_t>(instant / kDay - (instant % kDay < 0 ? 1 : 0));
}

/// A date or time as a source wrote it.
struct ParsedTime {
  enum class State {
    kValid,
    kUnset,       ///< Blank or all zeros: SAP's "no date".
    kImpossible,  ///< Well formed, but in no calendar.
    kMalformed,
  };
  State state = State::kMalformed;
  Micros micros = 0;
  bool cut = false;  ///< Digits beyond the microsecond were not zero.
};

/// Reads ISO 8601: a date, then perhaps `T` or a blank with a time, then perhaps `Z` or an offset.
/// A time without an offset is taken as UTC.
ParsedTime ParseTimestamp(std::string_view text);

/// Reads SAP's `YYYYMMDD[hhmmss[.fffffff]]`.
ParsedTime ParseStamp(std::string_view text);

/// Reads `hh:mm[:ss[.f]]` as the time since midnight, up to and including 24:00:00.
ParsedTime ParseTimeOfDay(std::string_view text);

/// `YYYY-MM-DD`.
std::string FormatDate(int32_t days);

/// `hh:mm:ss`, with six decimals unless they are all zero.
std::string FormatTimeOfDay(Micros since_midnight);

/// `YYYY-MM-DDThh:mm:ssZ`, with six decimals unless they are all zero.
std::string FormatTimestamp(Micros instant);

/// `YYYYMMDDhhmmss`, cut to the second.
std::string FormatStamp(Micros instant);

}  // namespace spile
