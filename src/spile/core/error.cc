#include "spile/core/error.h"

namespace spile {

std::string FormatArguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

std::unexpected<Error> WithContext(std::string_view place, const Error& error) {
  Error placed = error;
  placed.message = Format("{}: {}", place, error.message);
  return std::unexpected(std::move(placed));
}

}  // namespace spile
