#pragma once

#include <span>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "sandbox/base/result.h"
#include "sandbox/system/state.h"

/// What the parts of the control API share.
namespace sandbox::control {

using nlohmann::json;

/// Answers a request's body. It changes nothing if it fails.
using Action = Result<json> (*)(State&, const json& body);

/// Runs an action that may change tables.
Result<json> Perform(Action action, State& state, const json& body);

Result<> CheckNames(const json& body, const std::vector<std::string>& known);
Result<Ticks> ReadSeconds(const json& body, const char* name, double usual);
/// The moment that a change is stamped with: now, less `late_seconds`.
Result<Ticks> ReadStamp(const State& state, const json& body);
Result<int> ReadCount(const json& body, const char* name, int usual, int most);

/// The rows that meet all conditions, which are in ABAP SQL. An empty one passes every row.
Result<std::vector<Row>> Matching(const abap::Table& table,
                                  const std::vector<std::string>& conditions);

/// A list of objects, each with the key fields of a row.
json KeysOf(const abap::Table& table, std::span<const Row> rows);
/// By table, the keys that the running action has `inserted`, `updated` and `deleted` in stores.
json TouchedKeys(State& state);

/// ADMI_RUN, which is added if it is missing.
abap::Store& ArchivingRuns(State& state);
void RecordArchiving(State& state, const std::string& object);

}  // namespace sandbox::control
