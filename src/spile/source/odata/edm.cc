#include "spile/source/odata/edm.h"

#include <algorithm>
#include <charconv>
#include <map>

#include <arrow/util/base64.h>

namespace spile::odata {
namespace {

using Id = arrow::Type::type;
using State = ParsedTime::State;

Type DecimalType(pugi::xml_node facets) {
  const int64_t precision =
      std::clamp<int64_t>(ParseInteger(Attribute(facets, "Precision")).value_or(99), 1, 99);
  const auto stated_scale = ParseInteger(Attribute(facets, "Scale"));
  if (stated_scale && *stated_scale >= 0 && Attribute(facets, "variable-scale") != "true") {
    const auto scale = static_cast<int>(std::min<int64_t>(*stated_scale, kMaxPrecision));
    return arrow::decimal128(std::clamp(static_cast<int>(precision), scale, kMaxPrecision), scale);
  }
  // The point floats, and services omit the scale of amounts that have one: leave room on both
  // sides. A value that still does not fit stops the run.
  const int64_t scale = std::min(precision, std::clamp<int64_t>(kMaxPrecision - precision, 10, 18));
  return arrow::decimal128(static_cast<int>(std::min<int64_t>(precision + scale, kMaxPrecision)),
                           static_cast<int>(scale));
}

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

Outcome AppendTime(const ParsedTime& time, Edm edm, ColumnBuilder& column) {
  switch (time.state) {
    case State::kMalformed:
      return Outcome::kDoesNotFit;
    case State::kImpossible:
      return Outcome::kImpossible;
    case State::kUnset:
      column.AppendNull();
      return Outcome::kExact;
    case State::kValid:
      break;
  }
  if (edm == Edm::kTime) {
    if (!column.AppendText(FormatTimeOfDay(time.micros))) return Outcome::kDoesNotFit;
  } else if (!column.AppendInstant(time.micros)) {
    return Outcome::kDoesNotFit;
  }
  return time.cut ? Outcome::kCut : Outcome::kExact;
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
  ParsedTime time = edm == Edm::kTime ? ParseTime(text)
                    : ticks           ? ParseTicks(text.substr(kTicks.size()), shifted)
                                      : ParseTimestamp(text);
  if (time.state == State::kMalformed && IsInvalidDate(text)) time.state = State::kImpossible;
  if (column.id() == Id::STRING && edm != Edm::kTime) {
    // Text was asked for, so nothing is cut or rescued; only ticks are made readable.
    const bool readable = ticks && time.state == State::kValid;
    column.AppendBytes(readable ? FormatTimestamp(time.micros) : std::string(text));
    return Outcome::kExact;
  }
  const Outcome outcome = AppendTime(time, edm, column);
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
  if (!bytes.ok()) return Outcome::kDoesNotFit;
  column.AppendBytes(*bytes);
  return Outcome::kExact;
}

}  // namespace

std::optional<Property> TypePrimitive(std::string_view edm_name, pugi::xml_node facets) {
  static const std::map<std::string_view, std::pair<Edm, Type>> kPrimitives = {
      {"Edm.String", {Edm::kString, arrow::utf8()}},
      {"Edm.Boolean", {Edm::kBoolean, arrow::boolean()}},
      {"Edm.Byte", {Edm::kInteger, arrow::int16()}},
      {"Edm.SByte", {Edm::kInteger, arrow::int16()}},
      {"Edm.Int16", {Edm::kInteger, arrow::int16()}},
      {"Edm.Int32", {Edm::kInteger, arrow::int32()}},
      {"Edm.Int64", {Edm::kInt64, arrow::int64()}},
      {"Edm.Decimal", {Edm::kDecimal, nullptr}},
      {"Edm.Single", {Edm::kSingle, arrow::float32()}},
      {"Edm.Float", {Edm::kSingle, arrow::float32()}},
      {"Edm.Double", {Edm::kDouble, arrow::float64()}},
      {"Edm.Guid", {Edm::kGuid, arrow::utf8()}},
      {"Edm.Binary", {Edm::kBinary, arrow::binary()}},
      {"Edm.DateTime", {Edm::kDateTime, TimestampType()}},
      {"Edm.DateTimeOffset", {Edm::kDateTimeOffset, TimestampType()}},
      {"Edm.Date", {Edm::kDate, arrow::date32()}},
      {"Edm.Time", {Edm::kTime, arrow::utf8()}},
      {"Edm.TimeOfDay", {Edm::kTime, arrow::utf8()}},
      {"Edm.Duration", {Edm::kDuration, arrow::utf8()}},
  };
  const auto found = kPrimitives.find(edm_name);
  if (found == kPrimitives.end()) return std::nullopt;
  const auto& [edm, type] = found->second;
  Property property{.column = {.type = type}, .edm = edm};
  if (edm == Edm::kDecimal) property.column.type = DecimalType(facets);
  if (edm == Edm::kDateTime && Attribute(facets, "display-format") == "Date") {
    property.column.type = arrow::date32();
  } else {
    property.column.wall_clock = edm == Edm::kDateTime;
  }
  property.column.time_of_day = edm == Edm::kTime;
  return property;
}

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
    return AppendTime(stamp.state == State::kMalformed ? ParseTimestamp(text) : stamp, edm, column);
  }
  if (column.AppendText(text)) return Outcome::kExact;
  if (!Trim(text).empty()) return Outcome::kDoesNotFit;
  column.AppendNull();
  return Outcome::kExact;
}

}  // namespace spile::odata
