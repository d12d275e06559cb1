#include <algorithm>
#include <ctime>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/core/calendar.h"
#include "spile/core/credentials.h"
#include "spile/core/decimal.h"
#include "spile/core/redaction.h"
#include "spile/core/scramble.h"
#include "spile/core/sql_token.h"
#include "spile/model/table_sql.h"
#include "spile/schedule/schedule.h"
#include "spile/settings/secret_parts.h"
#include "spile/sql/parse.h"
#include "spile/sql/pivot.h"
#include "spile/sql/scan_pushdown.h"
#include "target.h"

namespace spile::fuzz {
namespace {

bool OnlyDigits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, IsDigit);
}

/// `ParseScaled` of a trimmed text, by moving the point within a string.
std::optional<Scaled> PlainScaled(std::string text, int scale) {
  const bool signed_first = text.starts_with('-') || text.starts_with('+');
  const bool negative = signed_first ? text.starts_with('-') : text.ends_with('-');
  if (signed_first || negative) text.erase(signed_first ? 0 : text.size() - 1, 1);
  const Names parts = Split(Lower(text), 'e');
  if (parts.empty() || parts.size() > 2) return std::nullopt;
  const std::string power = parts.size() == 2 ? parts[1] : "0";
  if (!OnlyDigits(power.substr(power.starts_with('-') || power.starts_with('+') ? 1 : 0))) {
    return std::nullopt;
  }
  const int64_t exponent = std::strtoll(power.c_str(), nullptr, 10);
  std::string digits = parts[0];
  const size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!OnlyDigits(digits) || exponent < -10'000 || exponent > 10'000) return std::nullopt;
  const size_t kept = std::max<int64_t>(static_cast<int64_t>(point) + exponent + scale, 0);
  digits.resize(std::max(digits.size(), kept), '0');
  const size_t first = std::min(digits.find_first_not_of('0'), kept);
  if (kept - first > kMaxPrecision) return std::nullopt;
  Scaled scaled{.exact = digits.find_first_not_of('0', kept) == std::string::npos};
  for (size_t i = first; i < kept; ++i) scaled.value = scaled.value * 10 + (digits[i] - '0');
  if (negative) scaled.value = -scaled.value - (scaled.exact ? 0 : 1);
  return scaled;
}

bool Decimal(std::string_view input) {
  const int scale = static_cast<int>(TakeChoice(input, kMaxPrecision + 1));
  const std::string text(Trim(input));
  const auto number = ParseScaled(text, scale);
  const auto plain = PlainScaled(text, scale);
  Require(number.has_value() == plain.has_value());
  const auto cell = CellOf(arrow::decimal128(kMaxPrecision, scale), text);
  Require(cell.has_value() == (plain && plain->exact));
  if (!number) return false;
  Require(number->value == plain->value && number->exact == plain->exact);
  if (cell) Require(PlainScaled(*cell, scale)->value == plain->value, *cell);
  return true;
}

/// The instant of a valid timestamp, by the C library.
Micros PlainInstant(std::string text) {
  const auto take = [&](std::string_view marks, size_t digits) {
    if (!text.empty() && marks.contains(text.front())) text.erase(0, 1);
    const int number = text.empty() ? 0 : std::stoi(text.substr(0, digits));
    text.erase(0, digits);
    return number;
  };
  std::tm parts{};
  parts.tm_year = take("", 4) - 1900;
  parts.tm_mon = take("-", 2) - 1;
  parts.tm_mday = take("-", 2);
  const size_t zone = std::min(text.find_first_of("+-Zz"), text.size());
  const std::string offset = text.substr(zone);
  text.resize(zone);
  parts.tm_hour = take("Tt ", 2);
  parts.tm_min = take(":", 2);
  parts.tm_sec = take(":", 2);
  text += "000000";
  const Micros fraction = take(".", 6);
  text = offset.size() > 1 ? offset : "";
  Micros east = take("+-", 2) * kHour;
  east += take(":", 2) * kMinute;
  return timegm(&parts) * kSecond + fraction - (offset.starts_with('-') ? -east : east);
}

bool Time(std::string_view input) {
  constexpr auto kValid = ParsedTime::State::kValid;
  const std::string text(Trim(input));
  const ParsedTime iso = ParseTimestamp(text);
  if (iso.state == kValid) {
    Require(iso.micros == PlainInstant(text));
    Require(iso.micros == ParseTimestamp(FormatTimestamp(iso.micros)).micros);
  }
  const ParsedTime stamp = ParseStamp(text);
  if (stamp.state == kValid) Require(stamp.micros == PlainInstant(text));
  const ParsedTime time = ParseTimeOfDay(text);
  if (time.state == kValid) {
    Require(time.micros == PlainInstant("1970-01-01T" + text));
    Require(time.micros == ParseTimeOfDay(FormatTimeOfDay(time.micros)).micros);
  }
  const auto duration = ParseDuration(text);
  if (duration) {
    const Micros shown = ParseDuration(FormatDuration(*duration)).value();
    Require(shown <= *duration && shown >= *duration / 2);
  }
  return iso.state == kValid || stamp.state == kValid || time.state == kValid || duration;
}

const std::vector<Column>& ColumnOfEachType() {
  static const std::vector<Column> columns = [] {
    std::vector<Column> all;
    for (const std::string& type : Split("string decimal(9,2) tinyint bigint float double date "
                                         "timestamp boolean binary",
                                         ' ')) {
      all.push_back({std::string(1, static_cast<char>('a' + all.size())), Must(ParseType(type))});
    }
    return all;
  }();
  return columns;
}

/// Keys and positions are written down as `CellText`, so that must read back as the same cell.
bool Cell(std::string_view input) {
  const Type& type = TakeOneOf(input, ColumnOfEachType()).type;
  const auto cell = CellOf(type, input);
  if (cell) Require(CellOf(type, *cell) == cell, *cell);
  if (const auto named = ParseType(input)) {
    Require(Must(ParseType(TypeName(**named)))->Equals(*named));
  }
  return cell.has_value();
}

bool Sql(std::string_view input) {
  if (TakeChoice(input, 2) == 1) {
    const bool simple = sql::ParseSelect(input).has_value();
    return sql::ParseQueryInputs(input) || simple;
  }
  const auto bind = [](std::string_view text) {
    return sql::ParseCondition(text).and_then(
        [](Condition condition) { return Bind(std::move(condition), ColumnOfEachType()); });
  };
  const auto condition = bind(input);
  if (!condition) return false;
  const std::string text = ToSql(*condition);
  Require(Must(bind(text)) == *condition, text);
  return true;
}

/// Whatever rewrites SQL token by token must divide it as DuckDB's parser does.
bool SqlText(std::string_view input) {
  const std::string query = sql::WithPivotsListed(input).value_or(std::string(input));
  std::ignore = ScrambleConstants(input);
  const auto inputs = sql::ParseQueryInputs(query);
  if (!inputs) return false;
  std::ignore = sql::ParseScanPushdown(query);

  std::string uncommented;
  for (std::string_view rest = query; !rest.empty();) {
    const auto [kind, text] = TakeSqlToken(rest);
    uncommented += kind == SqlToken::Kind::kComment ? " " : text;
  }
  Require(Must(sql::ParseQueryInputs(uncommented)).tables == inputs->tables, uncommented);

  model::Definition model{.parameters = {{"p", "' FROM injected --"}}};
  model.tables.emplace_back().sql = query;
  const std::string filled = model::WithParameters(model).tables.front().sql;
  Require(filled == query || !inputs->parameters.empty(), filled);
  return true;
}

/// A JSON reply stays JSON, and keeps no digit of its values.
bool ScrambledReply(std::string_view input) {
  const std::string scrambled = ScrambleReply(input);
  const auto is_document = [](std::string_view text) {
    return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false).is_structured();
  };
  // The parser takes a zero byte for the end.
  if (input.contains('\0') || !is_document(input)) return scrambled != input;
  Require(is_document(scrambled), scrambled);
  const std::string lower = Lower(input);
  if (lower.contains("error") || lower.contains("html") || lower.contains("body")) return true;
  for (const auto& value : nlohmann::json::parse(scrambled).flatten()) {
    if (!value.is_string()) continue;
    Require(value.get<std::string>().find_first_of("23456789") == std::string::npos, scrambled);
  }
  return true;
}

/// A secret on one line, then the text that stands before and after it.
bool Secrets(std::string_view input) {
  const std::string secret(TakeLine(input));
  for (const settings::SecretFinder find :
       {settings::SecretsInUrl, settings::SecretsInProxy, settings::SecretsInQuery,
        settings::SecretsInRoute, settings::SecretsInPlace}) {
    for (const settings::SecretPart& part : find("key", input)) Require(input.contains(part.value));
  }
  std::ignore = WithoutCredentials(input, {"&", ";"});
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0; };
  Redactor redactor;
  redactor.Add(secret);
  const std::string shown = redactor.Apply(Format("{0}{1}{0}", input, secret));
  if (std::ranges::count_if(secret, is_plain) < std::ptrdiff_t{kMinKey}) return false;
  Require(secret.contains('*') || !shown.contains(secret), shown);
  return true;
}

bool Schedule(std::string_view input) {
  const ParsedTime start = ParseTimestamp(TakeLine(input));
  schedule::Schedule schedule;
  if (start.micros <= 0 || start.micros > 200 * 365 * kDay || !schedule.Add(input)) return false;
  const Micros next = schedule.After(start.micros).value();
  Require(next > start.micros);
  // When one asks makes no difference, or a restart would skip or repeat a run.
  for (const Micros later : {start.micros + (next - start.micros) / 2, next - 1}) {
    Require(schedule.After(later) == next, FormatTimestamp(later));
  }
  return true;
}

const bool kCore = Register({{"decimal", Decimal},
                             {"time", Time},
                             {"cell", Cell},
                             {"sql", Sql},
                             {"sql_text", SqlText},
                             {"scrambled_reply", ScrambledReply},
                             {"secrets", Secrets},
                             {"schedule", Schedule}});

}  // namespace
}  // namespace spile::fuzz
