#pragma once

#include <string>
#include <string_view>

// SAP cuts text by UTF-16 units, and so can leave half a surrogate pair, which UTF-8 lacks. Until
// it is rescued, such text is WTF-8: the half has the three bytes that any other unit would have.
namespace spile {

bool HasSurrogate(std::string_view text);

/// Spells each half as `\ud83d`, which makes WTF-8 into UTF-8.
std::string EscapeSurrogates(std::string_view text);

bool IsWtf8(std::string_view text);

/// `text` must be WTF-8.
std::u16string ToUtf16(std::string_view text);

/// Halves that belong together become one character.
std::string ToWtf8(std::u16string_view units);

}  // namespace spile
