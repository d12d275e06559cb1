#include "spile/mask/discretion.h"

#include <string>

#include "spile/core/redaction.h"

namespace spile {
namespace {

/// Gateway's pointer to its own log, where those who may see the whole error find it.
std::string_view LogEntryIn(std::string_view message) {
  constexpr std::string_view kLead = "transaction id ";
  constexpr std::string_view kTail = " in /IWFND/ERROR_LOG";
  const size_t end = message.rfind(kTail);
  const size_t begin = message.rfind(kLead, end);
  if (end == std::string_view::npos || begin == std::string_view::npos) return "";
  if (message.find(' ', begin + kLead.size()) != end) return "";
  return message.substr(begin, end + kTail.size() - begin);
}

}  // namespace

std::string Discretion::Censor(std::string_view message) const {
  std::string censored = excerpts_.Withhold(message, harmless_after_);
  if (censored == message) return censored;
  const std::string_view entry = LogEntryIn(message);
  const std::string remark = Format("{} (withheld for the table's masks{}{})", kStars,
                                    entry.empty() ? "" : "; see ", entry);
  // The remark follows the last stars, unless those stand for a quoted value.
  const size_t at = censored.rfind(kStars);
  const size_t end = at + std::string_view(kStars).size();
  return censored.substr(end).starts_with('\'') ? censored : censored.replace(at, end - at, remark);
}

}  // namespace spile
