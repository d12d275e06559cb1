#include "spile/core/error.h"

namespace spile {

std::string FormatArguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

std::unexpected<Error> Within(std::string_view place, const Error& error) {
  return std::unexpected(Error{error.kind, Format("{}: {}", place, error.message), error.wait});
}

}  // namespace spile
