#include "spile/source/abap/read_table/code_page.h"

#include <algorithm>
#include <optional>

namespace spile::abap {
namespace {

/// Nothing for the rare code pages whose characters have more sizes, or depend on a shift state.
std::optional<WidthRule> RuleOfCodePage(std::string_view number) {
  const std::string_view family = number.substr(0, 2);
  if (family == "80") return WidthRule::kShiftJis;
  if (family == "83" || family == "84" || family == "85") return WidthRule::kDoubleByte;
  const bool thai_or_arabic = family == "86" || family == "87";
  if (family < "60" || thai_or_arabic) return WidthRule::kUtf16;
  return std::nullopt;
}

}  // namespace

Result<WidthRule> CodePage::WidthRuleFor(std::span<const std::string_view> lines) const {
  if (std::ranges::all_of(lines, IsAscii)) return WidthRule::kUtf16;
  if (number_.empty() && !may_be_unicode_) {
    return Fail(ErrorKind::kData,
                "the system is not Unicode, and without its code page the columns of a line cannot "
                "be told apart; let the user call RFC_SYSTEM_INFO, or use `reader: addon`");
  }
  if (const auto rule = RuleOfCodePage(number_)) return *rule;
  return Fail(
      ErrorKind::kData,
      "the columns of a line in code page {} cannot be told apart; `reader: addon` can read it",
      number_);
}

}  // namespace spile::abap
