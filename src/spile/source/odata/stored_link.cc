#include "spile/source/odata/stored_link.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <ranges>

#include "spile/core/credentials.h"
#include "spile/core/remedy.h"
#include "spile/core/secret.h"
#include "spile/http/url.h"

namespace spile::odata {
namespace {

/// Stands for the path of the first request.
constexpr std::string_view kSamePath = "/";

struct LinkParts {
  explicit LinkParts(std::string_view link)
      : path(link.substr(0, link.find('?'))),
        query(link.substr(std::min(path.size() + 1, link.size()))) {}

  /// The decoded value of the field `name`.
  std::optional<std::string> Find(std::string_view name) const {
    for (const auto& [own_name, value] : http::ParseQuery(query)) {
      if (EqualsIgnoringCase(own_name, name)) return value;
    }
    return std::nullopt;
  }

  std::string_view path;
  std::string_view query;
};

/// The parts of a field's value that are concealed one by one. Of a filter they are its constants,
/// since the tests that a service is trusted with change over time.
Names ConcealedParts(std::string_view name, const std::string& value) {
  if (name != "$filter") return {value};
  Names constants;
  const Names pieces = Split(value, '\'');
  for (size_t i = 1; i < pieces.size(); i += 2) constants.append_range(Split(pieces[i], '%'));
  // The longest first, since it may hold another.
  std::ranges::sort(constants, std::greater(), &std::string::size);
  return constants;
}

/// Keeps the escapes of `link`, but for the fields that it shares with `first`: of those, it drops
/// the credentials, and asks `rewrite` for another value.
template <typename Rewrite>
std::string Rewritten(std::string_view path, const LinkParts& link, const LinkParts& first,
                      const Rewrite& rewrite) {
  Names fields;
  for (const std::string& field : Split(link.query, '&')) {
    for (const auto& [name, value] : http::ParseQuery(ReplaceAll(field, "+", " "))) {
      const auto own = first.Find(name);
      if (own && IsCredential(name)) continue;
      const std::string other = own ? rewrite(value, ConcealedParts(name, *own)) : value;
      fields.push_back(other == value ? field
                                      : field.substr(0, field.find('=') + 1) + http::Encode(other));
    }
  }
  return std::string(path) + (fields.empty() ? "" : "?") + Join(fields, "&");
}

}  // namespace

std::string StoredLink(std::string_view link, std::string_view first) {
  const LinkParts parts(link);
  const LinkParts own(first);
  const bool hidden_path = parts.path == own.path && Redact(parts.path) != parts.path;
  const auto conceal = [](std::string value, const Names& own_parts) {
    for (const std::string& part : own_parts) {
      if (Redact(part) != part) value = ReplaceAll(value, part, Digest(part));
    }
    return value;
  };
  return Rewritten(hidden_path ? kSamePath : parts.path, parts, own, conceal);
}

Result<std::string> RestoredLink(std::string_view stored, std::string_view first) {
  const LinkParts parts(stored);
  const LinkParts own(first);
  const auto reveal = [](std::string value, const Names& own_parts) {
    for (const std::string& part : std::views::reverse(own_parts)) {
      value = ReplaceAll(value, Digest(part), part);
    }
    return value;
  };
  std::string link = Rewritten(parts.path == kSamePath ? own.path : parts.path, parts, own, reveal);
  for (const auto& [name, value] : http::ParseQuery(LinkParts(link).query)) {
    if (!value.contains(kDigestLead) || own.Find(name).value_or("").contains(kDigestLead)) continue;
    return Fail(ErrorKind::kData, Remedy::kReload, "the stored link was for another {}; reload",
                Abbreviate(name));
  }
  http::Fields credentials = http::ParseQuery(own.query);
  std::erase_if(credentials, [](const auto& field) { return !IsCredential(field.first); });
  return http::WithParameters(std::move(link), credentials);
}

}  // namespace spile::odata
