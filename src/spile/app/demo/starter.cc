#include "spile/app/demo/starter.h"

#include "spile/app/models/files.h"
#include "spile/app/models/models.h"
#include "spile/project/document.h"
#include "spile/settings/files.h"
#include "spile/storage/storage.h"

namespace spile::app {
namespace {

constexpr std::string_view kStarter = R"(# What spile copies, from where, and to where.
#
#   spile check               tests the connection
#   spile list s4 SALES       finds services, and `spile describe s4 SERVICE.Set` shows columns
#   spile run                 copies
#   spile sql "SELECT count(*) FROM sales.A_SalesOrder"
#   spile schema              prints a JSON Schema of this file, for your editor

sources:
  s4:
    type: odata                    # v2 or v4; or c4c
    url: https://erp.example.com   # the system's root, or one service
    client: "100"
    user: EXTRACT
    password: ${env:S4_PASSWORD}   # or ${file:secrets/s4}
    # timezone: Europe/Berlin      # of dates and times that carry none
    # limits: {connections: 4}     # the most requests that the system sees at once

destinations:
  lake: {type: delta, path: lake}

jobs:
  sales:
    source: s4
    defaults: {service: API_SALES_ORDER_SRV}   # for all of this job's tables
    tables:
      # With a watermark, later runs read only what changed. Without, each replaces the table.
      A_SalesOrder: {watermark: LastChangeDateTime}
      A_SalesOrderItem:
        watermark: {parent: A_SalesOrder, join: [SalesOrder]}
        # columns: [SalesOrder, SalesOrderItem, Material, NetAmount]
        # where: ProductionPlant = '1010'
)";

constexpr std::string_view kDemoBeforeUrl = R"(# Written by `spile demo`.
sources:
  s4:
    type: odata
    url: &sandbox )";

constexpr std::string_view kDemoAfterUrl = R"(
    client: "100"
    user: EXTRACT
    password: sandbox   # for a real system, write ${env:S4_PASSWORD}
    timezone: Europe/Berlin
  ecc:
    type: abap          # the same system's tables, through spile's add-on
    url: *sandbox
    client: "100"
    user: EXTRACT
    password: sandbox
  buying:
    type: ariba
    url: *sandbox
    token_url: *sandbox
    realm: ACME
    client_id: acme-reporting
    client_secret: ariba-secret
    api_key: ariba-key

jobs:
  sales:
    source: s4
    defaults: {service: API_SALES_ORDER_SRV}
    tables:
      customers: {service: API_BUSINESS_PARTNER, object: A_Customer}
      orders: {object: A_SalesOrder, watermark: LastChangeDateTime}
      items:
        object: A_SalesOrderItem
        watermark: {parent: orders, join: [SalesOrder]}
  deliveries:
    source: ecc
    tables:
      KNA1: {}
      KNVV: {}
      LIKP: {watermark: [ERDAT, AEDAT]}
      LIPS: {watermark: {parent: LIKP, join: [VBELN]}}
      VBAK: {watermark: [ERDAT, AEDAT]}
      VBAP: {watermark: {parent: VBAK, join: [VBELN]}}
      VBRK: {watermark: [ERDAT, AEDAT]}
      ADR6: {}
      T077X: {}
      TCURX: {}
  spend:
    source: buying
    tables:
      requests: {object: RequestFactSystemView, mode: incremental, from: 2024-07-01, to: 2024-12-31}
)";

bool IsUneditedDemo(std::string_view text) {
  if (!text.starts_with(kDemoBeforeUrl)) return false;
  text.remove_prefix(kDemoBeforeUrl.size());
  return text.starts_with("http://127.0.0.1:") &&
         text.substr(std::min(text.find('\n'), text.size())) == kDemoAfterUrl;
}

/// Whether `spile.d` holds nothing, or just the model that an earlier demo added.
bool HasOnlyDemoModel(const std::string& folder, Storage& storage) {
  const Names files = settings::NamesInFolder(folder + "/spile.d").value_or(Names{""});
  if (files.empty()) return true;
  const auto draft = project::Project::Load(folder, "").and_then([](const auto& project) {
    return DraftModel(project, {.template_name = kDemoTemplate});
  });
  return files.size() == 1 && draft &&
         storage.Read(OwnFile(draft->definition.name)) == ModelFileText(draft->definition, nullptr);
}

}  // namespace

Result<std::string> InitProject(const std::string& folder) {
  const auto storage = LocalStorage(settings::AbsolutePath(".", folder));
  std::string path = storage->Locate(project::kProjectFile);
  const Status written = storage->PutIfAbsent(project::kProjectFile, kStarter);
  if (!written && written.error().kind == ErrorKind::kConflict) {
    return Fail(ErrorKind::kUsage, "{} already exists, and was left as it is", path);
  }
  SPILE_TRY(written);
  return path;
}

Status WriteDemoProject(const std::string& folder, const std::string& url) {
  const auto storage = LocalStorage(settings::AbsolutePath(".", folder));
  SPILE_ASSIGN(const Names present, settings::NamesInFolder(folder));
  if (!present.empty() && (!IsUneditedDemo(storage->Read(project::kProjectFile).value_or("")) ||
                           !HasOnlyDemoModel(folder, *storage))) {
    return Fail(ErrorKind::kUsage,
                "{} holds files that the demo did not write; move it, or start in another folder",
                folder);
  }
  SPILE_TRY(storage->Remove(OwnFile(TemplateRequest().name)));
  return storage->Put(project::kProjectFile, Format("{}{}{}", kDemoBeforeUrl, url, kDemoAfterUrl));
}

}  // namespace spile::app
