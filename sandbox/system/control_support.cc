#include "sandbox/system/control_support.h"

#include <algorithm>
#include <cmath>

#include "sandbox/abap/open_sql.h"
#include "sandbox/base/text.h"

namespace sandbox::control {
namespace {

constexpr double kMaxSeconds = 100.0 * 365 * 24 * 3600;

json KeysOfStored(const abap::Table& table, const std::vector<int>& numbers) {
  std::vector<Row> rows;
  rows.reserve(numbers.size());
  for (const int number : numbers) rows.push_back({.id = number});
  return KeysOf(table, rows);
}

}  // namespace

Result<json> Perform(Action action, State& state, const json& body) {
  state.abap.ForgetReplies();
  for (const auto& [name, store] : state.abap.Tables().Stores()) store->TakeChanges();
  return action(state, body);
}

Result<> CheckNames(const json& body, const std::vector<std::string>& known) {
  if (!body.is_object()) return Fail(400, "Expected a JSON object");
  for (const auto& [name, value] : body.items()) {
    if (!std::ranges::contains(known, name)) {
      return Fail(400, Format("Unknown name '{}'. Known are: {}", name, Join(known, ", ")));
    }
  }
  return {};
}

Result<Ticks> ReadSeconds(const json& body, const char* name, double usual) {
  const json value = body.value(name, json(usual));
  if (!value.is_number() || std::abs(value.get<double>()) > kMaxSeconds) {
    return Fail(400, Format("'{}' takes seconds, up to 100 years", name));
  }
  return std::llround(value.get<double>() * kSecond);
}

Result<Ticks> ReadStamp(const State& state, const json& body) {
  SANDBOX_LET(lateness, ReadSeconds(body, "late_seconds", 0));
  return state.clock.Now() - lateness;
}

Result<int> ReadCount(const json& body, const char* name, int usual, int most) {
  if (!body.contains(name)) return usual;
  if (body[name].is_number_unsigned() && body[name] <= most) return body[name].get<int>();
  return Fail(400, Format("'{}' takes a whole number from 0 to {}", name, most));
}

Result<std::vector<Row>> Matching(const abap::Table& table,
                                  const std::vector<std::string>& conditions) {
  abap::Where all;
  for (const std::string& condition : conditions) {
    auto where = abap::ParseWhere(table, {condition});
    if (!where) {
      return Fail(400,
                  Format("This is no condition on {}: {}. Check its fields and values, and put "
                         "blanks around operators and parentheses",
                         table.name, condition));
    }
    all.operands.push_back(*std::move(where));
  }
  return abap::Select(table, all);
}

json KeysOf(const abap::Table& table, std::span<const Row> rows) {
  const std::vector<const abap::Field*> fields = table.Keys();
  json keys = json::array();
  for (const Row& row : rows) {
    json& key = keys.emplace_back(json::object());
    for (const abap::Field* field : fields) key[field->name] = field->get(row);
  }
  return keys;
}

json TouchedKeys(State& state) {
  json tables = json::object();
  for (const auto& [name, store] : state.abap.Tables().Stores()) {
    const auto [inserted, updated, removed] = store->TakeChanges();
    if (inserted.empty() && updated.empty() && removed.empty()) continue;
    const abap::Table table = abap::Showing(store);
    tables[name] = {{"inserted", KeysOfStored(table, inserted)},
                    {"updated", KeysOfStored(table, updated)},
                    {"deleted", KeysOfStored(table, removed)}};
  }
  return tables;
}

abap::Store& ArchivingRuns(State& state) {
  abap::Database& database = state.abap.Tables();
  if (abap::Store* runs = database.FindStore("ADMI_RUN")) return *runs;
  return *database.AddStore(
      abap::Define("ADMI_RUN", "Archive Runs Header Data",
                   {{"DOCUMENT CHAR 6 key, OBJECT CHAR 10, CREAT_DATE DATS, CREAT_TIME TIMS,"
                     "USER_NAME CHAR 12, STATUS CHAR 1, COMMENTS CHAR 60, CLIENT CLNT,"
                     "DELETE_FLG CHAR 1, SYSID CHAR 8"}}));
}

void RecordArchiving(State& state, const std::string& object) {
  abap::Store& runs = ArchivingRuns(state);
  const std::vector<int>& earlier = runs.Rows();
  const int64_t last =
      earlier.empty() ? 0 : ParseDigits(runs.Get(earlier.back(), "DOCUMENT")).value_or(0);
  const Ticks now = SystemTime(state.clock.Now());
  runs.Insert({{"DOCUMENT", Format("{:06}", last + 1)},
               {"OBJECT", object},
               {"CREAT_DATE", abap::Dats(now)},
               {"CREAT_TIME", abap::Tims(now)},
               {"USER_NAME", "ARCHIVER"},
               {"CLIENT", abap::Database::kMainClient},
               {"SYSID", state.abap.Tables().system_id}});
}

}  // namespace sandbox::control
