#pragma once

#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sandbox {

std::string FormatArguments(std::string_view pattern, std::format_args arguments);

/// std::format with its machinery compiled once, which saves seconds in every file.
template <typename... Args>
std::string Format(std::format_string<const Args&...> pattern, const Args&... args) {
  return FormatArguments(pattern.get(), std::make_format_args(args...));
}

/// Always gives at least one piece.
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& pieces, std::string_view separator);
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
std::string_view Trim(std::string_view text);
/// The length of UTF-8 text as ABAP counts it.
size_t Utf16Length(std::string_view text);

/// JSON cannot bring half a surrogate pair, so this private-use character stands for U+D83D.
inline constexpr std::string_view kHalfPair = "\uF8FF";

/// `text`, with `spelling` for each `kHalfPair`.
std::string WithHalfPairs(std::string text, std::string_view spelling);

/// The value of a text of 1 to 18 digits and nothing else.
std::optional<int64_t> ParseDigits(std::string_view text);

/// Appends `text` as a JSON string, quotes included.
void AppendJson(std::string& out, std::string_view text);
std::string Json(std::string_view text);

/// `text`, made safe for XML content and double-quoted attributes.
std::string Xml(std::string_view text);

}  // namespace sandbox
