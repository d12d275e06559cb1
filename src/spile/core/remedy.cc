#include "spile/core/remedy.h"

namespace spile {

std::string WithCommand(const std::string& message, Remedy remedy, std::string_view table) {
  const auto with = [&](std::string_view command) {
    return Format("{} with `spile {}{}{}`", message, command, table.empty() ? "" : " ", table);
  };
  switch (remedy) {
    case Remedy::kRun:
      return with("run");
    case Remedy::kReload:
      return with("run --full");
    case Remedy::kResetPosition:
      return with("position reset");
    case Remedy::kAllowMassDelete:
      return message + " with --allow-mass-delete";
    case Remedy::kSpendQuota:
      return message + "; add --spend-quota to allow that";
    default:
      return message;
  }
}

}  // namespace spile
