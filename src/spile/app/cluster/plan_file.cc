#include <filesystem>

#include "spile/app/cluster/steps.h"
#include "spile/app/json.h"
#include "spile/app/workspace.h"
#include "spile/settings/files.h"

namespace spile::app {
namespace {

constexpr int kPlanFileFormat = 1;
constexpr size_t kMaxPlanMebibytes = 64;

Json TableToJson(const PlannedTable& table) {
  Json json = {{"table", table.name.ToString()},
               {"staging", table.staging},
               {"load", table.load},
               {"slices", table.slices}};
  if (table.error) {
    json["error"] = Redact(table.error->message);
    json["remedy"] = table.error->remedy;
    json["try_later"] = table.error->kind == ErrorKind::kTryLater;
  }
  return json;
}

PlannedTable TableFromJson(const Json& json) {
  PlannedTable table{.name = ParseTableName(json.at("table")),
                     .staging = json.at("staging"),
                     .load = json.at("load")};
  json.at("slices").get_to(table.slices);
  if (json.contains("error")) {
    const bool later = json.at("try_later");
    table.error = {later ? ErrorKind::kTryLater : ErrorKind::kData, json["error"]};
    table.error->remedy = json.value("remedy", Remedy::kNone);
  }
  return table;
}

}  // namespace

int64_t PlanFile::Workers() const {
  int64_t workers = 0;
  for (const PlannedTable& table : tables) workers = std::max(workers, std::ssize(table.slices));
  return workers;
}

Status PlanFile::Save(const std::string& path) const {
  const Json json = {{"format", kPlanFileFormat},
                     {"workers", Workers()},
                     {"deal", assignment_id},
                     {"folder", folder},
                     {"profile", profile},
                     {"selectors", selectors},
                     {"full", options.full},
                     {"backfill", options.backfill},
                     {"tables", JsonArray(tables, TableToJson)},
                     {"project", project}};

  const std::filesystem::path file = settings::AbsolutePath(".", path);
  return LocalStorage(file.parent_path())->Put(file.filename().string(), Dump(json) + "\n");
}

Result<PlanFile> PlanFile::Read(const std::string& path) {
  const auto text = settings::ReadFile(path, kMaxPlanMebibytes);
  if (!text) {
    return Fail(ErrorKind::kUsage, "the plan {} {}; `spile plan` writes it", path,
                text.error().message);
  }
  try {
    const auto json = Json::parse(*text);
    if (json.at("format") != kPlanFileFormat) {
      return Fail(ErrorKind::kUsage, "another version of spile wrote the plan {}", path);
    }
    PlanFile plan{.assignment_id = json.at("deal"),
                  .folder = json.at("folder"),
                  .profile = json.at("profile"),
                  .options = {.full = json.at("full"), .backfill = json.at("backfill")}};
    json.at("project").get_to(plan.project);
    json.at("selectors").get_to(plan.selectors);
    for (const auto& table : json.at("tables")) plan.tables.push_back(TableFromJson(table));
    return plan;
  } catch (const Json::exception&) {
    return Fail(ErrorKind::kUsage, "{} is not a file that `spile plan` wrote", path);
  }
}

}  // namespace spile::app
