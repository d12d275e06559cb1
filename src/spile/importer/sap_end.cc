#include "spile/importer/sap_end.h"

#include <algorithm>

#include "spile/http/url.h"
#include "spile/importer/dotnet_time.h"
#include "spile/source/odata/literal.h"

namespace spile::importer {
namespace {

bool IsConnector(const End& end, std::string_view connector) {
  return Lower(end.type).starts_with(connector) ||
         (end.type.empty() && Lower(end.activity.all()["type"].text).starts_with(connector));
}

/// Cuts `text` at `?`, and returns what follows.
std::string CutQuery(std::string& text) {
  const size_t mark = std::min(text.find('?'), text.size());
  std::string query = text.substr(std::min(mark + 1, text.size()));
  text.erase(mark);
  return query;
}

/// Whether decoding `text` makes no byte that marks an unknown.
bool DecodesSafely(std::string_view text, Work& work) {
  const bool safe = !Lower(text).contains("%ff") && !Lower(text).contains("%fe");
  if (!safe) work.Refuse("Its path or query is not UTF-8.");
  return safe;
}

/// Values stay encoded. A field that is one unknown has no name.
http::Fields SplitQuery(std::string_view query, Work& work) {
  http::Fields fields;
  if (query.starts_with('?')) query.remove_prefix(1);
  if (!DecodesSafely(query, work)) return fields;
  for (const std::string& field : odata::SplitOutsideQuotes(query, '&')) {
    const size_t equals = field.find('=');
    if (equals != std::string::npos) {
      const std::string_view value = Trim(std::string_view(field).substr(equals + 1));
      if (!value.empty()) fields.emplace_back(Trim(http::Decode(field.substr(0, equals))), value);
    } else if (HasUnknowns(field)) {
      fields.emplace_back("", field);
    } else if (!Trim(field).empty()) {
      work.Refuse("A part of its query is not of the form OPTION=VALUE.");
    }
  }
  return fields;
}

/// Takes `Set`, `View(P='x')/Results` and `Set/$count`. What precedes them belongs to the URL.
void ReadEntityPath(std::string_view path, std::string& url, SapRead& read, Work& work) {
  if (!DecodesSafely(path, work)) return;
  Names parts = odata::SplitOutsideQuotes(path, '/');
  std::erase(parts, "");
  read.count = !parts.empty() && parts.back() == "$count";
  if (read.count) parts.pop_back();
  if (parts.empty()) return work.Refuse("Its dataset names no entity set.");
  const bool view = parts.size() > 1 && parts[parts.size() - 2].contains('=') &&
                    parts[parts.size() - 2].ends_with(')') &&
                    (parts.back() == "Results" || parts.back() == "Set");
  if (view) parts.pop_back();
  for (const auto& [name, value] : odata::ParseKeyPredicate(view ? parts.back() : "")) {
    if (value) read.parameters.emplace_back(name, http::Decode(*value));
  }
  read.object = parts.back().substr(0, view ? parts.back().find('(') : std::string::npos);
  parts.pop_back();
  if ((Join(parts, "/") + read.object).contains('(')) {
    work.Refuse("Its path picks a row by key; copy the entity set with a `where` instead.");
  }
  if (parts.empty()) return;
  if (url.ends_with('/')) url.pop_back();
  url += "/" + Join(parts, "/");
}

/// Moves SAP's client and language from `fields` into `source`.
void TakeClient(http::Fields& fields, Yaml& source, Work& work) {
  std::erase_if(fields, [&](const auto& field) {
    const std::string name = Lower(field.first);
    if (name != "sap-client" && name != "sap-language") return false;
    source.Set(name.substr(4), work.Write(name, field.second));
    return true;
  });
}

http::Fields ReadHeaders(Service& service, Work& work) {
  http::Fields fields;
  for (const Value& header : service.options.Take("authHeaders").items()) {
    const std::string name = Lower(header.key);
    const std::string& value = header.children ? header["value"].text : header.text;
    if (name == "sap-client" || name == "sap-language") {
      const bool plain = value.size() <= 3 && !value.empty() && !value.contains('*');
      fields.emplace_back(name, plain ? value : work.Lacking(service, name.substr(4)));
    } else if (name == "prefer" || name == "accept") {
      work.Note(Format("The header {} is not needed: spile sends its own.", header.key));
    } else {
      work.Refuse(Format("It sends the header {}, which spile cannot.", Abbreviate(header.key)));
    }
  }
  return fields;
}

void ReadODataLogon(Service& service, const std::string& url, Yaml& source, Work& work) {
  Options& options = service.options;
  const std::string method = options.Text("authenticationType");
  const std::string user = options.Text("userName");
  const Value& password = options.Take("password");
  const bool has_password = !options.Take("encryptedCredential").IsBlank() || !password.IsBlank();
  const bool named = !method.empty() || !options.all()["userName"].IsBlank();
  if (Lower(method) == "anonymous" || (!service.type.empty() && !named && !has_password)) return;
  if (!method.empty() && Lower(method) != "basic") {
    return work.Refuse(
        Format("It logs on by {}; spile offers a password, OAuth client credentials "
               "and certificates.",
               Abbreviate(work.unknowns().Show(method))));
  }
  work.SetNeeded(source, "user", user, service);
  const std::string host = url.substr(0, url.find('/', std::size("https://")));
  work.SetSecret(source, "password", password, service, user + "@" + host);
  work.OfferInsecureHttp(source, url);
}

void ReadOData(End& end, SapRead& read, Work& work) {
  Service& service = end.service;
  std::string url = service.options.Text("url");
  if (url.empty()) url = work.Lacking(service, "url");
  const size_t host = url.contains("://") ? url.find("://") + 3 : 0;
  if (const size_t at = url.rfind('@', url.find('?')); at != std::string::npos && at >= host) {
    url.erase(host, at + 1 - host);
    work.Note("The logon within its URL is left out; give `user` and `password` instead.");
  }
  http::Fields constant = SplitQuery(CutQuery(url), work);
  std::string path = end.dataset.Text("path");
  read.options = SplitQuery(CutQuery(path), work);
  if (end.activity.Take("query").children) work.Refuse("Its query is not text.");
  read.options.append_range(SplitQuery(end.activity.Text("query"), work));
  ReadEntityPath(path, url, read, work);

  Yaml& source = read.source.settings;
  source.Set("type", IsConnector(end, "sapcloudforcustomer") ? "c4c" : "odata");
  source.Set("url", work.Write("URL", url));
  constant.append_range(ReadHeaders(service, work));
  TakeClient(constant, source, work);
  TakeClient(read.options, source, work);
  Yaml params = Yaml::Map();
  for (const auto& [name, value] : constant) {
    if (name.empty() || name.starts_with('$') || HasUnknowns(name)) {
      read.options.emplace_back(name, value);
    } else {
      params.Set(name, work.Write("URL", SoundsSecret(name) ? work.Lacking(service, name)
                                                            : http::Decode(value)));
    }
  }
  if (!params.empty()) source.Set("params", std::move(params.Inline()));
  ReadODataLogon(service, url, source, work);

  std::erase_if(read.options, [&](const auto& option) {
    if (Lower(option.first) != "$filter") return false;
    if (!read.filter.empty()) work.Refuse("Its query has $filter twice.");
    read.filter = option.second;
    return true;
  });
  for (auto& [name, value] : read.options) {
    const bool ordinary = name.starts_with('$') || name.starts_with('!');
    if (!ordinary && SoundsSecret(name)) value = work.Lacking(service, name);
  }
  if (const std::string timeout = end.activity.Text("httpRequestTimeout"); !timeout.empty()) {
    read.source.timeout = ParseTimeSpan(timeout).value_or(0);
    if (read.source.timeout == 0) work.Note("httpRequestTimeout is left out: it is no hh:mm:ss.");
  }
}

void ReadRfcRoute(Service& service, Yaml& source, Work& work) {
  Options& options = service.options;
  const bool balanced = !options.Text("messageServer").empty();
  std::string host = options.Text(balanced ? "messageServer" : "server");
  if (const size_t last = host.rfind("/H/"); last != std::string::npos) {
    const std::string router = host.substr(0, last);
    host.erase(0, last + 3);
    // A route may hold the router's password.
    const bool secret = Lower(router).contains("/w/") || Lower(router).contains("/p/");
    if (last > 0) work.SetNeeded(source, "saprouter", secret ? "" : router, service);
    if (host.contains('/')) host.clear();
  }
  work.SetNeeded(source, balanced ? "mshost" : "ashost", host, service);
  const auto optional = [&](Yaml& map, const std::string& key, std::string_view option) {
    const std::string text = options.Text(option);
    if (!text.empty()) map.Set(key, work.Write(option, text));
  };
  if (balanced) {
    optional(source, "msserv", "messageServerService");
    work.SetNeeded(source, "sysid", options.Text("systemId"), service);
    optional(source, "group", "logonGroup");
  } else {
    const std::string number = options.Text("systemNumber");
    work.SetNeeded(source, "sysnr", number.size() == 1 ? "0" + number : number, service);
  }
  const std::string client = options.Text("clientId");
  const bool unpadded = !client.empty() && client.size() < 3;
  work.SetNeeded(source, "client", std::string(unpadded ? 3 - client.size() : 0, '0') + client,
                 service);
  optional(source, "language", "language");

  // A mode that cannot be told must not become an unencrypted logon.
  const std::string mode = Lower(options.Text("sncMode"));
  const bool snc = !Contains(Names{"", "0", "false", "off"}, mode);
  if (snc) {
    Yaml& settings = source.Set("snc", Yaml::Map());
    work.SetNeeded(settings, "partner", options.Text("sncPartnerName"), service);
    optional(settings, "name", "sncMyName");
    optional(settings, "qop", "sncQop");
    const std::string library = options.Text("sncLibraryPath");
    if (!library.empty()) {
      settings.Set(
          "library",
          work.Write("SNC library",
                     library.starts_with('/') ? library : work.Lacking(service, "SNC library")));
    }
  }
  const std::string user = options.Text("userName");
  options.Take("encryptedCredential");
  if (snc && options.Take("userName").IsBlank()) return;
  work.SetNeeded(source, "user", user, service);
  work.SetSecret(source, "password", options.Take("password"), service,
                 Format("{}@{}/{}", user, host, client));
}

void ReadSapTable(End& end, SapRead& read, Work& work) {
  Yaml& source = read.source.settings;
  source.Set("type", "abap");
  source.Set("reader", "read_table").Remark("needs nothing installed in SAP; `addon` is faster");
  source.Set("via", "rfc").Remark("needs SAP's NW RFC SDK; or `http`, with a `url`");
  ReadRfcRoute(end.service, source, work);
  const std::string function = end.activity.Text("customRfcReadTableFunctionModule");
  if (!function.empty()) source.Set("function", work.Write("function", function));

  read.abap = true;
  read.object = end.dataset.Text("tableName");
  if (read.object.empty()) work.Refuse("Its dataset names no table.");
  for (const char* key : {"rfcTableOptions", "rfcTableFields", "rowCount", "rowSkips"}) {
    if (!end.activity.Take(key).items().empty()) work.Refuse(Format("Its {} is not text.", key));
  }
  read.filter = end.activity.Text("rfcTableOptions");
  for (const std::string& field : Split(end.activity.Text("rfcTableFields"), ',')) {
    if (!Trim(field).empty() && Trim(field) != "*") {
      AddMissing(read.columns, Names{std::string(Trim(field))});
    }
  }
  for (const auto& [key, option] : {std::pair{"rowCount", "$top"}, {"rowSkips", "$skip"}}) {
    const std::string rows = end.activity.Text(key);
    if (!rows.empty() && rows != "0") read.options.emplace_back(option, rows);
  }
  const Value& partitions = end.activity.all()["partitionSettings"];
  if (partitions["partitionLowerBound"].IsBlank()) return;
  if (const Unknown* moving = work.unknowns().Varying(partitions["partitionLowerBound"].text)) {
    work.Refuse(Format("Its partitions may serve as a filter, and their lower bound depends on {}.",
                       moving->Explain()));
  }
  work.Note("Rows outside the partitions' bounds are copied too; add a `where` to leave them out.");
}

}  // namespace

std::string WhyNotSap(const End& end) {
  for (const char* connector : {"sapecc", "odata", "sapcloudforcustomer", "saptable"}) {
    if (IsConnector(end, connector)) return "";
  }
  if (end.type.empty() && end.dangling) return end.dangling->message;
  if (IsConnector(end, "saphana")) {
    return "It reads SAP HANA by SQL, which spile does not. An `abap` source can read the tables "
           "of an ABAP system.";
  }
  if (IsConnector(end, "sapopenhub") || IsConnector(end, "sapbw")) {
    return "It reads SAP BW by Open Hub or MDX, which spile does not. An `abap` source can read "
           "the table of an Open Hub destination.";
  }
  return Format("It reads {}{}, which is not one of the SAP connectors that spile replaces.",
                Abbreviate(end.type.empty() ? end.activity.all()["type"].text : end.type),
                end.service.type.empty() ? "" : " on " + Abbreviate(end.service.type));
}

SapRead ReadSapEnd(End& end, Work& work) {
  if (end.dangling) work.Refuse(end.dangling->message);
  SapRead read{.source = {.name = end.service.name}};
  if (IsConnector(end, "saptable")) {
    ReadSapTable(end, read, work);
  } else {
    ReadOData(end, read, work);
  }
  const auto connections = ParseInteger(end.activity.Text("maxConcurrentConnections"));
  read.source.connections = std::clamp<int64_t>(connections.value_or(0), 0, 64);
  work.ReportRest(end.service.options);
  return read;
}

}  // namespace spile::importer
