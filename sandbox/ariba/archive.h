#pragma once

#include <array>
#include <string>
#include <string_view>

namespace sandbox::ariba {

/// The ways in which an archive can be spoiled, which docs/reference/sandbox.md describes.
constexpr std::array<std::string_view, 6> kDamages{"",        "truncated", "garbled",
                                                   "corrupt", "huge",      "padded"};

/// A zip file that holds `records` as records.txt.
std::string Archive(std::string records, std::string_view damage);

}  // namespace sandbox::ariba
