#pragma once

#include <optional>
#include <string>

#include "spile/source/abap/call/caller.h"

namespace spile::abap {

/// What RFC_SYSTEM_INFO tells. Each member is empty if the user may not call it.
struct RfcSystemInfo {
  std::string id;
  std::string code_page;
  std::optional<Micros> utc_offset;  ///< Of the system time, now.
};

Result<RfcSystemInfo> AskSystemInfo(Caller& caller, const Context& context);

/// The system's date and time, which STFC_CONNECTION names. Nothing if the user may not call it.
Result<std::optional<Micros>> AskSystemTime(Caller& caller, const Context& context);

}  // namespace spile::abap
