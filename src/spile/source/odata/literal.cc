#include "spile/source/odata/literal.h"

#include <charconv>
#include <map>

#include <arrow/util/base64.h>

#include "spile/core/calendar.h"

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

Outcome AppendTime(const ParsedTime& time, Edm edm, ColumnBuilder& column) {
  if (time.state == State::kMalformed) return Outcome::kDoesNotFit;
  if (time.state == State::kImpossible) return Outcome::kImpossible;
  if (time.state == State::kUnset) {
    column.AppendNull();
    return Outcome::kExact;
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

std::string V2Literal(Edm edm, std::string_view value) {
  static const std::map<Edm, char> kSuffixes = {
      {Edm::kInt64, 'L'}, {Edm::kDecimal, 'M'}, {Edm::kSingle, 'f'}, {Edm::kDouble, 'd'}};
  if (kSuffixes.contains(edm)) return std::string(value) + kSuffixes.at(edm);
  switch (edm) {
    case Edm::kGuid:
      return "guid" + Quote(value);
    case Edm::kBinary:
      return "binary" + Quote(value);
    case Edm::kDateTime:
      return "datetime" + Quote(ReplaceAll(FormatTimestamp(ParseTimestamp(value).micros), "Z", ""));
    case Edm::kDateTimeOffset:
      return "datetimeoffset" + Quote(FormatTimestamp(ParseTimestamp(value).micros));
    case Edm::kTime:
      return Format("time'PT{}H{}M{}S'", value.substr(0, 2), value.substr(3, 2), value.substr(6));
    default:
      return std::string(value);
  }
}

std::string V4Literal(const Property& property, std::string_view value) {
  switch (property.edm) {
    case Edm::kBinary: {
      const std::string base64 = arrow::util::base64_encode(ParseHex(value).value_or(""));
      return "binary" + Quote(ReplaceAll(ReplaceAll(base64, "+", "-"), "/", "_"));
    }
    case Edm::kDuration:
      return "duration" + Quote(value);
    case Edm::kEnum:
      return property.column.source_type + Quote(value);
    case Edm::kGuid:
      // A GUID goes bare, so any other text must be quoted to stay text.
      return ParseHex(ReplaceAll(value, "-", "")) && !value.empty() ? std::string(value)
                                                                    : Quote(value);
    default:
      return std::string(value);
  }
}

}  // namespace

Outcome AppendValue(std::string_view text, Edm edm, ColumnBuilder& column) {
  if (edm == Edm::kDateTime || edm == Edm::kDateTimeOffset || edm == Edm::kDate ||
      edm == Edm::kTime) {
    return AppendDateOrTime(text, edm, column);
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

std::string ToLiteral(const Property& property, std::string_view value, bool v4) {
  if (property.edm == Edm::kString || property.edm == Edm::kJson) return Quote(value);
  return v4 ? V4Literal(property, value) : V2Literal(property.edm, value);
}

std::optional<std::string> FromLiteral(std::string_view literal) {
  if (literal == "null") return std::nullopt;
  const size_t quote = literal.find('\'');
  if (quote != std::string_view::npos && literal.size() > quote + 1 && literal.ends_with('\'')) {
    return ReplaceAll(literal.substr(quote + 1, literal.size() - quote - 2), "''", "'");
  }
  const std::string_view number = literal.substr(0, literal.size() - 1);
  const bool suffixed = !number.empty() && std::string_view("LlMmDdFf").contains(literal.back()) &&
                        number.find_first_not_of("0123456789.") >= number.size();
  const bool negative_suffixed = literal.starts_with('-') && !IsDigit(literal.back());
  return std::string(suffixed || negative_suffixed ? number : literal);
}

Names SplitOutsideQuotes(std::string_view text, char separator) {
  Names parts(1);
  bool quoted = false;
  for (const char c : text) {
    quoted = quoted != (c == '\'');
    if (c == separator && !quoted) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::vector<std::pair<std::string, std::optional<std::string>>> ParseKeyPredicate(
    std::string_view url) {
  const std::string segment = SplitOutsideQuotes(url, '/').back();
  const size_t open = segment.find('(');
  if (open == std::string::npos || !segment.ends_with(')')) return {};
  std::vector<std::pair<std::string, std::optional<std::string>>> values;
  for (const std::string& part :
       SplitOutsideQuotes(segment.substr(open + 1, segment.size() - open - 2), ',')) {
    const Names sides = SplitOutsideQuotes(part, '=');
    values.emplace_back(sides.size() > 1 ? sides.front() : "", FromLiteral(sides.back()));
  }
  return values;
}

}  // namespace spile::odata
