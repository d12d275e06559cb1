#include "spile/source/odata/catalog.h"

#include <algorithm>
#include <functional>
#include <set>

#include "spile/core/text.h"
#include "spile/http/url.h"
#include "spile/source/kit/json.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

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

}  // namespace spile::odata
