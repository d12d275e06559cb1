#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spile/core/text.h"

namespace spile {

/// Whether a parameter of this name surely logs on, and so has no say in which rows come.
/// `sap-password` and `apiKey` do; `P_KeyDate` and `code` need not.
bool IsCredential(std::string_view name);

/// A `NAME=VALUE` within a text, or a password without a name.
struct Assignment {
  std::string_view name;
  std::string_view value;
};

/// Those outside of quotes. A value is a quoted text, or runs up to one of `ends`.
std::vector<Assignment> AssignmentsIn(std::string_view text, const Names& ends);

/// The passwords after `/W/` and `/P/` in an SAProuter string.
std::vector<Assignment> RoutePasswordsIn(std::string_view text);

/// `text` with stars for its credentials and route passwords.
std::string WithoutCredentials(std::string_view text, const Names& ends);

inline constexpr std::string_view kDigestLead = "sha256-";

/// `kDigestLead` and the start of that hash, for storing a text that is only ever compared.
std::string Digest(std::string_view text);
bool IsDigest(std::string_view text);

/// `text` fit for storing: itself, or its digest if it holds what `Redact` hides.
std::string Conceal(std::string_view text);

/// Whether `Conceal` may have made `stored` of `text`, in any process.
bool Conceals(std::string_view stored, std::string_view text);

}  // namespace spile
