#pragma once

#include <string>
#include <utility>

#include "spile/core/trace.h"

namespace spile::app {

inline constexpr char kNotAuthorized[] = "not-authorized";

/// What the path of each of SAP Gateway's services holds.
inline constexpr char kGatewayPath[] = "/sap/opu/odata";

/// `error`, with where it arose in the work that `trace` has followed, and where to look next.
Error Diagnosed(Error error, const Trace& trace);

template <typename T>
Result<T> Diagnosed(Result<T> result, const Trace& trace) {
  if (result) return result;
  return std::unexpected(Diagnosed(std::move(result).error(), trace));
}

/// The lines that follow an error's message, each after a line break.
std::string DiagnosisLines(const Diagnosis& diagnosis);

}  // namespace spile::app
