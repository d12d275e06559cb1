#include "spile/app/reports/reports.h"

namespace spile::app {
namespace {

Json KeyJson(const Names& names, const Key& key) {
  Json::Members members;
  for (size_t at = 0; at < std::min(names.size(), key.size()); ++at) {
    members.emplace_back(names[at], key[at]);
  }
  return Json::Object(members);
}

}  // namespace

Json::Members ReportJson(const SyncReport& report) {
  return {{"how", report.how},         {"read", report.read},       {"inserted", report.inserted},
          {"updated", report.updated}, {"deleted", report.deleted}, {"rescued", report.rescued}};
}

const char* NameOf(Difference::Kind kind) {
  if (kind == Difference::Kind::kMissing) return "missing";
  return kind == Difference::Kind::kExtra ? "extra" : "changed";
}

Json::Members VerificationJson(const Verification& found, const Names& by) {
  std::vector<Json> differences;
  differences.reserve(found.differences.size());
  for (const auto& [kind, key, columns] : found.differences) {
    differences.push_back(Json::Object(
        {{"kind", NameOf(kind)}, {"key", KeyJson(found.key, key)}, {"columns", columns}}));
  }
  std::vector<Json> totals;
  totals.reserve(found.totals.size());
  for (const Total& total : found.totals) {
    totals.push_back(Json::Object({{"group", KeyJson(by, total.group)},
                                   {"column", total.column},
                                   {"source", total.source},
                                   {"copy", total.copy}}));
  }
  return {{"agrees", found.agrees},
          {"version", found.version},
          {"source_rows", found.source_rows},
          {"copy_rows", found.copy_rows},
          {"missing", found.missing},
          {"extra", found.extra},
          {"changed", found.changed},
          {"differences", differences},
          {"totals", totals},
          {"repaired_version", found.repaired_version}};
}

Json::Members DescriptionJson(const Description& object, const Json& watermarks) {
  const Json columns = Json::Array(object.columns, [](const Column& column) {
    return Json::Object({{"name", column.name},
                         {"type", TypeName(*column.type)},
                         {"source_type", column.source_type},
                         {"label", column.label},
                         {"filterable", column.filterable},
                         {"sortable", column.sortable}});
  });
  return {{"name", object.name},
          {"label", object.label},
          {"interface", object.interface},
          {"key", object.key},
          {"columns", columns},
          {"watermarks", watermarks},
          {"changes", object.capabilities.changes},
          {"notes", object.notes}};
}

Json StepsJson(const std::vector<CheckStep>& steps) {
  return Json::Array(steps, [](const CheckStep& passed) {
    return Json::Object({{"step", passed.step}, {"detail", passed.detail}});
  });
}

}  // namespace spile::app
