#include "spile/source/odata/stored_link.h"

#include <algorithm>
#include <optional>

#include "spile/core/credentials.h"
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
      const std::optional<std::string> other = own ? rewrite(name, value, *own) : std::nullopt;
      fields.push_back(other ? field.substr(0, field.find('=') + 1) + *other : field);
    }
  }
  return std::string(path) + (fields.empty() ? "" : "?") + Join(fields, "&");
}

}  // namespace

std::string StoredLink(std::string_view link, std::string_view first) {
  const LinkParts parts(link);
  const LinkParts own(first);
  const bool hidden_path = parts.path == own.path && Redact(parts.path) != parts.path;
  const auto conceal = [](const auto& name, const auto& value, const auto& own_value) {
    const std::string field = name + "=" + value;
    return value == own_value && Redact(field) != field ? std::optional(Digest(value))
                                                        : std::nullopt;
  };
  return Rewritten(hidden_path ? kSamePath : parts.path, parts, own, conceal);
}

Result<std::string> RestoredLink(std::string_view stored, std::string_view first) {
  const LinkParts parts(stored);
  const LinkParts own(first);
  const auto reveal = [](const auto& /*name*/, const auto& value, const auto& own_value) {
    return value == Digest(own_value) ? std::optional(http::Encode(own_value)) : std::nullopt;
  };
  std::string link = Rewritten(parts.path == kSamePath ? own.path : parts.path, parts, own, reveal);
  for (const auto& [name, value] : http::ParseQuery(LinkParts(link).query)) {
    if (!IsDigest(value)) continue;
    return Fail(ErrorKind::kData,
                "the stored link was for another {}; reload with `spile run --full`",
                Excerpt(name));
  }
  http::Fields credentials = http::ParseQuery(own.query);
  std::erase_if(credentials, [](const auto& field) { return !IsCredential(field.first); });
  return http::WithParameters(std::move(link), credentials);
}

}  // namespace spile::odata
