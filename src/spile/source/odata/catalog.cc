#include "spile/source/odata/catalog.h"

#include <algorithm>
#include <functional>
#include <set>

#include <nlohmann/json.hpp>

#include "spile/core/text.h"
#include "spile/http/url.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

using Json = nlohmann::json;

std::string MemberText(const Json& object, const char* name) {
  return object.contains(name) && object[name].is_string() ? object[name].get<std::string>() : "";
}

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
    try {
      const Json page = Json::parse(response.body);
      const bool v2 = page.contains("d");
      for (const Json& row : v2 ? page.at("d").at("results") : page.at("value")) visit(row);
      const std::string next =
          v2 ? MemberText(page["d"], "__next") : MemberText(page, "@odata.nextLink");
      if (next.empty()) return {};
      target = http::ResolveLink(target, next);
    } catch (const Json::exception&) {
      return Fail(ErrorKind::kMalformed, "the reply is no list of services");
    }
  }
  return Fail(ErrorKind::kMalformed, "the catalog's pages do not end");
}

bool IsFatal(const Status& status) {
  return !status && !MayBeUnknown(status.error()) && status.error().kind != ErrorKind::kMalformed;
}

}  // namespace

std::string CatalogPath(const std::string& root, bool c4c) {
  return root + (c4c ? "/sap/c4c/odata/v1/odataservicecatalog/ODataServiceCollection"
                     : "/sap/opu/odata/IWFND/CATALOGSERVICE;v=2/ServiceCollection");
}

std::string UsualPath(const std::string& root, std::string_view name, bool c4c) {
  // `;v=2` and `;o=SYS` are path parameters, and stay as they are.
  const std::string segment = ReplaceAll(ReplaceAll(http::Encode(name), "%3B", ";"), "%3D", "=");
  return root + (c4c ? "/sap/c4c/odata/v1/" : "/sap/opu/odata/sap/") + segment + "/";
}

Result<std::vector<CatalogEntry>> ReadCatalogs(http::Client& client, const std::string& root,
                                               bool c4c, const Context& context) {
  std::vector<CatalogEntry> entries;
  const auto add = [&](std::string name, const Json& service, std::string kind) {
    const std::string url = MemberText(service, "ServiceUrl");
    const std::string path = url.empty() ? UsualPath(root, name, c4c) : FolderOf(root, url);
    if (std::ranges::contains(entries, path, &CatalogEntry::path)) return;
    if (name.empty() || std::ranges::contains(entries, name, &CatalogEntry::name)) name = path;
    entries.push_back({std::move(name), MemberText(service, "Description"), path, std::move(kind)});
  };
  const auto add_v2 = [&](const Json& service) {
    const Names segments = Split(FolderOf(root, MemberText(service, "ServiceUrl")), '/');
    const std::string name = http::Decode(segments[segments.size() - 2]);
    add(name.empty() ? MemberText(service, "Name") : name, service, "service (v2)");
  };
  const auto add_v4 = [&](const Json& group) {
    if (!group.contains("DefaultSystem") || !group["DefaultSystem"].contains("Services")) return;
    for (const Json& service : group["DefaultSystem"]["Services"]) {
      const std::string id = MemberText(service, "ServiceId");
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

}  // namespace spile::odata
