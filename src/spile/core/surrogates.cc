#include "spile/core/surrogates.h"

#include <arrow/util/utf8.h>

#include "spile/core/error.h"

namespace spile {
namespace {

constexpr char32_t kFirstHighSurrogate = 0xD800;
constexpr char32_t kFirstLowSurrogate = 0xDC00;
constexpr char32_t kFirstPairedCode = 0x10000;
constexpr size_t kSurrogateBytes = 3;

size_t FindSurrogate(std::string_view text) {
  for (size_t at = text.find('\xED'); at < text.size(); at = text.find('\xED', at + 1)) {
    if (at + 2 < text.size() && (text[at + 1] & 0xE0) == 0xA0 && (text[at + 2] & 0xC0) == 0x80) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

bool HasSurrogate(std::string_view text) { return FindSurrogate(text) != std::string_view::npos; }

std::string EscapeSurrogates(std::string_view text) {
  std::string escaped;
  for (size_t at = FindSurrogate(text); at < text.size(); at = FindSurrogate(text)) {
    const int unit = ToUtf16(text.substr(at, kSurrogateBytes)).front();
    escaped.append(text.substr(0, at)).append(Format("\\u{:x}", unit));
    text.remove_prefix(at + kSurrogateBytes);
  }
  return escaped.append(text);
}

bool IsWtf8(std::string_view text) {
  arrow::util::InitializeUTF8();
  return arrow::util::ValidateUTF8(text) || arrow::util::ValidateUTF8(EscapeSurrogates(text));
}

std::u16string ToUtf16(std::string_view text) {
  std::u16string units;
  for (size_t at = 0; at < text.size();) {
    const auto lead = static_cast<unsigned char>(text[at]);
    const size_t size = lead < 0xC0 ? 1 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    char32_t code = size == 1 ? lead : lead & (0x7F >> size);
    for (const char next : text.substr(at + 1, size - 1)) code = code << 6 | (next & 0x3F);
    if (code >= kFirstPairedCode) {
      units += static_cast<char16_t>(kFirstHighSurrogate + ((code - kFirstPairedCode) >> 10));
      code = kFirstLowSurrogate + (code & 0x3FF);
    }
    units += static_cast<char16_t>(code);
    at += size;
  }
  return units;
}

std::string ToWtf8(std::u16string_view units) {
  std::string text;
  text.reserve(units.size());
  for (size_t at = 0; at < units.size(); ++at) {
    char32_t code = units[at];
    if ((code & 0xFC00) == kFirstHighSurrogate && at + 1 < units.size() &&
        (units[at + 1] & 0xFC00) == kFirstLowSurrogate) {
      code = kFirstPairedCode + ((code & 0x3FF) << 10 | (units[++at] & 0x3FF));
    }
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < kFirstPairedCode ? 2 : 3;
    text += static_cast<char>(more == 0 ? code : 0xFF80 >> more | code >> (6 * more));
    for (int left = more - 1; left >= 0; --left) {
      text += static_cast<char>(0x80 | (code >> (6 * left) & 0x3F));
    }
  }
  return text;
}

}  // namespace spile
