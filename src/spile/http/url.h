#pragma once

#include <string>
#include <string_view>

#include "spile/core/error.h"
#include "spile/http/settings.h"

namespace spile::http {

struct Url {
  std::string origin;  ///< `https://host[:port]` in lower case, without a default port.
  std::string host;
  std::string path;   ///< Starts with `/`. Encoded, as is the query.
  std::string query;  ///< Without `?`.
  int port = 0;

  /// Whether the host is this machine: `localhost`, 127.0.0.0/8 or `[::1]`.
  bool IsLoopback() const;
};

/// Parses an `http` or `https` URL. One that holds a user or password is refused, and not echoed.
Result<Url> ParseUrl(std::string_view text);

/// Percent-encodes a query value or path segment. A space is `%20`, never `+`.
std::string Encode(std::string_view text);

/// Undoes percent-encoding. `+` stays.
std::string Decode(std::string_view text);

/// The decoded fields of a query string.
Fields ParseQuery(std::string_view query);

/// Adds to a path-and-query those of `parameters` that it lacks, in any letter case.
std::string WithParameters(std::string target, const Fields& parameters);

/// Resolves `link` against the path-and-query `base`, and returns a path-and-query. Whatever host
/// the link names is dropped, since back ends name themselves behind a proxy. Escapes stay as they
/// are; only bytes that no URL may hold are encoded, and `#`, which here is part of a key.
std::string ResolveLink(std::string_view base, std::string_view link);

/// The `sap-language` that requests carry, from the parameters or the URL; empty if none.
std::string LanguageOf(const Settings& settings);

}  // namespace spile::http
