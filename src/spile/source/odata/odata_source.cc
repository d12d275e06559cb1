#include "spile/source/odata/odata_source.h"

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <vector>

#include "spile/core/context.h"
#include "spile/core/text.h"
#include "spile/http/client.h"
#include "spile/http/url.h"
#include "spile/source/errors.h"
#include "spile/source/kit/json.h"
#include "spile/source/odata/odata_object.h"
#include "spile/source/odata/reply.h"

namespace spile::odata {
namespace {

struct CatalogEntry {
  std::string name;  ///< What `service` takes to reach it.
  std::string label;
  std::string path;  ///< Encoded, ending in `/`.
  std::string kind;
};

/// The folder that a service's URL names, on our own host.
std::string FolderOf(const std::string& root, const std::string& url) {
  std::string path = http::ResolveLink("/", url);
  path = path.substr(0, path.find('?'));
  if (!path.starts_with(root + "/")) path = root + path;
  return path.ends_with('/') ? path : path + "/";
}

Status ReadList(http::Client& client, std::string target,
                const std::function<void(const Json&)>& visit, const Context& context) {
  constexpr size_t kMaxPages = 1000;
  std::set<std::string> seen;
  while (seen.size() < kMaxPages && seen.insert(target).second) {
    SPILE_ASSIGN(
        const http::Response response,
        client.Send({.target = target, .headers = {{"Accept", "application/json"}}}, context));
    const Json page = ParseJson(response.body);
    const bool v2 = page.contains("d");
    const Json& rows = v2 ? MemberOf(page["d"], "results") : MemberOf(page, "value");
    if (!rows.is_array()) return Fail(ErrorKind::kMalformed, "the reply is no list of services");
    for (const Json& row : rows) visit(row);
    const std::string next = v2 ? TextAt(page["d"], "__next") : TextAt(page, "@odata.nextLink");
    if (next.empty()) return {};
    target = http::ResolveLink(target, next);
  }
  return Fail(ErrorKind::kMalformed, "the catalog's pages do not end");
}

bool IsFatal(const Status& status) {
  return !status && !MayBeUnknown(status.error()) && status.error().kind != ErrorKind::kMalformed;
}

/// The path of a system's catalog of v2 services, below `root`.
std::string CatalogPath(const std::string& root, bool c4c) {
  return root + (c4c ? "/sap/c4c/odata/v1/odataservicecatalog/ODataServiceCollection"
                     : "/sap/opu/odata/IWFND/CATALOGSERVICE;v=2/ServiceCollection");
}

/// Where a service of this name lies unless a catalog says otherwise.
std::string UsualPath(const std::string& root, std::string_view name, bool c4c) {
  // `;v=2` and `;o=SYS` are path parameters, and stay as they are.
  const std::string segment = ReplaceAll(ReplaceAll(http::Encode(name), "%3B", ";"), "%3D", "=");
  return root + (c4c ? "/sap/c4c/odata/v1/" : "/sap/opu/odata/sap/") + segment + "/";
}

/// The services of the system at the path `root`. Fails only if no catalog can be read.
Result<std::vector<CatalogEntry>> ReadCatalogs(http::Client& client, const std::string& root,
                                               bool c4c, const Context& context) {
  std::vector<CatalogEntry> entries;
  const auto add = [&](std::string name, const Json& service, std::string kind) {
    const std::string url = TextAt(service, "ServiceUrl");
    const std::string path = url.empty() ? UsualPath(root, name, c4c) : FolderOf(root, url);
    if (std::ranges::contains(entries, path, &CatalogEntry::path)) return;
    if (name.empty() || std::ranges::contains(entries, name, &CatalogEntry::name)) name = path;
    entries.push_back({std::move(name), TextAt(service, "Description"), path, std::move(kind)});
  };
  const auto add_v2 = [&](const Json& service) {
    const Names segments = Split(FolderOf(root, TextAt(service, "ServiceUrl")), '/');
    const std::string name = http::Decode(segments[segments.size() - 2]);
    add(name.empty() ? TextAt(service, "Name") : name, service, "service (v2)");
  };
  const auto add_v4 = [&](const Json& group) {
    for (const Json& service : MemberOf(MemberOf(group, "DefaultSystem"), "Services")) {
      const std::string id = TextAt(service, "ServiceId");
      add(id.starts_with('/') ? "" : id, service, "service (v4)");
    }
  };
  const Status v2 = ReadList(client, CatalogPath(root, c4c) + "?$format=json", add_v2, context);
  if (IsFatal(v2)) return std::unexpected(v2.error());
  const Status v4 = c4c ? v2
                        : ReadList(client,
                                   root +
                                       "/sap/opu/odata4/iwfnd/config/default/iwfnd/catalog/0002/"
                                       "ServiceGroups?$expand=DefaultSystem($expand=Services)",
                                   add_v4, context);
  if (IsFatal(v4)) return std::unexpected(v4.error());
  if (!v2 && !v4) return WithContext("the service catalog cannot be read", v2.error());
  std::ranges::sort(entries, {}, &CatalogEntry::name);
  return entries;
}

constexpr int64_t kMaxMetadataBytes = int64_t{64} << 20;

std::string AsFolder(std::string path) {
  if (path.ends_with("$metadata")) path.erase(path.rfind('/'));
  return path.ends_with('/') ? path : path + "/";
}

class ODataSource final : public Source {
 public:
  ODataSource(Settings settings, const http::Url& url, std::shared_ptr<http::Client> client)
      : settings_(std::move(settings)), origin_(url.origin), client_(std::move(client)) {
    const std::string folder = AsFolder(url.path);
    if (folder != "/") own_path_ = folder;
    root_ = folder.substr(0, std::min(folder.find("/sap/"), folder.size() - 1));
  }

  std::string Identity() const override {
    const auto client = ClientOf(settings_);
    return origin_ + own_path_ + (client ? " client " + *client : "");
  }

  std::string SystemId() const override {
    const std::string system = client_->SystemId();
    // What follows the host still tells one service or client from another.
    return system.empty() ? "" : system + Identity().substr(origin_.size());
  }

  int Connections() const override { return settings_.http.connections; }
  std::string Timezone() const override { return settings_.timezone; }
  std::string Language() const override { return http::LanguageOf(settings_.http); }
  std::optional<Micros> Clock() const override { return client_->ServerTime(); }

  Status Check(const CheckSink& passed, const Context& context) override {
    SPILE_TRY(client_->CheckRoute(passed, context));
    const bool one_service = !own_path_.empty() || settings_.c4c;
    const std::string step = one_service ? "service" : "catalog";
    const auto found = one_service ? DescribeOwnService(context) : DescribeCatalog(context);
    if (!found && found.error().kind == ErrorKind::kLogonRejected) {
      return WithContext("logon", found.error());
    }
    if (!found) return WithContext(step, found.error());
    passed("logon", "accepted");
    if (!settings_.c4c && !ClientOf(settings_)) passed("client", Format("there is {}", kNoClient));
    passed(step, *found);
    return {};
  }

  Result<std::vector<Listing>> List(std::string_view pattern, const Context& context) override {
    const auto [service, rest] = SplitName(pattern);
    if (!service.empty() || !own_path_.empty() || settings_.c4c) {
      return ListService(service, rest, context);
    }
    SPILE_ASSIGN(const auto entries, ReadCatalogs(*client_, root_, settings_.c4c, context));
    std::vector<Listing> listings;
    for (const CatalogEntry& entry : entries) {
      if (EqualsIgnoringCase(entry.name, pattern)) return ListService(entry.name, "", context);
      if (MatchesSearch(pattern, entry.name) || MatchesSearch(pattern, entry.label)) {
        listings.push_back({entry.name, entry.kind, entry.label});
      }
    }
    return listings;
  }

  Result<std::shared_ptr<SourceObject>> Open(const ObjectSettings& settings,
                                             const Context& context) override {
    ObjectSettings object = settings;
    if (object.service.empty()) std::tie(object.service, object.name) = SplitName(settings.name);
    if (object.service.empty() && own_path_.empty() && !settings_.c4c) {
      return Fail(
          ErrorKind::kUsage,
          "{0} is a system's root, so name the service: SERVICE.{1}, or a table's `service`; "
          "`spile list {0}` shows them",
          settings_.http.name, Abbreviate(object.name));
    }
    SPILE_ASSIGN(Service service, FindService(object.service, context));
    if (settings_.c4c && Lower(service.path).contains("analytics.svc")) {
      return Fail(
          ErrorKind::kUsage,
          "{} is an analytics data source, which aggregates and has no server paging; copy "
          "the collections of c4codataapi and join them in SQL, or read it as `type: odata`",
          Abbreviate(object.name));
    }
    return OpenObject(client_, settings_, std::move(service), object);
  }

 private:
  /// `SERVICE.Set` in its two parts. Under one service's URL, all of it names the set.
  std::pair<std::string, std::string> SplitName(std::string_view name) const {
    const size_t dot = name.starts_with('/') ? name.rfind('.') : name.find('.');
    if (dot == std::string_view::npos || (!own_path_.empty() && !name.starts_with('/'))) {
      return {"", std::string(name)};
    }
    return {std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))};
  }

  Result<std::vector<Listing>> ListService(const std::string& name, std::string_view pattern,
                                           const Context& context) {
    SPILE_ASSIGN(const Service service, FindService(name, context));
    std::vector<Listing> listings = service.metadata->List();
    std::erase_if(listings, [&](const Listing& listing) {
      return !MatchesSearch(pattern, listing.name) && !MatchesSearch(pattern, listing.label);
    });
    for (Listing& listing : listings) listing.name.insert(0, name.empty() ? "" : name + ".");
    return listings;
  }

  Result<std::string> DescribeOwnService(const Context& context) {
    SPILE_ASSIGN(const Service service, FindService("", context));
    return Format("OData v{} with {} objects", service.metadata->v4() ? 4 : 2,
                  FormatCount(std::ssize(service.metadata->List())));
  }

  Result<std::string> DescribeCatalog(const Context& context) {
    const auto reply = client_->Send(
        {.target = CatalogPath(root_, settings_.c4c) + "?$top=1&$format=json"}, context);
    if (reply) return "readable";
    if (reply.error().kind != ErrorKind::kRefused) return std::unexpected(reply.error());
    return "not readable, so `spile list` cannot show services; tables can still name theirs";
  }

  /// Loads each service's metadata once.
  Result<Service> FindService(const std::string& name, const Context& context) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = services_.find(name); found != services_.end()) return found->second;
    const bool named = !name.empty() && !name.starts_with('/');
    std::string path = name.empty() ? own_path_ : AsFolder(http::ResolveLink("/", name));
    if (named || path.empty()) path = UsualPath(root_, named ? name : "c4codataapi", settings_.c4c);
    auto service = Load(name, path, context);
    if (!service && named && MayBeUnknown(service.error())) {
      service = LoadFromCatalog(name, path, service.error(), context);
    }
    if (service) services_.emplace(name, *service);
    return service;
  }

  Result<Service> LoadFromCatalog(const std::string& name, const std::string& tried,
                                  const Error& failure, const Context& context) {
    Names names;
    for (const CatalogEntry& entry : ReadCatalogs(*client_, root_, settings_.c4c, context)
                                         .value_or(std::vector<CatalogEntry>())) {
      if (EqualsIgnoringCase(entry.name, name)) {
        return entry.path == tried ? std::unexpected(failure) : Load(name, entry.path, context);
      }
      names.push_back(entry.name);
    }
    return Fail(names.empty() ? failure.kind : ErrorKind::kUsage, "{}{}", failure.message,
                DidYouMean(name, names));
  }

  Result<Service> Load(const std::string& name, const std::string& path, const Context& context) {
    const auto metadata =
        client_
            ->Send({.target = path + "$metadata",
                    .headers = {{"Accept", "application/xml"}},
                    .max_bytes = kMaxMetadataBytes},
                   context)
            .and_then([](const auto& reply) { return Metadata::Parse(reply.body); });
    if (metadata) return Service{name, path, *metadata};
    if (!MayBeUnknown(metadata.error())) return std::unexpected(metadata.error());
    return WithContext(Format("the service at {} cannot be read", Abbreviate(path)),
                       metadata.error());
  }

  Settings settings_;
  std::string origin_;
  std::string own_path_;  ///< The service that the URL names; empty for a system's root.
  std::string root_;      ///< What a proxy puts before `/sap/`.
  std::shared_ptr<http::Client> client_;
  std::mutex mutex_;
  std::map<std::string, Service> services_;
};

}  // namespace

Result<std::shared_ptr<Source>> MakeSource(Settings settings) {
  SPILE_ASSIGN(const http::Url url, http::ParseUrl(settings.http.url));
  http::Fields& parameters = settings.http.parameters;
  for (const auto& field : http::ParseQuery(url.query)) {
    if (!std::ranges::contains(parameters, field.first, &http::Fields::value_type::first)) {
      parameters.push_back(field);
    }
  }
  SPILE_ASSIGN(auto client, http::Client::Make(settings.http, ExplainReply));
  return std::make_shared<ODataSource>(std::move(settings), url, std::move(client));
}

}  // namespace spile::odata
