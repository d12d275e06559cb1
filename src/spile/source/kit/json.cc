#include "spile/source/kit/json.h"

#include "spile/core/surrogates.h"
#include "spile/core/text.h"

namespace spile::inline kit {
namespace {

constexpr size_t kUnitEscapeBytes = 6;

/// Whether `text` starts with `\ud` and one of `digits`.
bool StartsWithHalf(std::string_view text, std::string_view digits) {
  return text.size() >= kUnitEscapeBytes && Lower(text.substr(0, 3)) == "\\ud" &&
         digits.contains(text[3]);
}

/// Doubles the backslash of each half that stands alone, which the parser would refuse.
std::string QuoteLoneHalves(std::string_view text) {
  constexpr std::string_view kHigh = "89abAB";
  constexpr std::string_view kLow = "cdefCDEF";
  std::string result;
  for (size_t at = text.find('\\'); at < text.size(); at = text.find('\\')) {
    const std::string_view escape = text.substr(at);
    const bool high = StartsWithHalf(escape, kHigh);
    const bool pair = high && StartsWithHalf(escape.substr(kUnitEscapeBytes), kLow);
    const bool alone = !pair && (high || StartsWithHalf(escape, kLow));
    const std::string_view taken = escape.substr(0, pair ? 2 * kUnitEscapeBytes : 2);
    result.append(text.substr(0, at)).append(alone ? "\\" : "").append(taken);
    text.remove_prefix(at + taken.size());
  }
  return result.append(text);
}

}  // namespace

Json ParseJson(std::string_view text) {
  Json json =
      Json::parse(QuoteLoneHalves(EscapeSurrogates(text)), nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return nullptr;
  return json;
}

}  // namespace spile::inline kit
