#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

using Names = std::vector<std::string>;

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string Join(std::span<const std::string> parts, std::string_view separator);
Names Split(std::string_view text, char separator);
std::string_view Trim(std::string_view text);
std::string ReplaceAll(std::string_view text, std::string_view from, std::string_view to);
bool Contains(std::span<const std::string> names, std::string_view name);

/// Appends those of `more` that `names` lacks.
void AddMissing(Names& names, std::span<const std::string> more);

/// `names`, less those of `others` in any letter case.
Names Except(Names names, const Names& others);

// These fold ASCII letters only.
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
bool EqualsIgnoringCase(std::string_view left, std::string_view right);

/// Wraps `text` in `mark`, doubling the marks within, as SQL and OData do.
std::string Quote(std::string_view text, char mark = '\'');

/// Makes foreign text fit for a message: one line, no control characters, about `limit` bytes.
std::string Abbreviate(std::string_view text, size_t limit = 120);

/// Matches a user's search, ignoring case: with `*` or `?` the whole text, otherwise any part.
bool MatchesSearch(std::string_view pattern, std::string_view text);

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates);

/// "; did you mean X?", or nothing.
std::string DidYouMean(std::string_view word, std::span<const std::string> candidates);

/// 1234567 as "1,234,567".
std::string FormatCount(int64_t number);

/// The integer that all of `text` spells.
std::optional<int64_t> ParseInteger(std::string_view text);

std::string Hex(std::string_view bytes);
std::optional<std::string> ParseHex(std::string_view hex);

std::string RandomUuid();

/// Joins the texts that `spell` makes of `items`.
std::string JoinEach(auto&& items, std::string_view separator, const auto& spell) {
  Names parts;
  for (const auto& item : items) parts.push_back(spell(item));
  return Join(parts, separator);
}

}  // namespace spile
