#include "spile/table/lost_files.h"

#include "spile/core/remedy.h"
#include "spile/table/position.h"

namespace spile {
namespace {

using TableCheck = std::function<Status(const Table&)>;

Status CheckDeleted(Destination& destination, const TableName& name, const TableCheck& check,
                    const Context& context) {
  if (!destination.Merges()) return {};
  SPILE_ASSIGN(const auto deleted, destination.Open(name.Deleted(), context));
  return check(*deleted);
}

std::vector<TableName> ChildrenOf(const TableName& name, const Table& table) {
  // A model's table has a record of another kind, and no children.
  const auto position = Position::FromJson(table.position()).value_or(std::nullopt);
  if (!position) return {};
  std::vector<TableName> children;
  children.reserve(position->children.size());
  for (const auto& [child, columns] : position->children) children.push_back({name.job, child});
  return children;
}

/// Applies `check` to `table`, its `_deleted` table and its children.
Status CheckFamily(Destination& destination, const TableName& name, const Table& table,
                   const TableCheck& check, const Context& context) {
  if (!destination.HoldsFiles() || !table.version()) return {};
  SPILE_TRY(check(table));
  for (const TableName& child : ChildrenOf(name, table)) {
    SPILE_ASSIGN(const auto opened, destination.Open(child, context));
    SPILE_TRY(check(*opened));
  }
  return CheckDeleted(destination, name, check, context);
}

}  // namespace

Status CheckFiles(Destination& destination, const TableName& name, const Table& table,
                  const Context& context) {
  const auto check = [&](const Table& one) {
    return one.CheckIntact(context).and_then([&] { return one.CheckDelivered(); });
  };
  return CheckFamily(destination, name, table, check, context);
}

Status CheckChildrenKeptUp(Destination& destination, const TableName& name, const Table& table,
                           const Context& context) {
  const auto position = Position::FromJson(table.position()).value_or(std::nullopt);
  for (const TableName& child : ChildrenOf(name, table)) {
    SPILE_ASSIGN(const auto opened, destination.Open(child, context));
    const auto own = Position::FromJson(opened->position()).value_or(std::nullopt);
    // A child commits just before its parent, and with the same time.
    const bool behind = own && own->read_at && own->read_at < position->read_at;
    if (opened->version() && !opened->overwritten() && !behind) continue;
    return Fail(ErrorKind::kData, Remedy::kReload, "another program has {} {}; load it again",
                !opened->version() ? "removed"
                : behind           ? "restored"
                                   : "overwritten",
                child.ToString());
  }
  return {};
}

Status CheckOrSalvage(const TableJob& job, const RunOptions& options, bool keeps_position,
                      Table& table, const Context& context) {
  const TableSettings& settings = job.settings;
  Destination& destination = *job.destination;
  if (!table.version() && settings.write == Write::kMerge && settings.deletes == Deletes::kMove) {
    return CheckDeleted(destination, settings.name, &Table::CheckWritable, context);
  }
  const TableCheck intact = [&](const Table& one) { return one.CheckIntact(context); };
  const auto position = Position::FromJson(table.position()).value_or(std::nullopt);
  const bool asked = options.full || (keeps_position && position && position->bookmarks.empty());
  const bool replaced = !keeps_position && !settings.HoldsOldValues();
  if (!asked && !replaced) {
    SPILE_TRY(CheckChildrenKeptUp(destination, settings.name, table, context));
    return CheckFamily(destination, settings.name, table, intact, context);
  }
  SPILE_TRY(table.Salvage(context));
  if (asked || !destination.HoldsFiles()) return {};
  return CheckDeleted(destination, settings.name, intact, context);
}

Status DropLostFiles(Destination& destination, const TableName& name, sql::Database& database,
                     const Context& context) {
  if (!destination.HoldsFiles()) return {};
  SPILE_ASSIGN(const auto table, destination.Open(name, context));
  SPILE_ASSIGN(const bool salvaged, table->Salvage(context));
  if (!salvaged && table->CheckDelivered()) return {};
  SPILE_TRY(
      table->Write({.schema = table->schema(), .position = table->position()}, database, context));
  return {};
}

}  // namespace spile
