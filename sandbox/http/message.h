#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sandbox/base/usage.h"

namespace sandbox {

/// One `name=value` of a query string or a form.
struct Parameter {
  std::string name;
  std::string value;
  std::string raw;  ///< Both, as they were sent.
};

struct Request {
  std::string method;
  std::string target;                 ///< Path and query, as they were sent.
  std::vector<std::string> segments;  ///< The path's non-empty parts, decoded.
  std::vector<Parameter> query;
  std::map<std::string, std::string> headers;  ///< By lower-case name.
  std::string body;

  std::string Path() const { return target.substr(0, target.find('?')); }

  /// Empty when absent.
  std::string Header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }

  std::optional<std::string> Option(std::string_view name) const {
    for (const Parameter& parameter : query) {
      if (parameter.name == name) return parameter.value;
    }
    return {};
  }
};

enum class Delivery {
  kWhole,
  kDropped,    ///< The connection closes before the status line.
  kBrokenOff,  ///< The connection closes halfway through the body.
  kTruncated,  ///< Half of the body arrives, in a flawless HTTP message.
};

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  std::vector<std::pair<std::string, std::string>> headers;

  /// Sent after `body`, neither copied nor compressed, and followed by `tail`.
  std::string_view prerendered;
  std::string tail;

  bool compressible = true;

  size_t rows = 0;    ///< For the statistics.
  std::string note;   ///< What the body asked for, for the same.
  std::string table;  ///< The table or set that it asked about, if any.
  Usage usage;        ///< Its rows, bytes and requests are filled in when it is recorded.
  Delivery delivery = Delivery::kWhole;
};

}  // namespace sandbox
