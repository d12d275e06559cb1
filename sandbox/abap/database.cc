#include "sandbox/abap/database.h"

#include <algorithm>

#include "sandbox/abap/tables.h"
#include "sandbox/base/text.h"

namespace sandbox::abap {

const Table* Database::Find(const std::string& client, const std::string& name) {
  const std::vector<Table>& tables = Tables(client);
  const auto found = std::ranges::find(tables, name, &Table::name);
  if (found != tables.end()) return &*found;

  const int64_t number = name.empty() ? 0 : ParseDigits(name.substr(1)).value_or(0);
  filler_ = Filler(number);
  return number > 0 && number <= fillers_ && filler_.name == name ? &filler_ : nullptr;
}

void Database::ForEach(const std::string& client, const std::function<void(const Table&)>& visit) {
  for (const Table& table : Tables(client)) visit(table);
  for (int number = 1; number <= fillers_; ++number) visit(Filler(number));
}

void Database::Add(Table table) {
  const std::string name = table.name;
  added_.insert_or_assign(name, std::move(table));
  stores_.erase(name);
  patches_.erase(name);
  clients_.clear();
}

std::shared_ptr<Store> Database::AddStore(Table definition) {
  auto store = std::make_shared<Store>(std::move(definition));
  Add(Showing(store));
  stores_[store->Definition().name] = store;
  return store;
}

Store* Database::FindStore(const std::string& name) {
  const auto found = stores_.find(name);
  return found == stores_.end() ? nullptr : found->second.get();
}

void Database::Update(const std::string& name, std::span<const Row> rows, const Assignment& value) {
  if (Store* store = FindStore(name)) {
    for (const Row& row : rows) store->Set(row.id, {value});
    return;
  }
  for (const Row& row : rows) patches_[name].Set(row, std::string(value.field), value.text);
  clients_.clear();
}

void Database::Remove(const std::string& name, std::span<const Row> rows) {
  if (Store* store = FindStore(name)) {
    std::vector<int> numbers(rows.size());
    std::ranges::transform(rows, numbers.begin(), &Row::id);
    store->Remove(numbers);
    return;
  }
  for (const Row& row : rows) patches_[name].Remove(row);
  clients_.clear();
}

void Database::Forbid(const std::string& name, bool forbidden) {
  forbidden_[name] = forbidden;
  clients_.clear();
}

Database::Backup Database::Save() const {
  Backup backup{added_, patches_, stores_};
  for (const auto& [name, store] : stores_) backup.contents.emplace(name, *store);
  return backup;
}

void Database::Restore(const Backup& backup) {
  added_ = backup.added;
  patches_ = backup.patches;
  stores_ = backup.stores;
  for (const auto& [name, store] : stores_) store->Restore(backup.contents.at(name));
  clients_.clear();
}

const std::vector<Table>& Database::Tables(const std::string& client) {
  if (std::exchange(fillers_, faults_.extra_tables) != faults_.extra_tables) clients_.clear();
  std::vector<Table>& tables = clients_[client];
  if (tables.empty()) tables = Build(client);
  return tables;
}

std::vector<Table> Database::Build(const std::string& client) {
  const auto none = [] { return 0; };
  const DataSet& data = client == kMainClient ? data_ : second_;
  std::vector<Table> tables = SalesTables(data);
  tables.append_range(AwkwardTables(data));
  if (client == kDefaultClient) {
    for (Table& table : tables) table.size = none;
  }
  tables.append_range(SettingsTables());

  std::erase_if(tables, [&](const Table& table) { return added_.contains(table.name); });
  for (const auto& [name, table] : added_) {
    tables.push_back(table);
    if (table.HasClient() && client != kMainClient) tables.back().size = none;
  }
  tables.append_range(DictionaryTables(tables, fillers_));
  for (Table& table : tables) {
    if (table.HasClient()) table.fields.front().get = [client](const Row&) { return client; };
    if (client == kMainClient && patches_.contains(table.name)) patches_[table.name].Apply(table);
    if (forbidden_.contains(table.name)) table.forbidden = forbidden_[table.name];
    table.usage = &usage;
  }
  return tables;
}

}  // namespace sandbox::abap
