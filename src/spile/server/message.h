#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "spile/app/json.h"
#include "spile/core/error.h"

namespace spile::server {

using app::Json;
using app::JsonArray;

inline constexpr size_t kMaxBodyBytes = size_t{1} << 20;

struct Request {
  std::string method;
  std::string path;  ///< Decoded.
  std::map<std::string, std::string> query;
  std::string host;
  std::optional<std::string> origin;
  std::string authorization;
  std::string body;
  std::function<bool()> abandoned;  ///< Whether the client has left.
};

struct Response {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  bool immutable = false;  ///< May be cached for ever. Nothing else is cached at all.
};

Response Failure(int status, const std::string& kind, const std::string& message,
                 Remedy remedy = Remedy::kNone);

/// `kRefused` stands for a refusal by this server.
Response Failure(const Error& error);

}  // namespace spile::server
