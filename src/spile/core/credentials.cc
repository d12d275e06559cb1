#include "spile/core/credentials.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include <openssl/sha.h>

#include "spile/core/redaction.h"
#include "spile/core/secret.h"

namespace spile {
namespace {

bool IsNameCharacter(unsigned char c) {
  return std::isalnum(c) != 0 || std::string_view("_-.%$!").contains(static_cast<char>(c));
}

/// Where the quoted text that begins at `at` ends.
size_t EndOfQuoted(std::string_view text, size_t at) {
  while (at < text.size() && text[at] == '\'') {
    at = std::min(text.find('\'', at + 1), text.size() - 1) + 1;
  }
  return at;
}

size_t EndOfValue(std::string_view text, size_t at, const Names& ends) {
  for (; at < text.size(); at = text[at] == '\'' ? EndOfQuoted(text, at) : at + 1) {
    const auto is_next = [&](const std::string& end) { return text.substr(at).starts_with(end); };
    if (std::ranges::any_of(ends, is_next)) break;
  }
  return at;
}

}  // namespace

bool IsCredential(std::string_view name) {
  static const Names whole = {"auth", "jwt", "pass", "pw", "sig"};
  static const Names endings = {"accesskey",  "accountkey", "apikey",         "appkey",
                                "authkey",    "credential", "credentials",    "authorization",
                                "passcode",   "passphrase", "passwd",         "password",
                                "privatekey", "pwd",        "secret",         "secretkey",
                                "signature",  "token",      "subscriptionkey"};
  // OData's own options, such as `$skiptoken`, begin so.
  if (name.starts_with('$') || name.starts_with('!') || name.starts_with('%')) return false;
  std::string word = Lower(name);
  std::erase_if(word, [](char c) { return c == '-' || c == '_' || c == '.'; });
  return Contains(whole, word) ||
         std::ranges::any_of(endings, [&](const std::string& end) { return word.ends_with(end); });
}

std::vector<Assignment> AssignmentsIn(std::string_view text, const Names& ends) {
  std::vector<Assignment> assignments;
  size_t name = 0;
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '=' && at > name) {
      const size_t end = EndOfValue(text, at + 1, ends);
      assignments.push_back({text.substr(name, at - name), text.substr(at + 1, end - at - 1)});
      name = at = end;
    } else if (IsNameCharacter(text[at])) {
      ++at;
    } else {
      name = at = text[at] == '\'' ? EndOfQuoted(text, at) : at + 1;
    }
  }
  return assignments;
}

std::vector<Assignment> RoutePasswordsIn(std::string_view text) {
  std::vector<Assignment> passwords;
  std::string_view before;
  for (const auto part : std::views::split(text, '/')) {
    const bool is_password = EqualsIgnoringCase(before, "w") || EqualsIgnoringCase(before, "p");
    if (is_password) passwords.push_back({.value = std::string_view(part)});
    before = is_password ? "" : std::string_view(part);
  }
  return passwords;
}

std::string WithoutCredentials(std::string_view text, const Names& ends) {
  const bool is_route = Lower(text).starts_with("/h/");
  auto credentials = is_route ? RoutePasswordsIn(text) : AssignmentsIn(text, ends);
  std::erase_if(credentials, [&](const auto& any) { return !is_route && !IsCredential(any.name); });
  std::string rest(text);
  for (const auto& [name, value] : std::views::reverse(credentials)) {
    rest.replace(value.data() - text.data(), value.size(), kStars);
  }
  return rest;
}

std::string Digest(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), hash.data());
  return std::string(kDigestLead) + Lower(Hex(std::string(hash.begin(), hash.begin() + 16)));
}

bool IsDigest(std::string_view text) { return text.starts_with(kDigestLead); }

std::string Conceal(std::string_view text) {
  return IsDigest(text) || Redact(text) == text ? std::string(text) : Digest(text);
}

bool Conceals(std::string_view stored, std::string_view text) {
  return stored == text || stored == Digest(text);
}

}  // namespace spile
