#include "spile/core/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <random>

#include <arrow/util/string.h>
#include <fnmatch.h>

#include "spile/core/excerpts.h"
#include "spile/core/secret.h"
#include "spile/core/surrogates.h"

namespace spile {
namespace {

char LowerLetter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }

/// Counts insertions, deletions, substitutions and swaps of neighbours.
size_t EditDistance(std::string_view left, std::string_view right) {
  std::vector<size_t> older(right.size() + 1);
  std::vector<size_t> old = older;
  std::vector<size_t> row = older;
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= left.size(); ++i) {
    std::swap(older, old);
    std::swap(old, row);
    row[0] = i;
    for (size_t j = 1; j <= right.size(); ++j) {
      const size_t substitution = old[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1);
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, substitution});
      if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string Join(std::span<const std::string> parts, std::string_view separator) {
  std::string joined;
  for (size_t i = 0; i < parts.size(); ++i) joined.append(i > 0 ? separator : "").append(parts[i]);
  return joined;
}

Names Split(std::string_view text, char separator) {
  Names parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    parts.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string_view Trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool Contains(std::span<const std::string> names, std::string_view name) {
  return std::ranges::contains(names, name);
}

void AddMissing(Names& names, std::span<const std::string> more) {
  for (const std::string& name : more) {
    if (!Contains(names, name)) names.push_back(name);
  }
}

Names Except(Names names, const Names& others) {
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::any_of(others,
                               [&](const auto& other) { return EqualsIgnoringCase(name, other); });
  });
  return names;
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), LowerLetter);
  return lower;
}

std::string Upper(std::string_view text) { return arrow::internal::AsciiToUpper(text); }

bool EqualsIgnoringCase(std::string_view left, std::string_view right) {
  return std::ranges::equal(left, right, {}, LowerLetter, LowerLetter);
}

std::string Quote(std::string_view text, char mark) {
  return mark + ReplaceAll(text, {&mark, 1}, std::string(2, mark)) + mark;
}

std::string Abbreviate(std::string_view text, size_t limit) {
  // Secrets go first, since the cut may fall within one.
  constexpr size_t kMaxSecret = 1 << 14;
  const std::string redacted = Redact(Trim(text).substr(0, limit + kMaxSecret));
  std::string excerpt;
  for (const char c : EscapeSurrogates(redacted.substr(0, limit + 8))) {
    const auto byte = static_cast<unsigned char>(c);
    const bool continues_character = (byte & 0xC0) == 0x80 && excerpt.size() < limit + 3;
    if (excerpt.size() >= limit && !continues_character) {
      excerpt += "...";
      break;
    }
    excerpt += byte < ' ' || byte == 0x7F ? ' ' : c;
  }
  Excerpts::Add(excerpt);
  return excerpt;
}

bool MatchesSearch(std::string_view pattern, std::string_view text) {
  if (pattern.find_first_of("*?") == std::string_view::npos) {
    return Lower(text).contains(Lower(pattern));
  }
  return fnmatch(Lower(pattern).c_str(), Lower(text).c_str(), 0) == 0;
}

std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates) {
  const std::string wanted = Lower(word.substr(0, 200));
  std::optional<std::string> nearest;
  size_t least = std::max<size_t>(2, wanted.size() / 3) + 1;
  for (const std::string& candidate : candidates) {
    const size_t distance = EditDistance(wanted, Lower(candidate));
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string DidYouMean(std::string_view word, std::span<const std::string> candidates) {
  const auto nearest = Nearest(word, candidates);
  return nearest ? "; did you mean " + *nearest + "?" : "";
}

std::string FormatCount(int64_t number) {
  std::string digits = std::to_string(number);
  for (auto at = std::ssize(digits) - 3; at > (number < 0 ? 1 : 0); at -= 3) digits.insert(at, ",");
  return digits;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

std::string Hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string hex;
  for (const char c : bytes) {
    hex += kDigits[static_cast<unsigned char>(c) >> 4];
    hex += kDigits[c & 15];
  }
  return hex;
}

std::optional<std::string> ParseHex(std::string_view hex) {
  if (hex.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* at = hex.begin(); at != hex.end(); at += 2) {
    unsigned char byte = 0;
    if (std::from_chars(at, at + 2, byte, 16).ptr != at + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string RandomUuid() {
  thread_local std::random_device entropy;  // Making one asks the processor what it can do: slow.
  const std::array words{entropy(), entropy(), entropy(), entropy()};
  std::string bytes(reinterpret_cast<const char*>(words.data()), sizeof words);
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  std::string uuid = Lower(Hex(bytes));
  for (const size_t at : {20, 16, 12, 8}) uuid.insert(at, "-");
  return uuid;
}

}  // namespace spile
