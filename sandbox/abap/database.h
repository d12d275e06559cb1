#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sandbox/abap/patch.h"
#include "sandbox/abap/store.h"
#include "sandbox/abap/table.h"
#include "sandbox/system/faults.h"

namespace sandbox::abap {

/// The tables of every client, laid out when they are first asked for. Not thread-safe.
class Database {
 public:
  static constexpr const char* kMainClient = "100";
  static constexpr const char* kDefaultClient = "000";

  using StoresByName = std::map<std::string, std::shared_ptr<Store>>;

  struct Backup {
    std::map<std::string, Table> added;
    std::map<std::string, Patch> patches;
    StoresByName stores;
    std::map<std::string, Store> contents;  ///< What the stores held.
  };

  Database(uint64_t seed, const DataSet& data, const Faults& faults)
      : data_(data), second_(seed + 1, kSecondClientOrders), faults_(faults) {}

  static bool IsClient(std::string_view client) {
    return client == kMainClient || client == kDefaultClient || client == "200";
  }

  /// Null if there is none. Valid until the next call.
  const Table* Find(const std::string& client, const std::string& name);

  /// Visits every object of the dictionary, in no order.
  void ForEach(const std::string& client, const std::function<void(const Table&)>& visit);

  /// Adds a table or replaces the one of that name. If it has a client, it is the main one.
  void Add(Table table);
  /// Adds in the same way an empty table, and gives the store to fill.
  std::shared_ptr<Store> AddStore(Table definition);
  /// Null unless a store holds the table.
  Store* FindStore(const std::string& name);
  const StoresByName& Stores() const { return stores_; }

  /// These two change rows of the main client in any table, and nothing else. Keys cannot change.
  void Update(const std::string& name, std::span<const Row> rows, const Assignment& value);
  void Remove(const std::string& name, std::span<const Row> rows);

  /// Takes the user's authorisation for a table away, or gives it back.
  void Forbid(const std::string& name, bool forbidden);

  Backup Save() const;
  /// Stores stay the same objects, so whoever held one at the time of the backup may go on with it.
  void Restore(const Backup& backup);

  std::string system_id = "SBX";
  Usage usage;  ///< Every table counts into it.

 private:
  static constexpr int kSecondClientOrders = 40;

  const std::vector<Table>& Tables(const std::string& client);
  std::vector<Table> Build(const std::string& client);

  const DataSet& data_;
  DataSet second_;
  const Faults& faults_;
  std::map<std::string, Table> added_;
  StoresByName stores_;
  std::map<std::string, Patch> patches_;
  std::map<std::string, bool> forbidden_;
  std::map<std::string, std::vector<Table>> clients_;
  int fillers_ = 0;
  Table filler_;
};

}  // namespace sandbox::abap
