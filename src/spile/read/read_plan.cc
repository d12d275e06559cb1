#include "spile/read/read_plan.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "spile/core/parallel.h"
#include "spile/stage/key_json.h"

namespace spile {
namespace {

using Json = nlohmann::json;

constexpr int kPlanVersion = 1;

/// Fewer rows than this are not worth the requests that find a slice's bounds.
constexpr int64_t kMinRowsPerSlice = 2500;

template <typename T>
std::optional<T> Optional(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<T>());
}

Json ConditionToJson(const Condition& condition) {
  Json operands = Json::array();
  for (const Condition& operand : condition.operands) operands.push_back(ConditionToJson(operand));
  return {condition.op, condition.column, condition.value, condition.unquoted, operands};
}

Condition ConditionFromJson(const Json& json) {
  Condition condition{json.at(0), json.at(1), json.at(2), json.at(3)};
  for (const Json& operand : json.at(4)) condition.operands.push_back(ConditionFromJson(operand));
  return condition;
}

}  // namespace

Query PlannedQuery::QueryOf(const Projection& projection) const {
  Query query = projection.QueryFor(condition);
  query.range = range;
  return query;
}

std::string ReadPlan::ToJson() const {
  Json json = {{"version", kPlanVersion},
               {"definition", definition},
               {"outcome", outcome},
               {"base", base},
               {"table_version", table_version},
               {"selections", Json::array()}};
  json["columns"] = columns;
  if (max_rows) json["max_rows"] = *max_rows;
  if (digest_rows > 0) json["digest_rows"] = digest_rows;
  if (checksums) json["checksums"] = true;
  if (mass_delete) json["mass_delete"] = true;
  if (changes) {
    json["changes"] = {
        {"since", changes->since}, {"as_log", changes->as_log}, {"stepwise", changes->stepwise}};
  }
  for (const PlannedQuery& planned : queries) {
    Json slices = Json::array();
    for (const auto& [range, detail, more] : planned.slices) {
      slices.push_back(
          {{"after", range.after}, {"up_to", range.up_to}, {"detail", detail}, {"more", more}});
    }
    json["selections"].push_back({{"condition", ConditionToJson(planned.condition)},
                                  {"count", planned.count},
                                  {"slices", slices}});
    Json& stored = json["selections"].back();
    if (!planned.range.IsWhole())
      stored["range"] = Json::array({planned.range.after, planned.range.up_to});
    if (const auto& known = planned.known_digest)
      stored["digest"] = Json::array({known->rows, known->hash});
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::optional<ReadPlan> ReadPlan::FromJson(const std::string& text) {
  try {
    const Json json = Json::parse(text);
    if (json.at("version") != kPlanVersion) return std::nullopt;
    ReadPlan plan{json.at("definition"), json.at("outcome"), Optional<std::string>(json.at("base")),
                  Optional<int64_t>(json.at("table_version"))};
    if (json.contains("changes")) {
      plan.changes = {.since = Optional<std::string>(json["changes"].at("since")),
                      .as_log = json["changes"].at("as_log"),
                      .stepwise = json["changes"].at("stepwise")};
    }
    json.at("columns").get_to(plan.columns);
    plan.max_rows = Optional<int64_t>(json.value("max_rows", Json()));
    plan.digest_rows = json.value("digest_rows", int64_t{0});
    plan.checksums = json.value("checksums", false);
    plan.mass_delete = json.value("mass_delete", false);
    for (const Json& stored : json.at("selections")) {
      PlannedQuery& planned = plan.queries.emplace_back(ConditionFromJson(stored.at("condition")),
                                                        Optional<int64_t>(stored.at("count")));
      if (stored.contains("range")) {
        planned.range = {BoundFromJson(stored["range"].at(0)),
                         BoundFromJson(stored["range"].at(1))};
      }
      if (stored.contains("digest")) {
        planned.known_digest = {stored["digest"].at(0), stored["digest"].at(1)};
      }
      for (const Json& slice : stored.at("slices")) {
        planned.slices.push_back(
            {{BoundFromJson(slice.at("after")), BoundFromJson(slice.at("up_to"))},
             slice.at("detail"),
             slice.at("more")});
      }
    }
    return plan;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

Result<std::optional<ReadPlan>> SavedPlan(const Stage& stage) {
  SPILE_ASSIGN(const auto saved, stage.ReadPlan());
  return saved.and_then(ReadPlan::FromJson);
}

std::vector<SliceTask> SliceTasks(const Projection& projection, const ReadPlan& plan,
                                  size_t index) {
  const PlannedQuery& planned = plan.queries[index];
  const std::vector<Slice>& slices = planned.slices;
  Query query = planned.QueryOf(projection);
  // Small pages would only slow a search for rows that the source does not filter.
  if (plan.max_rows && projection.object->CanPushDown(query.where)) query.limit = plan.max_rows;
  std::vector<SliceTask> tasks;
  tasks.reserve(slices.size());
  for (const Slice& slice : slices) {
    tasks.push_back({Format("{}-{}of{}", index, tasks.size() + 1, slices.size()), query, slice,
                     planned.count.has_value(), plan.max_rows, plan.digest_rows,
                     planned.known_digest, plan.checksums});
  }
  return tasks;
}

std::vector<SliceTask> SliceTasks(const Projection& projection, const ReadPlan& plan) {
  std::vector<SliceTask> tasks;
  for (size_t index = 0; index < plan.queries.size(); ++index) {
    tasks.append_range(SliceTasks(projection, plan, index));
  }
  return tasks;
}

Status PlanQueries(const Projection& projection, std::span<PlannedQuery> queries,
                   const std::optional<Changes>& changes, int connections, const Context& context) {
  // A feed's own protocol says when changes are complete, and counting would extract it twice.
  const bool countable =
      !projection.capabilities().checks_totals &&
      (!changes || (!changes->since && !projection.description().capabilities.change_log));
  const auto plan = [&](size_t index, const Context& own) -> Status {
    PlannedQuery& planned = queries[index];
    Query query = planned.QueryOf(projection);
    if (countable) {
      SPILE_ASSIGN(planned.count, projection.object->Count(query, own));
    }
    const int64_t rows = planned.count.value_or(0);
    int64_t wanted = std::clamp<int64_t>(rows / kMinRowsPerSlice, 1, connections);
    if (rows > wanted * kRowsPerPart) {
      // Whole rounds, so that no connection idles through the last one.
      const int64_t round = wanted * kRowsPerPart;
      wanted *= (rows + round - 1) / round;
    }
    query.changes = changes;
    query.sample = std::move(planned.sample);
    SPILE_ASSIGN(planned.slices,
                 projection.object->Plan(query, rows, static_cast<int>(wanted), own));
    return {};
  };
  return ForEachParallel(queries.size(), connections, context, plan);
}

}  // namespace spile
