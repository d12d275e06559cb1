#include "spile/source/odata/edm_value.h"

#include <algorithm>
#include <charconv>

#include <arrow/util/base64.h>

namespace spile::odata {
namespace {

using Id = arrow::Type::type;
using State = ParsedTime::State;

/// ABAP counts the days before 1582-10-15 in the Julian calendar. Keeps the date that SAP shows.
ParsedTime FromJulian(Micros instant) {
  constexpr int32_t kJulianDayOf1970 = 2'440'588;
  const int32_t day = DayOf(instant);
  const int32_t since_march_4801_bc = day + kJulianDayOf1970 + 32'082;
  const int32_t years = (4 * since_march_4801_bc + 3) / 1461;
  const int32_t day_of_year = since_march_4801_bc - 1461 * years / 4;
  const int32_t month = (5 * day_of_year + 2) / 153;
  const auto same_date = DaysOf(years - 4800 + month / 10, month + 3 - 12 * (month / 10),
                                day_of_year - (153 * month + 2) / 5 + 1);
  if (!same_date) return {State::kImpossible};
  return {State::kValid, instant + (*same_date - day) * kDay};
}

/// Reads `MILLISECONDS[+MINUTES])/`.
ParsedTime ParseTicks(std::string_view text, bool& shifted) {
  constexpr Micros kGregorianReform = -141'427 * kDay;
  int64_t ticks = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), ticks);
  std::string_view offset(end, text.end());
  if (error == std::errc::invalid_argument || !offset.ends_with(")/")) return {};
  offset.remove_suffix(2);
  if (offset.starts_with('+')) offset.remove_prefix(1);
  const auto minutes = offset.empty() || offset == "0000" ? 0 : ParseInteger(offset);
  if (!minutes || offset.size() > 5) return {};
  if (error != std::errc() || ticks > kLastInstant / kMillisecond ||
      ticks < (kFirstInstant - 3 * kDay) / kMillisecond) {
    return {State::kImpossible};
  }
  shifted = *minutes != 0;
  const Micros instant = ticks * kMillisecond - *minutes * kMinute;
  if (instant > kLastInstant) return {State::kImpossible};
  return instant < kGregorianReform ? FromJulian(instant) : ParsedTime{State::kValid, instant};
}

/// Reads v2's `PT13H05M09S`, and v4's `13:05:09`.
ParsedTime ParseTime(std::string_view text) {
  if (text.starts_with("P0D")) {
    text.remove_prefix(3);
  } else if (text.starts_with('P')) {
    text.remove_prefix(1);
  } else {
    return ParseTimeOfDay(text);
  }
  if (!text.starts_with('T') || text.size() == 1) return {};
  text.remove_prefix(1);
  ParsedTime time{State::kValid};
  for (const auto& [letter, unit] : {std::pair{'H', kHour}, {'M', kMinute}, {'S', kSecond}}) {
    const size_t end = text.find(letter);
    if (end == std::string_view::npos) continue;
    const auto millionths = ParseScaled(text.substr(0, end), 6);
    if (!millionths || millionths->value < 0) return {};
    if (millionths->value >= 60 * kSecond) return {State::kImpossible};
    time.micros += static_cast<Micros>(millionths->value) * (unit / kSecond);
    time.cut = !millionths->exact;
    text.remove_prefix(end + 1);
  }
  if (!text.empty()) return {};
  return time.micros > kDay ? ParsedTime{State::kImpossible} : time;
}

Outcome AppendMoment(const ParsedTime& moment, Edm edm, ColumnBuilder& column) {
  switch (moment.state) {
    case State::kMalformed:
      return Outcome::kUnfit;
    case State::kImpossible:
      return Outcome::kImpossible;
    case State::kUnset:
      column.AppendNull();
      return Outcome::kExact;
    case State::kValid:
      break;
  }
  if (edm == Edm::kTime) {
    if (!column.AppendText(FormatTimeOfDay(moment.micros))) return Outcome::kUnfit;
  } else if (!column.AppendInstant(moment.micros)) {
    return Outcome::kUnfit;
  }
  return moment.cut ? Outcome::kCut : Outcome::kExact;
}

/// What JavaScript in front of a service makes of a date or time that is empty.
bool IsInvalidDate(std::string_view text) {
  return text.contains("NaN") || text.contains("Infinity") || text.contains("undefined") ||
         EqualsIgnoringCase(text, "Invalid Date") || text == "/Date(null)/" || text == "/Date()/";
}

Outcome AppendDateOrTime(std::string_view text, Edm edm, ColumnBuilder& column) {
  constexpr std::string_view kTicks = "/Date(";
  bool shifted = false;
  const bool ticks = text.starts_with(kTicks);
  ParsedTime moment = edm == Edm::kTime ? ParseTime(text)
                      : ticks           ? ParseTicks(text.substr(kTicks.size()), shifted)
                                        : ParseTimestamp(text);
  if (moment.state == State::kMalformed && IsInvalidDate(text)) moment.state = State::kImpossible;
  if (column.id() == Id::STRING && edm != Edm::kTime) {
    // Text was asked for, so nothing is cut or rescued; only ticks are made readable.
    const bool readable = ticks && moment.state == State::kValid;
    column.AppendBytes(readable ? FormatTimestamp(moment.micros) : std::string(text));
    return Outcome::kExact;
  }
  const Outcome outcome = AppendMoment(moment, edm, column);
  return outcome == Outcome::kExact && shifted ? Outcome::kShifted : outcome;
}

/// Takes v2's base64 and v4's base64url.
Outcome AppendBase64(std::string_view text, ColumnBuilder& column) {
  std::string standard;
  for (const char c : text) {
    if (c > ' ' || c < 0) standard += c == '-' ? '+' : c == '_' ? '/' : c;
  }
  standard.append((4 - standard.size() % 4) % 4, '=');
  const auto bytes = arrow::util::base64_decode(standard);
  if (!bytes.ok()) return Outcome::kUnfit;
  column.AppendBytes(*bytes);
  return Outcome::kExact;
}

}  // namespace

Outcome AppendValue(std::string_view text, Edm edm, ColumnBuilder& column) {
  switch (edm) {
    case Edm::kDateTime:
    case Edm::kDateTimeOffset:
    case Edm::kDate:
    case Edm::kTime:
      return AppendDateOrTime(text, edm, column);
    default:
      break;
  }
  const Id id = column.id();
  if (id == Id::STRING || (id == Id::BINARY && edm != Edm::kBinary)) {
    column.AppendBytes(text);
    return Outcome::kExact;
  }
  if (id == Id::BINARY) return AppendBase64(text, column);
  if (id == Id::TIMESTAMP || id == Id::DATE32) {
    const ParsedTime stamp = ParseStamp(text);
    return AppendMoment(stamp.state == State::kMalformed ? ParseTimestamp(text) : stamp, edm,
                        column);
  }
  if (column.AppendText(text)) return Outcome::kExact;
  if (!Trim(text).empty()) return Outcome::kUnfit;
  column.AppendNull();
  return Outcome::kExact;
}

}  // namespace spile::odata
