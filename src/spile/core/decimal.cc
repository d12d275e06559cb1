#include "spile/core/decimal.h"

#include <algorithm>
#include <array>
#include <cstdint>

#include "spile/core/text.h"

namespace spile {
namespace {

constexpr auto kPowers = [] {
  std::array<Int128, kMaxPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// The common case, in 64 bits: up to 18 plain digits, with no more decimals than `scale`.
std::optional<Int128> ParseShort(std::string_view text, int scale) {
  if (text.size() > 18 || scale > 18) return std::nullopt;
  int64_t value = 0;
  const char* at = text.begin();
  const auto take_digits = [&] {
    const char* first = at;
    for (; at != text.end() && IsDigit(*at); ++at) value = value * 10 + (*at - '0');
    return at - first;
  };
  const ptrdiff_t whole = take_digits();
  if (at != text.end() && *at == '.') ++at;
  const ptrdiff_t decimals = take_digits();
  if (at != text.end() || decimals > scale || whole + decimals == 0) return std::nullopt;
  return Int128{value} * static_cast<int64_t>(kPowers[scale - decimals]);
}

/// Any unsigned numeral, cut towards zero.
[[gnu::noinline]] std::optional<Scaled> ParseLong(std::string_view text, int scale) {
  int64_t exponent = 0;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const std::string_view power = text.substr(mark + 1);
    const bool plus = power.starts_with('+') && !power.starts_with("+-");
    const auto parsed = ParseInteger(power.substr(plus ? 1 : 0));
    if (!parsed || *parsed < -10'000 || *parsed > 10'000) return std::nullopt;
    exponent = *parsed;
    text = text.substr(0, mark);
  }
  if (text.empty() || text == ".") return std::nullopt;
  const size_t point = std::min(text.find('.'), text.size());
  int64_t place = static_cast<int64_t>(point) + exponent + scale;
  Scaled scaled;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i == point) continue;
    if (!IsDigit(text[i])) return std::nullopt;
    --place;
    if (text[i] == '0') continue;
    if (place >= kMaxPrecision) return std::nullopt;
    if (place < 0) {
      scaled.exact = false;
    } else {
      scaled.value += (text[i] - '0') * kPowers[place];
    }
  }
  return scaled;
}

}  // namespace

std::optional<Scaled> ParseScaled(std::string_view text, int scale) {
  if (text.starts_with(' ') || text.ends_with(' ')) text = Trim(text);
  const bool negative = text.starts_with('-') || text.ends_with('-');
  if (text.starts_with('-') || text.starts_with('+')) {
    text.remove_prefix(1);
  } else if (negative) {
    text.remove_suffix(1);
  }
  if (text.empty()) return std::nullopt;
  if (const auto value = ParseShort(text, scale)) return Scaled{negative ? -*value : *value};
  auto scaled = ParseLong(text, scale);
  if (scaled && negative) scaled->value = -scaled->value - (scaled->exact ? 0 : 1);
  return scaled;
}

std::string FormatScaled(Int128 value, int scale) {
  std::array<char, kMaxPrecision + 1> buffer;
  auto* first = buffer.end();
  const auto spell = [&](auto rest) {
    for (; rest != 0; rest /= 10) *--first = static_cast<char>('0' + rest % 10);
  };
  const auto bits = static_cast<unsigned __int128>(value);
  const auto size = value < 0 ? -bits : bits;
  // Dividing 128 bits is many times slower.
  size <= UINT64_MAX ? spell(static_cast<uint64_t>(size)) : spell(size);
  const auto whole = std::max<ptrdiff_t>(buffer.end() - first - scale, 0);
  const int sign = value < 0 ? 1 : 0;
  std::string text(sign + std::max<ptrdiff_t>(whole, 1) + (scale > 0 ? scale + 1 : 0), '0');
  if (value < 0) text.front() = '-';
  if (scale > 0) text[text.size() - scale - 1] = '.';
  std::copy(first, first + whole, text.begin() + sign);
  std::copy_backward(first + whole, buffer.end(), text.end());
  return text;
}

Int128 PowerOfTen(int exponent) { return kPowers[exponent]; }

}  // namespace spile
