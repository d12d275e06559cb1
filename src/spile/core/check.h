#pragma once

#include <functional>
#include <string_view>

namespace spile {

/// Is called for each step of a check that passed.
using CheckSink = std::function<void(std::string_view step, std::string_view detail)>;

}  // namespace spile
