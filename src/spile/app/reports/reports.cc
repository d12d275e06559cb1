#include "spile/app/reports/reports.h"

#include "spile/mask/personal.h"

namespace spile::app {
namespace {

Json KeyJson(const Names& names, const Key& key) {
  Json object = Json::object();
  for (size_t at = 0; at < std::min(names.size(), key.size()); ++at) object[names[at]] = key[at];
  return object;
}

}  // namespace

Json ReportJson(const SyncReport& report) {
  Json json = report;
  json.erase("version");
  return json;
}

const char* NameOf(Difference::Kind kind) {
  if (kind == Difference::Kind::kMissing) return "missing";
  return kind == Difference::Kind::kExtra ? "extra" : "changed";
}

Json VerificationJson(const Verification& found, const Names& by) {
  const Json differences = JsonArray(found.differences, [&](const Difference& row) {
    return Json{
        {"kind", NameOf(row.kind)}, {"key", KeyJson(found.key, row.key)}, {"columns", row.columns}};
  });
  const Json totals = JsonArray(found.totals, [&](const Total& total) {
    return Json{{"group", KeyJson(by, total.group)},
                {"column", total.column},
                {"source", total.source},
                {"copy", total.copy}};
  });
  return {{"agrees", found.agrees},
          {"version", found.version},
          {"source_rows", found.source_rows},
          {"copy_rows", found.copy_rows},
          {"erased_rows", found.erased},
          {"missing", found.missing},
          {"extra", found.extra},
          {"changed", found.changed},
          {"differences", differences},
          {"totals", totals},
          {"repaired_version", found.repaired_version}};
}

Json AdviceJson(const Advice& advice) {
  return {{"settings", Json{{"mode", advice.mode}}}, {"how", advice.how}};
}

Json DescriptionJson(const Description& object, const Advice& advice,
                     Json (*watermark_json)(const std::string&)) {
  Json watermarks = Json::array();
  Json creation_only = Json::array();
  for (const WatermarkOffer& offer : advice.watermarks) {
    watermarks.push_back(watermark_json(offer.written));
    if (offer.creation_only) creation_only.push_back(watermarks.back());
  }
  const Json columns = JsonArray(object.columns, [](const Column& column) {
    return Json{{"name", column.name},
                {"type", TypeName(*column.type)},
                {"source_type", column.source_type},
                {"label", column.label},
                {"filterable", column.filterable},
                {"sortable", column.sortable},
                {"personal", LooksPersonal(column)}};
  });
  return {{"name", object.name},
          {"label", object.label},
          {"interface", object.interface},
          {"key", object.key},
          {"columns", columns},
          {"advice", AdviceJson(advice)},
          {"watermarks", watermarks},
          {"creation_only", creation_only},
          {"changes", object.capabilities.changes},
          {"notes", object.notes}};
}

}  // namespace spile::app
