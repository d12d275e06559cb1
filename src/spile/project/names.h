#pragma once

#include <set>
#include <string>
#include <string_view>

namespace spile::project {

/// A name that a project takes, made of `wanted`; `fallback` if nothing of that can be kept.
std::string TidyName(std::string_view wanted, std::string_view fallback);

/// A name like `wanted` that is not `taken`, and would not be with `_deleted` added either.
/// `taken` is in lower case.
std::string TakeName(const std::string& wanted, std::set<std::string>& taken);

}  // namespace spile::project
