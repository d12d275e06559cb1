#include "spile/source/abap/call/caller.h"

#include "spile/core/secret.h"

namespace spile::abap {

std::string Failure::ToString() const {
  const bool both = !key.empty() && !message.contains(key);
  return Abbreviate(Redact(both ? key + (message.empty() ? "" : ": " + message) : message), 600);
}

Error Failure::ToError(std::string_view function) const {
  const bool exhausted = Mentions("TIME_OUT") || Mentions("TSV_TNEW_") || Mentions("NO_ROLL");
  return {exhausted ? ErrorKind::kTooLarge : ErrorKind::kRefused,
          Format("{} failed with {}", function, ToString())};
}

}  // namespace spile::abap
