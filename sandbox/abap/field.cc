#include "sandbox/abap/field.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "sandbox/base/text.h"

namespace sandbox::abap {
namespace {

using enum Kind;

// clang-format off
constexpr auto kTypes = std::to_array<DataType>({
    {"CHAR", 'C', kText}, {"CLNT", 'C', kText, 3}, {"CUKY", 'C', kText, 5}, {"UNIT", 'C', kText},
    {"LANG", 'C', kText, 1}, {"LCHR", 'C', kText}, {"SSTR", 'g', kText}, {"STRG", 'g', kText},
    {"NUMC", 'N', kDigits}, {"ACCP", 'N', kDigits, 6},
    {"DATS", 'D', kDate, 8}, {"TIMS", 'T', kTime, 6}, {"UTCL", 'p', kMoment, 27},
    {"DEC", 'P', kPacked}, {"CURR", 'P', kPacked}, {"QUAN", 'P', kPacked},
    {"D16D", 'a', kPacked}, {"D34D", 'e', kPacked},
    {"D16R", 'a', kDecimalFloat, 16}, {"D34R", 'e', kDecimalFloat, 34},
    {"D16N", 'a', kDecimalFloat, 16}, {"D34N", 'e', kDecimalFloat, 34},
    {"INT1", 'b', kInteger, 3}, {"INT2", 's', kInteger, 5}, {"INT4", 'I', kInteger, 10},
    {"INT8", '8', kInteger, 19}, {"FLTP", 'F', kFloat, 16},
    {"RAW", 'X', kBytes}, {"LRAW", 'X', kBytes}, {"RSTR", 'y', kBytes}});
// clang-format on

bool Only(std::string_view text, std::string_view allowed) {
  return text.find_first_not_of(allowed) == std::string_view::npos;
}

bool AllDigits(std::string_view text) { return Only(text, "0123456789"); }

std::optional<double> ParseDouble(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || !std::isfinite(value)) return {};
  return value;
}

std::optional<std::string> StoredNumber(std::string_view text, size_t digits, size_t decimals) {
  const bool negative = text.starts_with('-') || text.ends_with('-');
  if (negative) text = text.substr(text.starts_with('-') ? 1 : 0, text.size() - 1);
  std::vector<std::string> parts = Split(text, '.');
  if (parts.size() > 2 || text.empty() || !std::ranges::all_of(parts, AllDigits)) return {};
  parts.resize(2);
  std::string& whole = parts[0];
  std::string& fraction = parts[1];
  whole.erase(0, whole.find_first_not_of('0'));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  if (whole.size() + decimals > digits || fraction.size() > decimals) return {};
  const char* sign = negative && !(whole.empty() && fraction.empty()) ? "-" : "";
  fraction.resize(decimals, '0');
  return sign + (whole.empty() ? "0" : whole) + (decimals > 0 ? "." : "") + fraction;
}

bool FitsInteger(const Field& field, std::string_view text) {
  int64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) return false;
  if (field.type->internal == 'b') return std::in_range<uint8_t>(value);
  if (field.type->internal == 's') return std::in_range<int16_t>(value);
  return field.type->internal == '8' || std::in_range<int32_t>(value);
}

std::optional<std::string> StoredMoment(std::string text) {
  if (text.empty()) return text;
  std::ranges::replace(text, ' ', 'T');
  const auto moment = ParseDateTime(text);
  if (!moment) return {};
  const Ticks second = Floor(*moment, kSecond);
  return Format("{}.{:07}", FormatDateTime(second), *moment - second);
}

}  // namespace

const DataType* FindType(std::string_view name) {
  const auto* const found = std::ranges::find(kTypes, name, &DataType::name);
  return found == kTypes.end() ? nullptr : found;
}

bool Field::IsComparable() const {
  return type->name != "STRG" && type->name != "RSTR" && type->name != "LCHR" &&
         type->name != "LRAW";
}

int Field::InternalLength() const {
  switch (type->internal) {
    case 'C':
    case 'N':
    case 'D':
    case 'T':
      return 2 * length;
    case 'P':
      return length / 2 + 1;
    case 'X':
      return length;
    case 'b':
      return 1;
    case 's':
      return 2;
    case 'I':
      return 4;
    case 'e':
      return 16;
    default:
      return 8;
  }
}

std::string Field::Initial() const {
  if (type->kind == kText || type->kind == kMoment || type->IsString()) return "";
  if (type->kind == kPacked) return Packed(0, decimals);
  if (type->kind == kBytes) return std::string(2 * length, '0');
  return std::string(type->kind <= kTime ? length : 1, '0');
}

std::optional<std::string> Field::Stored(std::string_view literal) const {
  const auto limit = static_cast<size_t>(length);
  std::string text(literal);
  if (!type->IsString()) text.erase(text.find_last_not_of(' ') + 1);
  switch (type->kind) {
    case kDigits:
      if (text.size() > limit || !AllDigits(text)) return {};
      return std::string(limit - text.size(), '0') + text;
    case kPacked:
      return StoredNumber(Trim(text), limit, decimals);
    case kInteger: {
      const auto number = StoredNumber(Trim(text), limit, 0);
      return number && FitsInteger(*this, *number) ? number : std::nullopt;
    }
    case kFloat:
      return ParseDouble(Trim(text)).transform([](double value) { return Format("{}", value); });
    case kDecimalFloat:
      return ParseDouble(text) ? std::optional(text) : std::nullopt;
    case kBytes:
      if (!Only(text, "0123456789ABCDEF") || text.size() % 2 != 0) return {};
      if (type->IsString()) return text;
      if (text.size() > 2 * limit) return {};
      return text.append(2 * limit - text.size(), '0');
    case kMoment:
      return StoredMoment(text);
    default:
      return limit == 0 || Utf16Length(text) <= limit ? std::optional(text) : std::nullopt;
  }
}

std::partial_ordering Field::Compare(const std::string& a, const std::string& b) const {
  if (type->kind == kFloat || type->kind == kDecimalFloat) return ParseDouble(a) <=> ParseDouble(b);
  if (type->kind != kPacked && type->kind != kInteger) return a <=> b;
  const bool negative = a.starts_with('-');
  if (negative != b.starts_with('-')) return !negative <=> negative;
  const auto magnitude = a.size() == b.size() ? a <=> b : a.size() <=> b.size();
  return negative ? 0 <=> magnitude : magnitude;
}

std::string Packed(int64_t units, int decimals) {
  std::string digits = std::to_string(std::abs(units));
  if (std::ssize(digits) <= decimals) digits.insert(0, decimals + 1 - digits.size(), '0');
  if (decimals > 0) digits.insert(digits.size() - decimals, ".");
  return units < 0 ? '-' + digits : digits;
}

int64_t Unpacked(std::string text) {
  std::erase(text, '.');
  return std::stoll(text);
}

std::string Dats(Ticks moment) { return Format("{:08}", NumericStamp(moment) / 1'000'000); }
std::string Tims(Ticks moment) { return Format("{:06}", NumericStamp(moment) % 1'000'000); }

}  // namespace sandbox::abap
