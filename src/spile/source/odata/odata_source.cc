#include "spile/source/odata/odata_source.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "spile/http/language.h"
#include "spile/http/url.h"
#include "spile/source/odata/catalog.h"
#include "spile/source/odata/error_reply.h"
#include "spile/source/odata/odata_object.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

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
    const auto& parameters = settings_.http.parameters;
    const auto client =
        std::ranges::find(parameters, "sap-client", &http::Fields::value_type::first);
    return origin_ + own_path_ + (client == parameters.end() ? "" : " client " + client->second);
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
    if (!settings_.c4c && !HasClient(settings_)) passed("client", Format("there is {}", kNoClient));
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

bool HasClient(const Settings& settings) {
  return std::ranges::contains(settings.http.parameters, "sap-client",
                               &http::Fields::value_type::first);
}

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
