#include "sandbox/sdk/sdk.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

namespace sandbox::sdk {
namespace {

struct Meaning {
  const char* name;
  int group;
};

Meaning MeaningOf(Code code) {
  constexpr int kExternal = 5;
  const std::map<Code, Meaning> meanings{
      {kCommunicationFailure, {"RFC_COMMUNICATION_FAILURE", 4}},
      {kLogonFailure, {"RFC_LOGON_FAILURE", 3}},
      {kRuntimeFailure, {"RFC_ABAP_RUNTIME_FAILURE", 2}},
      {kException, {"RFC_ABAP_EXCEPTION", 1}},
      {kCanceled, {"RFC_CANCELED", 4}},
      {kInvalidHandle, {"RFC_INVALID_HANDLE", kExternal}},
      {kIllegalState, {"RFC_ILLEGAL_STATE", kExternal}},
      {kInvalidParameter, {"RFC_INVALID_PARAMETER", kExternal}},
      {kConversionFailure, {"RFC_CONVERSION_FAILURE", kExternal}},
      {kBufferTooSmall, {"RFC_BUFFER_TOO_SMALL", kExternal}},
      {kTableMoveEof, {"RFC_TABLE_MOVE_EOF", kExternal}}};
  return meanings.at(code);
}

/// SAP's library has been seen to do this when a process ends.
[[gnu::destructor]] void AbortAtExit() {
  if (std::getenv("SPILE_STANDIN_ABORT_AT_EXIT")) std::abort();
}

}  // namespace

std::unexpected<Error> Fail(Code code, std::string message) {
  return std::unexpected(Error{code, MeaningOf(code).name, std::move(message)});
}

Code Report(const Outcome<>& outcome, ErrorInfo* info) {
  if (info) *info = {};
  if (outcome) return kOk;
  const Error& error = outcome.error();
  if (info) {
    info->code = error.code;
    info->group = MeaningOf(error.code).group;
    Widen(error.key).copy(info->key.data(), info->key.size() - 1);
    Widen(error.message).copy(info->message.data(), info->message.size() - 1);
  }
  return error.code;
}

// A path is the standard library's one converter between the two that is not deprecated.
std::string Narrow(std::u16string_view text) try {
  return std::filesystem::path(text).string();
} catch (const std::filesystem::filesystem_error&) {
  return "#";  // What SAP makes of half a surrogate pair.
}

std::u16string Widen(std::string_view text) {
  std::u16string wide = std::filesystem::path(text).u16string();
  std::ranges::replace(wide, u'\uF8FF', char16_t{0xD83D});  // See `kHalfPair`.
  return wide;
}

}  // namespace sandbox::sdk
