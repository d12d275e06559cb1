#include "sandbox/system/data_control.h"

#include <algorithm>
#include <map>
#include <set>

#include "sandbox/abap/select.h"
#include "sandbox/base/text.h"
#include "sandbox/data/values.h"

namespace sandbox::control {
namespace {

using abap::Cells;
using abap::Database;

/// A table with more derived rows than this is not copied into a store.
constexpr size_t kMaxStoredRows = 2'000'000;

Result<const abap::Table*> NamedTable(State& state, const json& body) {
  const std::string name = body.at("table");
  const abap::Table* table = state.abap.Tables().Find(Database::kMainClient, name);
  if (!table) return Fail(404, Format("There is no table {}", name));
  return table;
}

Result<std::string> ReadText(const json& body, const char* name, size_t most, const char* usual) {
  std::string text = usual ? body.value(name, usual) : body.at(name).get<std::string>();
  text.erase(text.find_last_not_of(' ') + 1);
  if (Utf16Length(text) <= most) return text;
  return Fail(400, Format("'{}' takes up to {} characters", name, most));
}

/// Stored texts, by field.
using FieldValues = std::map<std::string, std::string>;

Result<FieldValues> ReadValues(const abap::Table& table, const json& given) {
  auto values = given.get<FieldValues>();
  for (auto& [name, text] : values) {
    const abap::Field* field = table.Find(name);
    if (!field) return Fail(400, Format("No field is named '{}'", name));
    const auto stored = field->Stored(text);
    if (!stored) return Fail(400, Format("'{}' does not fit {}", text, name));
    text = *stored;
  }
  return values;
}

json TouchedIn(const std::string& table, const char* how, json keys) {
  json lists{{"inserted", json::array()}, {"updated", json::array()}, {"deleted", json::array()}};
  lists[how] = std::move(keys);
  return {{table, std::move(lists)}};
}

/// The rows that a request's `table` and `where` name, of which there must be some.
struct Target {
  std::string name;
  std::vector<Row> rows;
  json keys;
};

Result<Target> ReadTarget(const abap::Table& table, const json& body) {
  SANDBOX_LET(rows, Matching(table, {body.at("where").get<std::string>()}));
  if (rows.empty()) return Fail(400, Format("No row of {} meets the condition", table.name));
  json keys = KeysOf(table, rows);
  return Target{table.name, std::move(rows), std::move(keys)};
}

/// The store that holds the table. A custom table's rows move into one at the first call.
abap::Store& StoreOf(Database& database, const abap::Table& listed) {
  if (abap::Store* store = database.FindStore(listed.name)) return *store;
  abap::Table table = listed;  // Adding a store ends the life of `listed`.
  table.usage = nullptr;
  abap::Store& store = *database.AddStore(table);
  for (const Row& row : abap::Select(table, {})) {
    const int number = store.Insert({});
    for (const abap::Field& field : table.fields) store.Set(number, {{field.name, field.get(row)}});
  }
  store.TakeChanges();
  return store;
}

Result<json> InsertRows(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "rows"}));
  SANDBOX_LET(table, NamedTable(state, body));
  Database& database = state.abap.Tables();
  if (!database.FindStore(table->name) && (!table->is_custom || table->size() > kMaxStoredRows)) {
    return Fail(400, Format("The rows of {} are derived. Change what they follow", table->name));
  }
  std::vector<FieldValues> rows;
  for (const json& given : body.at("rows")) {
    SANDBOX_LET(values, ReadValues(*table, given));
    rows.push_back(std::move(values));
  }
  abap::Store& store = StoreOf(database, *table);
  std::set<Cells> keys;
  for (FieldValues& values : rows) {
    Cells key;
    for (const abap::Field* field : store.Definition().Keys()) {
      key.push_back(values.emplace(field->name, field->Initial()).first->second);
    }
    if (store.Find(key) || !keys.insert(key).second) {
      return Fail(400, Format("The key {} exists already", Join(key, ", ")));
    }
  }
  for (const FieldValues& values : rows) {
    const int number = store.Insert({});
    for (const auto& [field, text] : values) store.Set(number, {{field, text}});
  }
  return TouchedKeys(state);
}

Result<json> UpdateRows(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "where", "set"}));
  SANDBOX_LET(table, NamedTable(state, body));
  SANDBOX_LET(values, ReadValues(*table, body.at("set")));
  for (const auto& [name, text] : values) {
    if (!table->Find(name)->key) continue;
    return Fail(400, Format("{} is part of the key. Delete the row and insert another", name));
  }
  SANDBOX_LET(target, ReadTarget(*table, body));
  for (const auto& [field, text] : values) {
    state.abap.Tables().Update(target.name, target.rows, {field, text});
  }
  return TouchedIn(target.name, "updated", std::move(target.keys));
}

Result<json> RemoveTarget(State& state, const json& body) {
  SANDBOX_LET(table, NamedTable(state, body));
  SANDBOX_LET(target, ReadTarget(*table, body));
  state.abap.Tables().Remove(target.name, target.rows);
  return TouchedIn(target.name, "deleted", std::move(target.keys));
}

Result<json> DeleteRows(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "where"}));
  return RemoveTarget(state, body);
}

Result<json> ArchiveRows(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "where", "object"}));
  SANDBOX_LET(object, ReadText(body, "object", 10, nullptr));
  SANDBOX_LET(touched, RemoveTarget(state, body));
  RecordArchiving(state, object);
  touched.update(TouchedKeys(state));
  return std::move(touched);
}

/// No reader here asks for cold data, so an aged row is as good as gone.
Result<json> AgeRows(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "where"}));
  SANDBOX_LET(table, NamedTable(state, body));
  if (!table->Find("_DATAAGING")) {
    return Fail(400, Format("{} has no field _DATAAGING, so its rows cannot age", table->name));
  }
  return RemoveTarget(state, body);
}

abap::ChangeLog& ChangeLogOf(State& state) {
  if (!state.change_log) state.change_log.emplace(state.abap.Tables(), state.seed, true);
  return *state.change_log;
}

Result<json> WriteChangeDocument(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"class", "id", "kind", "transaction", "table", "key", "field",
                                "old", "new", "late_seconds"}));
  SANDBOX_LET(at, ReadStamp(state, body));
  SANDBOX_LET(object_class, ReadText(body, "class", 15, nullptr));
  SANDBOX_LET(id, ReadText(body, "id", 90, nullptr));
  SANDBOX_LET(kind, ReadText(body, "kind", 1, "U"));
  SANDBOX_LET(transaction, ReadText(body, "transaction", 20, ""));
  SANDBOX_LET(table, ReadText(body, "table", 30, ""));
  SANDBOX_LET(key, ReadText(body, "key", 70, ""));
  SANDBOX_LET(field, ReadText(body, "field", 30, "KEY"));
  SANDBOX_LET(before, ReadText(body, "old", 254, ""));
  SANDBOX_LET(after, ReadText(body, "new", 254, ""));
  abap::ChangeDocument document{object_class, id, transaction, kind};
  if (!table.empty()) document.entries.push_back({table, key, kind, field, before, after});
  ChangeLogOf(state).Write(document, at);
  return TouchedKeys(state);
}

Result<json> Authorize(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"table", "forbidden"}));
  SANDBOX_TRY(NamedTable(state, body));
  state.abap.Tables().Forbid(body.at("table"), body.at("forbidden"));
  return json::object();
}

Result<json> TakeSnapshot(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"name"}));
  const std::string name = body.value("name", "");
  state.snapshots.erase(name);
  state.snapshots.emplace(
      name, Snapshot{state.data, state.abap.Tables().Save(), state.gateway.DeltaQueue(),
                     state.change_log, state.company});
  return json::object();
}

Result<json> RestoreSnapshot(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"name"}));
  const auto found = state.snapshots.find(body.value("name", ""));
  if (found == state.snapshots.end()) return Fail(404, "There is no such snapshot. Take one first");
  const Snapshot& snapshot = found->second;
  state.data = snapshot.data;
  state.abap.Tables().Restore(snapshot.tables);
  state.gateway.DeltaQueue().Restore(snapshot.delta_queue);
  state.change_log = snapshot.change_log;
  state.company = snapshot.company;
  return json::object();
}

Result<json> SetSystemId(State& state, const json& body) {
  SANDBOX_TRY(CheckNames(body, {"id"}));
  const std::string id = body.at("id");
  if (id.size() != 3 || id.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != id.npos) {
    return Fail(400, "'id' takes three capital letters or digits");
  }
  state.abap.Tables().system_id = id;
  return json::object();
}

}  // namespace

Action FindDataAction(const std::string& route) {
  static const std::map<std::string, Action> kActions{
      {"POST /sandbox/rows/insert", InsertRows},
      {"POST /sandbox/rows/update", UpdateRows},
      {"POST /sandbox/rows/delete", DeleteRows},
      {"POST /sandbox/rows/archive", ArchiveRows},
      {"POST /sandbox/rows/age", AgeRows},
      {"POST /sandbox/change-document", WriteChangeDocument},
      {"POST /sandbox/authorization", Authorize},
      {"POST /sandbox/snapshot", TakeSnapshot},
      {"POST /sandbox/restore", RestoreSnapshot},
      {"POST /sandbox/system", SetSystemId}};
  return kActions.contains(route) ? kActions.at(route) : nullptr;
}

Result<Touched> ApplyWithChangeDocuments(State& state, const Change& change) {
  const DataSet& data = state.data;
  std::map<int, int> versions;
  for (size_t position = 0; position < data.Size(Entity::kCustomer); ++position) {
    const Row customer = data.At(Entity::kCustomer, position);
    versions[customer.id] = customer.revision.version;
  }
  SANDBOX_LET(touched, state.data.Apply(change, state.clock.Now()));

  abap::ChangeLog& log = ChangeLogOf(state);
  for (size_t position = 0; position < data.Size(Entity::kCustomer); ++position) {
    const Row customer = data.At(Entity::kCustomer, position);
    const bool is_new = !versions.contains(customer.id);
    if (!is_new && versions[customer.id] == customer.revision.version) continue;
    const std::string number = CustomerNumber(customer.id);
    const std::string kind = is_new ? "I" : "U";
    const abap::ChangeDocument::Entry entry{"KNA1", Database::kMainClient + number, kind,
                                            is_new ? "KEY" : "UMSA1"};
    log.Write({"DEBI", number, is_new ? "XD01" : "XD02", kind, {entry}}, customer.revision.changed);
  }
  return std::move(touched);
}

}  // namespace sandbox::control
