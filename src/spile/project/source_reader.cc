#include "spile/project/source_reader.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/http/url.h"
#include "spile/project/abap_reader.h"
#include "spile/project/ariba_reader.h"
#include "spile/schedule/schedule.h"
#include "spile/schedule/timetable.h"

namespace spile::project {
namespace {

constexpr int kMaxConnections = 64;
const Names kKeys = {"type",          "url",       "client",    "language",  "params",
                     "auth",          "user",      "password",  "token_url", "client_id",
                     "client_secret", "scope",     "cert_file", "key_file",  "key_password",
                     "ca_file",       "proxy",     "timezone",  "timeout",   "insecure_http",
                     "retries",       "page_size", "format",    "limits"};

std::string ReadUrl(const Node* node, Reader& reader) {
  const auto text = reader.Text(node);
  if (!text) return "";
  std::string url(Trim(*text));
  if (const auto parsed = http::ParseUrl(url); !parsed) {
    reader.RejectValue(*node, parsed.error().message);
  }
  return url;
}

Micros ReadTimeOfDay(const Node* node, Micros usual, Reader& reader) {
  const auto text = reader.Text(node);
  if (!text) return usual;
  const ParsedTime time =
      ParseTimeOfDay((Trim(*text).find(':') == 1 ? "0" : "") + std::string(Trim(*text)));
  if (time.state == ParsedTime::State::kValid) return time.micros;
  reader.RejectValue(*node, "it takes a time of day, such as 07:00");
  return usual;
}

schedule::Timetable::Window ReadWindow(Node node, Reader& reader) {
  node.key = "timetable";
  reader.Expect(node, {"days", "from", "to", "connections"});
  const auto days =
      schedule::ParseWeekdays(Join(reader.List(node.Find("days")).value_or(Names{"*"}), ","));
  if (!days) reader.RejectValue(*node.Find("days"), days.error().message);
  const auto connections = reader.Integer(reader.Require(node, "connections"), 1, kMaxConnections);
  return {days.value_or(0), ReadTimeOfDay(node.Find("from"), 0, reader),
          ReadTimeOfDay(node.Find("to"), kDay, reader), static_cast<int>(connections.value_or(1))};
}

schedule::Timetable ReadLimits(const Node& source, Reader& reader) {
  schedule::Timetable timetable{.usual = http::Settings().connections};
  const Node* limits = source.Find("limits");
  if (limits == nullptr) return timetable;
  reader.Expect(*limits, {"connections", "timetable", "timezone"});
  timetable.usual = static_cast<int>(
      reader.Integer(limits->Find("connections"), 1, kMaxConnections).value_or(timetable.usual));
  const Node* windows = limits->Find("timetable");
  if (windows == nullptr) return timetable;
  if (windows->kind != Node::Kind::kList) {
    reader.Reject(
        *windows,
        "'timetable' must be a list, as in [{from: '07:00', to: '19:00', connections: 2}]");
  }
  for (const Node& window : windows->children)
    timetable.windows.push_back(ReadWindow(window, reader));
  const Node* zone = limits->Find("timezone") ? limits->Find("timezone") : source.Find("timezone");
  if (zone == nullptr) {
    reader.Reject(*windows, "a timetable needs a 'timezone', under 'limits' or on the source");
  }
  timetable.zone = reader.Text(zone).value_or(timetable.zone);
  const Status known = schedule::CheckZone(timetable.zone);
  if (!known) reader.RejectValue(*zone, known.error().message);
  return timetable;
}

/// Lowers the limit on connections to what `timetable` allows, at every instant.
void Restrict(http::Settings& http, schedule::Timetable timetable) {
  http.connections = std::min(http.connections, timetable.Most());
  if (timetable.windows.empty()) return;
  http.connections_at = [before = std::move(http.connections_at),
                         own = std::move(timetable)](Micros now) {
    return std::min(before ? before(now) : kMaxConnections, own.At(now));
  };
}

/// The keys of other methods are left alone, so that a profile can switch to another.
void ReadLogon(const Node& source, bool always_oauth, Reader& reader, http::Settings& http) {
  const Node* auth = source.Find("auth");
  const auto method = reader.Choice(auth, {"basic", "oauth", "certificate"});
  if (always_oauth || method == "oauth") {
    http.auth = http::Auth::kOAuth;
    http.token_url = ReadUrl(reader.Require(source, "token_url"), reader);
    http.client_id = reader.Text(reader.Require(source, "client_id")).value_or("");
    http.client_secret = ReadCredential(source, "client_secret", reader);
    http.scope = reader.Text(source.Find("scope")).value_or("");
  } else if (method == "certificate") {
    http.auth = http::Auth::kCertificate;
    reader.Require(source, "cert_file");
  } else if (const Node* token_url = source.Find("token_url"); token_url && auth == nullptr) {
    reader.Reject(*token_url, "'token_url' needs `auth: oauth`");
  } else if (const Node* cert_file = source.Find("cert_file"); cert_file && auth == nullptr) {
    reader.Reject(*cert_file, "'cert_file' needs `auth: certificate`");
  } else if ((method || auth == nullptr) && (source.Find("user") || source.Find("password"))) {
    http.user = reader.Text(reader.Require(source, "user")).value_or("");
    if (!http.user.empty() || !reader.in_use()) {
      http.password = ReadCredential(source, "password", reader);
    }
  }
  http.cert_file = reader.Path(source.Find("cert_file"));
  http.key_file = reader.Path(source.Find("key_file"));
  http.key_password = reader.Hidden(source.Find("key_password"));
}

http::Fields ReadParameters(const Node& source, Reader& reader) {
  http::Fields parameters = reader.Pairs(source.Find("params"));
  for (const std::string key : {"language", "client"}) {
    const Node* node = source.Find(key);
    const auto value = reader.Text(node);
    if (!value) continue;
    if (key == "client" && (value->size() != 3 || !std::ranges::all_of(*value, IsDigit))) {
      reader.RejectValue(*node, "an SAP client has three digits, such as 100 or 001");
    }
    if (std::ranges::contains(parameters, "sap-" + key, &http::Fields::value_type::first)) {
      reader.Reject(*node, Format("'{0}' is also given as sap-{0} under 'params'", key));
    }
    parameters.emplace(parameters.begin(), "sap-" + key, *value);
  }
  return parameters;
}

odata::Settings ReadODataSource(const Node& source, bool c4c, Reader& reader) {
  reader.Expect(source, kKeys, {"params", "limits"});
  reader.Require(source, "type");
  odata::Settings settings{.http = ReadHttp(source, reader), .c4c = c4c};
  settings.page_size = static_cast<int>(
      reader.Integer(source.Find("page_size"), 1, 1'000'000).value_or(settings.page_size));
  if (reader.Choice(source.Find("format"), {"json", "atom"}) == "atom") {
    settings.format = odata::WireFormat::kAtom;
  }
  return settings;
}

}  // namespace

const Names& SourceKeys() { return kKeys; }

Secret ReadCredential(const Node& source, std::string_view key, Reader& reader) {
  const Node* node = reader.in_use() ? reader.Require(source, key) : source.Find(key);
  Secret secret = reader.Hidden(node);
  if (node != nullptr && reader.in_use() && secret.empty()) {
    reader.Reject(*node, Format("'{}' is empty", key));
  }
  return secret;
}

http::Settings ReadConnection(const Node& source, Reader& reader, bool always_oauth) {
  http::Settings http{.name = source.key};
  http.parameters = ReadParameters(source, reader);
  ReadLogon(source, always_oauth, reader, http);
  http.timeout = reader.Duration(source.Find("timeout")).value_or(http.timeout);
  if (http.timeout == 0) reader.RejectValue(*source.Find("timeout"), "it cannot be zero");
  http.retries =
      static_cast<int>(reader.Integer(source.Find("retries"), 0, 100).value_or(http.retries));
  http.connections = ReadLimits(source, reader).Most();
  return http;
}

http::Settings ReadHttp(const Node& source, Reader& reader, bool always_oauth) {
  std::string url = ReadUrl(reader.Require(source, "url"), reader);
  http::Settings http = ReadConnection(source, reader, always_oauth);
  http.url = std::move(url);
  http.ca_file = reader.Path(source.Find("ca_file"));
  http.proxy = reader.Hidden(source.Find("proxy"));
  http.insecure_http = reader.Boolean(source.Find("insecure_http")).value_or(false);
  return http;
}

std::string SystemOf(const Node& source, Reader& reader) {
  std::string address = RfcAddressOf(source, reader);
  if (!address.empty()) return address;
  return http::ParseUrl(ReadUrl(source.Find("url"), reader)).value_or(http::Url()).origin;
}

http::Settings& ConnectionOf(SourceSettings& settings) {
  return std::visit([](auto& source) -> http::Settings& { return source.http; }, settings);
}

Result<SourceSettings> ReadSource(const Node& source, const Node& sources,
                                  const std::string& folder, Pass pass) {
  Reader reader(folder, pass);
  const auto type = reader.Choice(source.Find("type"), {"odata", "c4c", "abap", "ariba"});
  SourceSettings settings = type == "abap" ? SourceSettings(ReadAbapSource(source, reader))
                            : type == "ariba"
                                ? SourceSettings(ReadAribaSource(source, reader))
                                : SourceSettings(ReadODataSource(source, type == "c4c", reader));
  const std::string timezone = reader.Text(source.Find("timezone")).value_or("");
  std::visit(
      [&](auto& any) {
        if constexpr (requires { any.timezone; }) any.timezone = timezone;
      },
      settings);
  const Status known = timezone.empty() ? Status() : schedule::CheckZone(timezone);
  if (!known) reader.RejectValue(*source.Find("timezone"), known.error().message);
  if (!reader.in_use()) return reader.Finish(std::move(settings));

  const std::string system = SystemOf(source, reader);
  for (const Node& other : sources.children) {
    // A source whose address cannot be resolved here cannot be used here either.
    Reader lenient(folder, pass);
    if (SystemOf(other, lenient) == system)
      Restrict(ConnectionOf(settings), ReadLimits(other, lenient));
  }
  return reader.Finish(std::move(settings));
}

}  // namespace spile::project
