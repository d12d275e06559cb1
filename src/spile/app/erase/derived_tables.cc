#include "spile/app/erase/derived_tables.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "spile/app/models/sessions.h"
#include "spile/model/build.h"
#include "spile/model/dependencies.h"
#include "spile/project/model_reader.h"

namespace spile::app {
namespace {

/// A model's table that has been built.
struct BuiltTable {
  Names inputs;  ///< All that it is built from, or was at one of its tags.
  Names tags;
};

Status AddInputs(const Table& table, Names& inputs) {
  SPILE_ASSIGN(const auto record, model::BuildRecord::FromJson(table.position()));
  for (const auto& [name, version] : record.value_or(model::BuildRecord()).inputs) {
    AddMissing(inputs, Names{name});
  }
  return {};
}

Result<BuiltTable> DescribeBuilt(Table& table, const Context& context) {
  BuiltTable built;
  SPILE_TRY(AddInputs(table, built.inputs));
  const VersionedTable* versioned = VersionedTable::Of(table);
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(table));
  for (const Tag& tag : tags) {
    SPILE_ASSIGN(const auto tagged, versioned->At({tag.name}, context));
    SPILE_TRY(AddInputs(*tagged, built.inputs));
    built.tags.push_back(tag.name);
  }
  return built;
}

Result<std::map<std::string, BuiltTable>> BuiltTables(Workspace& workspace,
                                                      const Context& context) {
  std::map<std::string, BuiltTable> all;
  for (const TableName& name : project::ModelTables(workspace.project())) {
    SPILE_ASSIGN(const auto destination, workspace.DestinationOf(name));
    SPILE_ASSIGN(const auto table, destination->Open(name, context));
    if (!table->version()) continue;
    auto built = DescribeBuilt(*table, context);
    if (!built) return WithContext(name.ToString(), built.error());
    all[name.ToString()] = *std::move(built);
  }
  return all;
}

/// Fails only if that cannot be told, as when a store does not answer.
Result<bool> CanBeBuiltAtTag(const Workspace& workspace, const DerivedTable& table,
                             const Context& context) {
  Workspace tagged = workspace.At({table.tag});
  ModelSessions sessions(tagged, model::Session::Reach::kShapes);
  SPILE_ASSIGN(const auto place, sessions.Of(table.name));
  SPILE_ASSIGN(const auto stored, place.destination->Open(table.name, context));
  auto same = model::IsReproducible(place.session, place.table, *stored, context);
  if (same) return same;
  const ErrorKind kind = same.error().kind;
  return kind == ErrorKind::kNotFound || kind == ErrorKind::kUsage ? false : same;
}

Status BuildOne(Workspace& workspace, const TableName& table, const model::BuildOptions& options,
                const Context& context) {
  ModelSessions sessions(workspace, model::Session::Reach::kRows);
  SPILE_ASSIGN(const auto place, sessions.Of(table));
  SPILE_TRY(model::Build(place.session, place.table, *place.destination, options, context));
  return {};
}

}  // namespace

Result<std::vector<DerivedTable>> FindDerivedTables(Workspace& workspace, const TableName& table,
                                                    const Context& context) {
  SPILE_ASSIGN(const auto built, BuiltTables(workspace, context));
  const auto inputs = [&](const std::string& name) {
    return built.contains(name) ? built.at(name).inputs : Names();
  };
  std::vector<DerivedTable> tables;
  const auto names = std::ranges::to<Names>(std::views::keys(built));
  for (const std::string& name : model::InOrderOfNeed(names, inputs)) {
    if (!built.contains(name) || name == table.ToString() ||
        !Contains(model::InOrderOfNeed({name}, inputs), table.ToString())) {
      continue;
    }
    DerivedTable derived{ParseTableName(name)};
    ModelSessions sessions(workspace, model::Session::Reach::kShapes);
    SPILE_ASSIGN(const auto place, sessions.Of(derived.name));
    derived.is_history = place.table.writes_history;
    tables.push_back(derived);
    for (const std::string& tag : built.at(name).tags) {
      derived.tag = tag;
      const auto reads_lost_table = [&](const DerivedTable& other) {
        return other.tag == tag && !other.can_be_built &&
               Contains(inputs(name), other.name.ToString());
      };
      SPILE_ASSIGN(derived.can_be_built, std::ranges::any_of(tables, reads_lost_table)
                                             ? false
                                             : CanBeBuiltAtTag(workspace, derived, context));
      tables.push_back(derived);
    }
  }
  return tables;
}

Status BringHistoriesUpToDate(Workspace& workspace, const std::vector<DerivedTable>& tables,
                              const Context& context) {
  if (std::ranges::none_of(tables, &DerivedTable::is_history)) return {};
  for (const DerivedTable& table : tables) {
    const Status built =
        table.tag.empty() ? BuildOne(workspace, table.name, {}, context) : Status();
    if (!built) return WithContext(table.name.ToString(), built.error());
  }
  return {};
}

Status Rederive(Workspace& workspace, const DerivedTable& table, Micros erased_at,
                const Context& context) {
  model::BuildOptions options{.allow_mass_delete = true, .erased_at = erased_at};
  if (table.tag.empty()) return BuildOne(workspace, table.name, options, context);
  if (table.can_be_built) {
    Workspace tagged = workspace.At({table.tag});
    options.force = true;  // So that its record names the inputs by their numbers.
    return BuildOne(tagged, table.name, options, context);
  }
  SPILE_ASSIGN(const auto destination, workspace.DestinationOf(table.name));
  SPILE_ASSIGN(const auto stored, destination->Open(table.name, context));
  SPILE_TRY(VersionedTable::Of(*stored)->RemoveTag(table.tag));
  return {};
}

}  // namespace spile::app
