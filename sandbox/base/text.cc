#include "sandbox/base/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace sandbox {

std::string FormatArguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> pieces(1);
  for (char c : text) {
    if (c == separator) {
      pieces.emplace_back();
    } else {
      pieces.back() += c;
    }
  }
  return pieces;
}

std::string Join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string out;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) out += separator;
    out += piece;
  }
  return out;
}

std::string Lower(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return out;
}

std::string Upper(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
  return out;
}

size_t Utf16Length(std::string_view text) {
  size_t length = 0;
  for (const unsigned char c : text) length += c >= 0xF0 ? 2 : (c & 0xC0) == 0x80 ? 0 : 1;
  return length;
}

std::string WithHalfPairs(std::string text, std::string_view spelling) {
  for (size_t at = 0; (at = text.find(kHalfPair, at)) != std::string::npos;) {
    text.replace(at, kHalfPair.size(), spelling);
  }
  return text;
}

std::string_view Trim(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

std::optional<int64_t> ParseDigits(std::string_view text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  if (text.empty() || text.size() > 18 || !std::ranges::all_of(text, is_digit)) return {};
  int64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

void AppendJson(std::string& out, std::string_view text) {
  out += '"';
  const auto is_special = [](unsigned char c) { return c < 0x20 || c == '"' || c == '\\'; };
  while (true) {
    const size_t plain = std::ranges::find_if(text, is_special) - text.begin();
    out += text.substr(0, plain);
    if (plain == text.size()) break;
    const char c = text[plain];
    out += c < 0x20 ? Format("\\u{:04x}", int{c}) : std::string{'\\', c};
    text.remove_prefix(plain + 1);
  }
  out += '"';
}

std::string Json(std::string_view text) {
  std::string out;
  AppendJson(out, text);
  return out;
}

std::string Xml(std::string_view text) {
  std::string out;
  for (char c : text) {
    switch (c) {
      case '&':
        out += "&amp;";
        break;
      case '<':
        out += "&lt;";
        break;
      case '>':
        out += "&gt;";
        break;
      case '"':
        out += "&quot;";
        break;
      default:
        out += c;
    }
  }
  return out;
}

}  // namespace sandbox
