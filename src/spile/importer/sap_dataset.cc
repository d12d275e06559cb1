#include <algorithm>

#include "spile/http/url.h"
#include "spile/importer/datasets.h"
#include "spile/importer/dotnet_time.h"
#include "spile/source/odata/literal.h"

namespace spile::importer {
namespace {

bool IsConnector(const Dataset& dataset, std::string_view connector) {
  return Lower(dataset.type).starts_with(connector) ||
         (dataset.type.empty() &&
          Lower(dataset.activity.all()["type"].text).starts_with(connector));
}

/// Cuts `text` at `?`, and returns what follows.
std::string CutQuery(std::string& text) {
  const size_t mark = std::min(text.find('?'), text.size());
  std::string query = text.substr(std::min(mark + 1, text.size()));
  text.erase(mark);
  return query;
}

/// Refuses `text` if decoding it would yield a byte that placeholders use.
bool DecodesSafely(std::string_view text, ActivityContext& context) {
  const bool safe = !Lower(text).contains("%ff") && !Lower(text).contains("%fe");
  if (!safe) context.Refuse("Its path or query is not UTF-8.");
  return safe;
}

/// Values stay encoded. A field that is one unknown has no name.
http::Fields SplitQuery(std::string_view query, ActivityContext& context) {
  http::Fields fields;
  if (query.starts_with('?')) query.remove_prefix(1);
  if (!DecodesSafely(query, context)) return fields;
  for (const std::string& field : odata::SplitOutsideQuotes(query, '&')) {
    const size_t equals = field.find('=');
    if (equals != std::string::npos) {
      const std::string_view value = Trim(std::string_view(field).substr(equals + 1));
      if (!value.empty()) fields.emplace_back(Trim(http::Decode(field.substr(0, equals))), value);
    } else if (HasUnknowns(field)) {
      fields.emplace_back("", field);
    } else if (!Trim(field).empty()) {
      context.Refuse("A part of its query is not of the form OPTION=VALUE.");
    }
  }
  return fields;
}

/// Takes `Set`, `View(P='x')/Results` and `Set/$count`. What precedes them belongs to the URL.
void ReadEntityPath(std::string_view path, std::string& url, SapRead& read,
                    ActivityContext& context) {
  if (!DecodesSafely(path, context)) return;
  Names parts = odata::SplitOutsideQuotes(path, '/');
  std::erase(parts, "");
  read.count = !parts.empty() && parts.back() == "$count";
  if (read.count) parts.pop_back();
  if (parts.empty()) return context.Refuse("Its dataset names no entity set.");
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
    context.Refuse("Its path picks a row by key; copy the entity set with a `where` instead.");
  }
  if (parts.empty()) return;
  if (url.ends_with('/')) url.pop_back();
  url += "/" + Join(parts, "/");
}

/// Moves SAP's client and language from `fields` into `source`.
void TakeClient(http::Fields& fields, Yaml& source, ActivityContext& context) {
  std::erase_if(fields, [&](const auto& field) {
    const std::string name = Lower(field.first);
    if (name != "sap-client" && name != "sap-language") return false;
    source.Set(name.substr(4), context.Write(name, field.second));
    return true;
  });
}

http::Fields ReadHeaders(Service& service, ActivityContext& context) {
  http::Fields fields;
  for (const Value& header : service.options.Take("authHeaders").items()) {
    const std::string name = Lower(header.key);
    const std::string& value = header.children ? header["value"].text : header.text;
    if (name == "sap-client" || name == "sap-language") {
      const bool plain = value.size() <= 3 && !value.empty() && !value.contains('*');
      fields.emplace_back(name, plain ? value : context.VariableFor(service, name.substr(4)));
    } else if (name == "prefer" || name == "accept") {
      context.Note("The header {} is not needed: spile sends its own.", header.key);
    } else {
      context.Refuse("It sends the header {}, which spile cannot.", Abbreviate(header.key));
    }
  }
  return fields;
}

void ReadODataLogon(Service& service, const std::string& url, Yaml& source,
                    ActivityContext& context) {
  Options& options = service.options;
  const std::string method = options.Text("authenticationType");
  const std::string user = options.Text("userName");
  const Value& password = options.Take("password");
  const bool has_password = !options.Take("encryptedCredential").IsBlank() || !password.IsBlank();
  const bool named = !method.empty() || !options.all()["userName"].IsBlank();
  if (Lower(method) == "anonymous" || (!service.type.empty() && !named && !has_password)) return;
  if (!method.empty() && Lower(method) != "basic") {
    return context.Refuse(
        "It logs on by {}; spile offers a password, OAuth client credentials "
        "and certificates.",
        Abbreviate(context.unknowns().Show(method)));
  }
  context.SetNeeded(source, "user", user, service);
  const std::string host = url.substr(0, url.find('/', std::size("https://")));
  context.SetSecret(source, "password", "password", service, user + "@" + host);
  context.OfferInsecureHttp(source, url);
}

void ReadOData(Dataset& dataset, SapRead& read, ActivityContext& context) {
  Service& service = dataset.service;
  std::string url = service.options.Text("url");
  if (url.empty()) url = context.VariableFor(service, "url");
  const size_t host = url.contains("://") ? url.find("://") + 3 : 0;
  if (const size_t at = url.rfind('@', url.find('?')); at != std::string::npos && at >= host) {
    url.erase(host, at + 1 - host);
    context.Note("The logon within its URL is left out; give `user` and `password` instead.");
  }
  http::Fields constant = SplitQuery(CutQuery(url), context);
  std::string path = dataset.options.Text("path");
  read.options = SplitQuery(CutQuery(path), context);
  if (dataset.activity.Take("query").children) context.Refuse("Its query is not text.");
  read.options.append_range(SplitQuery(dataset.activity.Text("query"), context));
  ReadEntityPath(path, url, read, context);

  Yaml& source = read.source.settings;
  source.Set("type", IsConnector(dataset, "sapcloudforcustomer") ? "c4c" : "odata");
  source.Set("url", context.Write("URL", url));
  constant.append_range(ReadHeaders(service, context));
  TakeClient(constant, source, context);
  TakeClient(read.options, source, context);
  Yaml params = Yaml::Map();
  for (const auto& [name, value] : constant) {
    if (name.empty() || name.starts_with('$') || HasUnknowns(name)) {
      read.options.emplace_back(name, value);
    } else {
      params.Set(name, context.Write("URL", SoundsSecret(name) ? context.VariableFor(service, name)
                                                               : http::Decode(value)));
    }
  }
  if (!params.empty()) source.Set("params", std::move(params.Inline()));
  ReadODataLogon(service, url, source, context);

  std::erase_if(read.options, [&](const auto& option) {
    if (Lower(option.first) != "$filter") return false;
    if (!read.filter.empty()) context.Refuse("Its query has $filter twice.");
    read.filter = option.second;
    return true;
  });
  for (auto& [name, value] : read.options) {
    const bool ordinary = name.starts_with('$') || name.starts_with('!');
    if (!ordinary && SoundsSecret(name)) value = context.VariableFor(service, name);
  }
  if (const std::string timeout = dataset.activity.Text("httpRequestTimeout"); !timeout.empty()) {
    read.source.timeout = ParseTimeSpan(timeout).value_or(0);
    if (read.source.timeout == 0)
      context.Note("httpRequestTimeout is left out: it is not of the form hh:mm:ss.");
  }
}

void ReadRfcRoute(Service& service, Yaml& source, ActivityContext& context) {
  Options& options = service.options;
  const bool balanced = !options.Text("messageServer").empty();
  std::string host = options.Text(balanced ? "messageServer" : "server");
  if (const size_t last = host.rfind("/H/"); last != std::string::npos) {
    const std::string router = host.substr(0, last);
    host.erase(0, last + 3);
    // A route may hold the router's password.
    const bool secret = Lower(router).contains("/w/") || Lower(router).contains("/p/");
    if (last > 0) context.SetNeeded(source, "saprouter", secret ? "" : router, service);
    if (host.contains('/')) host.clear();
  }
  context.SetNeeded(source, balanced ? "mshost" : "ashost", host, service);
  const auto optional = [&](Yaml& map, const std::string& key, std::string_view option) {
    const std::string text = options.Text(option);
    if (!text.empty()) map.Set(key, context.Write(option, text));
  };
  if (balanced) {
    optional(source, "msserv", "messageServerService");
    context.SetNeeded(source, "sysid", options.Text("systemId"), service);
    optional(source, "group", "logonGroup");
  } else {
    const std::string number = options.Text("systemNumber");
    context.SetNeeded(source, "sysnr", number.size() == 1 ? "0" + number : number, service);
  }
  const std::string client = options.Text("clientId");
  const bool unpadded = !client.empty() && client.size() < 3;
  context.SetNeeded(source, "client", std::string(unpadded ? 3 - client.size() : 0, '0') + client,
                    service);
  optional(source, "language", "language");

  // An unknown mode counts as SNC, so that the logon is never unencrypted by mistake.
  const std::string mode = Lower(options.Text("sncMode"));
  const bool snc = !Contains(Names{"", "0", "false", "off"}, mode);
  if (snc) {
    Yaml& settings = source.Set("snc", Yaml::Map());
    context.SetNeeded(settings, "partner", options.Text("sncPartnerName"), service);
    optional(settings, "name", "sncMyName");
    optional(settings, "qop", "sncQop");
    const std::string library = options.Text("sncLibraryPath");
    if (!library.empty()) {
      settings.Set("library",
                   context.Write("SNC library", library.starts_with('/')
                                                    ? library
                                                    : context.VariableFor(service, "SNC library")));
    }
  }
  const std::string user = options.Text("userName");
  options.Take("encryptedCredential");
  if (snc && options.Take("userName").IsBlank()) return;
  context.SetNeeded(source, "user", user, service);
  context.SetSecret(source, "password", "password", service,
                    Format("{}@{}/{}", user, host, client));
}

void ReadSapTable(Dataset& dataset, SapRead& read, ActivityContext& context) {
  Yaml& source = read.source.settings;
  source.Set("type", "abap");
  source.Set("reader", "read_table").Remark("needs nothing installed in SAP; `addon` is faster");
  source.Set("via", "rfc").Remark("needs SAP's NW RFC SDK; or `http`, with a `url`");
  ReadRfcRoute(dataset.service, source, context);
  context.SetIfGiven(source, "function", dataset.activity.Text("customRfcReadTableFunctionModule"));

  read.abap = true;
  read.object = dataset.options.Text("tableName");
  if (read.object.empty()) context.Refuse("Its dataset names no table.");
  for (const char* key : {"rfcTableOptions", "rfcTableFields", "rowCount", "rowSkips"}) {
    if (!dataset.activity.Take(key).items().empty()) context.Refuse("Its {} is not text.", key);
  }
  read.filter = dataset.activity.Text("rfcTableOptions");
  for (const std::string& field : Split(dataset.activity.Text("rfcTableFields"), ',')) {
    if (!Trim(field).empty() && Trim(field) != "*") {
      AddMissing(read.columns, Names{std::string(Trim(field))});
    }
  }
  for (const auto& [key, option] : {std::pair{"rowCount", "$top"}, {"rowSkips", "$skip"}}) {
    const std::string rows = dataset.activity.Text(key);
    if (!rows.empty() && rows != "0") read.options.emplace_back(option, rows);
  }
  const Value& partitions = dataset.activity.all()["partitionSettings"];
  if (partitions["partitionLowerBound"].IsBlank()) return;
  if (const Unknown* moving = context.unknowns().Varying(partitions["partitionLowerBound"].text)) {
    context.Refuse("Its partitions may serve as a filter, and their lower bound depends on {}.",
                   moving->Explain());
  }
  context.Note(
      "Rows outside the partitions' bounds are copied too; add a `where` to leave them out.");
}

}  // namespace

std::string WhyNotSap(const Dataset& dataset) {
  for (const char* connector : {"sapecc", "odata", "sapcloudforcustomer", "saptable"}) {
    if (IsConnector(dataset, connector)) return "";
  }
  if (dataset.type.empty() && dataset.dangling) return dataset.dangling->message;
  if (IsConnector(dataset, "saphana")) {
    return "It reads SAP HANA by SQL, which spile does not. An `abap` source can read the tables "
           "of an ABAP system.";
  }
  if (IsConnector(dataset, "sapopenhub") || IsConnector(dataset, "sapbw")) {
    return "It reads SAP BW by Open Hub or MDX, which spile does not. An `abap` source can read "
           "the table of an Open Hub destination.";
  }
  return Format(
      "It reads {}{}, which is not one of the SAP connectors that spile replaces.",
      Abbreviate(dataset.type.empty() ? dataset.activity.all()["type"].text : dataset.type),
      dataset.service.type.empty() ? "" : " on " + Abbreviate(dataset.service.type));
}

SapRead ReadSapDataset(Dataset& dataset, ActivityContext& context) {
  if (dataset.dangling) context.Refuse("{}", dataset.dangling->message);
  SapRead read{.source = {.name = dataset.service.name}};
  if (IsConnector(dataset, "saptable")) {
    ReadSapTable(dataset, read, context);
  } else {
    ReadOData(dataset, read, context);
  }
  const auto connections = ParseInteger(dataset.activity.Text("maxConcurrentConnections"));
  read.source.connections = std::clamp<int64_t>(connections.value_or(0), 0, 64);
  context.ReportUnused(dataset.service.options);
  return read;
}

}  // namespace spile::importer
