#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "spile/core/error.h"

namespace spile {

/// What spile can do about a table's error, if the user asks. The message names no command. It ends
/// in the advice, such as "reload it", so that `WithCommand` can add how to do that.
enum class Remedy : uint8_t {
  kNone,
  kRun,
  kReload,
  kResetPosition,
  kAllowMassDelete,
  kSpendQuota,
  kTestLogon,  ///< Its message names the connection and the command, which takes no table.
};

/// `message`, followed by the command or flag that applies `remedy` to `table`.
std::string WithCommand(const std::string& message, Remedy remedy, std::string_view table);

inline std::string WithCommand(const Error& error, std::string_view table) {
  return WithCommand(error.message, error.remedy, table);
}

}  // namespace spile
