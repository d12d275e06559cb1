#include "spile/table/position.h"

#include <nlohmann/json.hpp>

#include "spile/core/calendar.h"
#include "spile/core/credentials.h"
#include "spile/core/remedy.h"
#include "spile/core/secret.h"
#include "spile/stage/key_json.h"

namespace spile {
namespace {

using Json = nlohmann::json;

constexpr int kVersion = 2;

Json TimeToJson(const std::optional<Micros>& time) {
  return time ? Json(FormatTimestamp(*time)) : Json();
}

std::optional<Micros> TimeFromJson(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return ParseTimestamp(json.get<std::string>()).micros;
}

Json CoverageToJson(const Coverage& coverage) {
  Json ranges = Json::array();
  for (const auto& [up_to, rows, compared_at, digest, active] : coverage.ranges) {
    ranges.push_back(Json::array({up_to, rows, compared_at, digest, active}));
  }
  return {{"ranges", ranges},
          {"comparable", coverage.comparable},
          {"clock", coverage.clock},
          {"source_clock", coverage.source_clock},
          {"interval", coverage.interval},
          {"urgency", coverage.urgency},
          {"backlog", coverage.backlog},
          {"spent", coverage.spent},
          {"missed", coverage.missed},
          {"missed_at", coverage.missed_at},
          {"held", coverage.held}};
}

Coverage CoverageFromJson(const Json& json) {
  const auto time = [](const Json& micros) {
    return micros.is_null() ? std::nullopt : std::optional(micros.get<Micros>());
  };
  Coverage coverage{.comparable = json.at("comparable"),
                    .clock = time(json.at("clock")),
                    .source_clock = time(json.at("source_clock")),
                    .interval = json.at("interval"),
                    .urgency = json.at("urgency"),
                    .backlog = json.at("backlog"),
                    .missed = json.at("missed"),
                    .missed_at = time(json.at("missed_at"))};
  json.at("spent").get_to(coverage.spent);
  if (const Json held = json.value("held", Json()); !held.is_null()) {
    coverage.held = held.get<Checksum>();
  }
  for (const Json& range : json.at("ranges")) {
    coverage.ranges.push_back(
        {BoundFromJson(range.at(0)), range.at(1), time(range.at(2)), range.at(3), range.at(4)});
  }
  return coverage;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StoredSettings, sources, types, type_mapping, language, appends,
                                   keeps_deleted, joins)

std::string SourceIdentity::Describe() const {
  return Redact(Format("{} of {}{}{}", object, system,
                       system_id.empty() ? "" : " (" + system_id + ")",
                       filter.empty() ? "" : ", where " + filter));
}

std::string Position::ToJson() const {
  Json json = {{"version", kVersion},
               {"system", Conceal(source.system)},
               {"object", Conceal(source.object)},
               {"filter", Conceal(source.filter)},
               {"key", source.key},
               {"marks", Json::object()},
               {"read_at", TimeToJson(read_at)},
               {"deletes_checked_at", TimeToJson(deletes_checked_at)},
               {"swept_at", TimeToJson(swept_at)},
               {"awaiting_backfill", awaiting_backfill},
               {"retired", retired}};
  if (settings) {
    json["settings"] = *settings;
    for (Json& join : json["settings"]["joins"]) join = Conceal(join.get<std::string>());
  }
  if (!source.system_id.empty()) json["system_id"] = Conceal(source.system_id);
  if (coverage.clock || !coverage.ranges.empty()) json["coverage"] = CoverageToJson(coverage);
  if (cut_at) json["cut_at"] = *cut_at;
  if (!masks.empty()) json["masks"] = masks;
  if (former_masks) json["former_masks"] = *former_masks;
  if (erasures > 0) json["erased"] = {{"erasures", erasures}, {"in_source", erased_in_source}};
  if (behind) json["behind"] = true;
  if (!history_record.empty()) json["history"] = Json::parse(history_record);
  if (!children.empty()) json["children"] = children;
  for (const auto& [name, amount] : amounts) {
    json["amounts"][name] = {amount.currency_table, amount.currency_field, amount.decimals};
  }
  for (const auto& [name, bookmark] : bookmarks) {
    json["marks"][name] = {{"value", bookmark.value}, {"trail", bookmark.history}};
    for (const auto& [key, value] : bookmark.witnesses) {
      json["marks"][name]["witnesses"].push_back(Json::array({key, value}));
    }
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Result<std::optional<Position>> Position::FromJson(const std::optional<std::string>& text) {
  if (!text) return std::nullopt;
  try {
    const Json json = Json::parse(*text);
    if (json.at("version") != 1 && json.at("version") != kVersion) {
      return Fail(ErrorKind::kMalformed,
                  "the table's position has format {}, which needs a newer spile",
                  Abbreviate(json["version"].dump()));
    }
    Position position{.source = {json.at("system"), json.at("object"), json.at("filter"),
                                 json.at("key").get<Names>(), json.value("system_id", "")},
                      .read_at = TimeFromJson(json.at("read_at")),
                      .deletes_checked_at = TimeFromJson(json.at("deletes_checked_at")),
                      .swept_at = TimeFromJson(json.at("swept_at")),
                      .awaiting_backfill = json.at("awaiting_backfill").get<Names>(),
                      .retired = json.at("retired").get<Names>(),
                      .behind = json.value("behind", false)};
    if (json["version"] == 1) {
      SourceIdentity& source = position.source;
      source.system = WithoutCredentials(source.system, {"&"});
      source.filter = WithoutCredentials(source.filter, {"&", ", "});
    }
    if (json.contains("settings")) position.settings = json["settings"].get<StoredSettings>();
    if (json.contains("coverage")) position.coverage = CoverageFromJson(json["coverage"]);
    if (json.contains("cut_at")) position.cut_at = json["cut_at"].get<int64_t>();
    if (json.contains("masks")) json["masks"].get_to(position.masks);
    if (json.contains("former_masks")) json["former_masks"].get_to(position.former_masks.emplace());
    if (json.contains("erased")) {
      json["erased"].at("erasures").get_to(position.erasures);
      json["erased"].at("in_source").get_to(position.erased_in_source);
    }
    if (json.contains("history")) position.history_record = json["history"].dump();
    if (json.contains("children")) json["children"].get_to(position.children);
    const Json amounts = json.value("amounts", Json::object());
    for (const auto& [name, amount] : amounts.items()) {
      position.amounts[name] = {amount.at(0), amount.at(1), amount.at(2)};
    }
    for (const auto& [name, bookmark] : json.at("marks").items()) {
      position.bookmarks[name].value = bookmark.at("value");
      bookmark.at("trail").get_to(position.bookmarks[name].history);
      for (const Json& witness : bookmark.value("witnesses", Json::array())) {
        position.bookmarks[name].witnesses.push_back({KeyFromJson(witness.at(0)), witness.at(1)});
      }
    }
    return position;
  } catch (const Json::exception&) {
    return Fail(ErrorKind::kMalformed, Remedy::kResetPosition,
                "the table's position is damaged; forget it");
  }
}

}  // namespace spile
