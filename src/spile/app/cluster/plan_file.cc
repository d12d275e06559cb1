#include "spile/app/cluster/plan_file.h"

#include <filesystem>

#include <nlohmann/json.hpp>

#include "spile/app/workspace.h"
#include "spile/core/remedy.h"
#include "spile/project/files.h"

namespace spile::app {
namespace {

constexpr int kPlanFileFormat = 1;
constexpr size_t kMaxPlanMebibytes = 64;

nlohmann::ordered_json TableToJson(const PlannedTable& table) {
  nlohmann::ordered_json json = {{"table", table.name.ToString()},
                                 {"staging", table.staging},
                                 {"load", table.load},
                                 {"slices", table.slices}};
  if (table.error) {
    json["error"] = Redact(WithCommand(*table.error, table.name.ToString()));
    json["try_later"] = table.error->kind == ErrorKind::kTryLater;
  }
  return json;
}

PlannedTable TableFromJson(const nlohmann::json& json) {
  PlannedTable table{.name = ParseTableName(json.at("table")),
                     .staging = json.at("staging"),
                     .load = json.at("load")};
  json.at("slices").get_to(table.slices);
  if (json.contains("error")) {
    const bool later = json.at("try_later");
    table.error = {later ? ErrorKind::kTryLater : ErrorKind::kData, json["error"]};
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
  nlohmann::ordered_json json = {{"format", kPlanFileFormat},
                                 {"workers", Workers()},
                                 {"deal", assignment_id},
                                 {"folder", folder},
                                 {"profile", profile},
                                 {"selectors", selectors},
                                 {"full", options.full},
                                 {"backfill", options.backfill},
                                 {"tables", nlohmann::ordered_json::array()},
                                 {"project", project}};
  for (const PlannedTable& table : tables) json["tables"].push_back(TableToJson(table));
  const std::filesystem::path file = project::AbsolutePath(".", path);
  return LocalStorage(file.parent_path())
      ->Put(file.filename().string(),
            json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n");
}

Result<PlanFile> PlanFile::Read(const std::string& path) {
  const auto text = project::ReadFile(path, kMaxPlanMebibytes);
  if (!text) {
    return Fail(ErrorKind::kUsage, "the plan {} {}; `spile plan` writes it", path,
                text.error().message);
  }
  try {
    const auto json = nlohmann::json::parse(*text);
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
  } catch (const nlohmann::json::exception&) {
    return Fail(ErrorKind::kUsage, "{} is not a file that `spile plan` wrote", path);
  }
}

std::string UsualPlanPath(const std::string& state_folder) { return state_folder + "/plan.json"; }

}  // namespace spile::app
