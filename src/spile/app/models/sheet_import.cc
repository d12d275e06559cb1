#include <algorithm>
#include <set>

#include "spile/app/models/files.h"
#include "spile/model/sheet/mapping.h"
#include "spile/project/model_writer.h"
#include "spile/project/names.h"
#include "spile/project/yaml_writer.h"
#include "spile/settings/files.h"

namespace spile::app {
namespace {

using project::MapNode;
using project::TextNode;

/// For each of `wanted`, a name that a project takes, that is not `taken`, and that no other gets.
/// Those that are such names already come first.
std::map<std::string, std::string> DistinctNames(Names wanted, std::set<std::string> taken) {
  std::ranges::stable_partition(wanted,
                                [](const auto& it) { return project::SanitizeName(it) == it; });
  std::map<std::string, std::string> names;
  for (const std::string& name : wanted) {
    const std::string tidy = project::TidyName(name, "table");
    const bool free = taken.insert(Lower(tidy)).second;
    names[name] = free ? tidy : project::TakeName(tidy, taken);
  }
  return names;
}

/// The entry `name` of `inputs`, for the file or folder in `folder` that is called `table` or
/// `name`, if there is one.
Result<std::optional<project::Node>> FindInput(const project::Project& project,
                                               const std::string& folder, const std::string& table,
                                               const std::string& name) {
  SPILE_ASSIGN(const Names entries, settings::NamesInFolder(folder));
  for (const std::string& entry : entries) {
    const std::string stem = entry.substr(0, entry.find('.'));
    if (!EqualsIgnoringCase(stem, table) && !EqualsIgnoringCase(stem, name)) continue;
    std::string path = folder + "/" + entry;
    Names names = settings::NamesInFolder(path).value_or(Names());
    const bool delta = Contains(names, "_delta_log");
    names.push_back(entry);
    const bool csv = std::ranges::any_of(names, [](const std::string& file) {
      return Lower(file).contains(".csv") || Lower(file).contains(".tsv");
    });
    const bool text = Lower(entry).ends_with(".txt");
    if (path.starts_with(project.folder() + "/")) path.erase(0, project.folder().size() + 1);
    return MapNode(name, {TextNode("type", delta ? "delta" : (csv || text ? "csv" : "parquet")),
                          TextNode("path", project::EscapeReferences(path))});
  }
  return std::nullopt;
}

/// Gives a sheet's tables names that a project takes, and keeps its text from being a `${...}`.
Names SanitizeSheet(std::vector<model::TableSpec>& tables, Names& notes) {
  const auto names = DistinctNames(model::NamesIn(tables), {});
  Names sources;
  for (model::TableSpec& table : tables) {
    const std::string& name = names.at(table.name);
    if (name != table.name) {
      notes.push_back(
          Format("{} is called {}, since a table's name holds only A to Z, digits and _",
                 Abbreviate(table.name), name));
    }
    table.name = name;
    AddMissing(sources, Names{table.from});
    for (const model::JoinSpec& join : table.joins) AddMissing(sources, Names{join.table});
    EscapeForeignText(table);
  }
  return sources;
}

/// Names for those of `sources` that nothing holds yet.
std::map<std::string, std::string> NameMissing(const project::Project& project, Names sources,
                                               const FoundTables& held) {
  std::erase_if(sources, [&](const auto& source) { return held.bindings.contains(Lower(source)); });
  std::set<std::string> taken;
  for (const TableName& table : project.Tables()) {
    if (table.job == held.job) taken.insert(Lower(table.table));
  }
  return DistinctNames(std::move(sources), std::move(taken));
}

void PointAtSources(std::vector<model::TableSpec>& tables, const model::Bindings& bindings) {
  for (model::TableSpec& table : tables) {
    const std::string alias = std::exchange(table.from, bindings.at(Lower(table.from)));
    if (!EqualsIgnoringCase(PrimaryAlias(table), alias))
      table.alias = project::EscapeReferences(alias);
    for (model::JoinSpec& join : table.joins) join.table = bindings.at(Lower(join.table));
  }
}

Result<model::Sheet> ReadSheets(const SheetRequest& request) {
  SPILE_ASSIGN(model::Sheet sheet, model::ReadSheet(request.sheet, request.encoding));
  if (request.joins.empty()) return sheet;
  SPILE_ASSIGN(const model::Sheet joins, model::ReadSheet(request.joins, request.encoding));
  if (joins.joins.empty()) return Fail(ErrorKind::kUsage, "{} holds no joins", request.joins);
  sheet.joins = joins.joins;
  return sheet;
}

}  // namespace

Result<ModelDraft> ImportModel(const project::Project& project, const SheetRequest& request) {
  SPILE_ASSIGN(const model::Sheet sheet, ReadSheets(request));
  ModelDraft draft{.definition = {.name = request.name}};
  model::Definition& definition = draft.definition;
  SPILE_ASSIGN(definition.tables, TablesOfSheet(sheet, draft.notes));
  const Names sources = SanitizeSheet(definition.tables, draft.notes);
  SPILE_ASSIGN(FoundTables held,
               request.files.empty() ? FindTables(project, sources, request.job) : FoundTables());
  if (!request.job.empty() && held.job.empty()) {
    SPILE_ASSIGN(const auto tables, project.Select({request.job}));
    held.job = tables.front().job;
  }
  project::Node inputs = MapNode("inputs", {});
  for (const auto& [table, name] : NameMissing(project, sources, held)) {
    held.bindings[Lower(table)] = (held.job.empty() ? "" : held.job + ".") + name;
    std::optional<project::Node> input;
    if (!request.files.empty()) {
      SPILE_ASSIGN(input,
                   FindInput(project, settings::AbsolutePath(".", request.files), table, name));
    }
    if (input) {
      inputs.children.push_back(*std::move(input));
    } else if (held.job.empty()) {
      draft.notes.push_back(
          Format("nothing holds {} yet; add it under the model's `inputs`, or to "
                 "a job and import again",
                 Abbreviate(table)));
    } else {
      draft.notes.push_back(
          Format("add {} to the tables of {}{}", Abbreviate(table), held.job,
                 name == project::SanitizeName(table) ? "" : ", as the `object` of " + name));
    }
  }
  PointAtSources(definition.tables, held.bindings);
  SPILE_ASSIGN(definition.destination, ChooseDestination(project, request.destination, held.job));
  const project::Node* saved = project.Section("models").Child(request.name);
  const bool keeps_inputs = saved != nullptr && request.files.empty();
  draft.texts[OwnFile(request.name)] =
      ModelFileText(definition, keeps_inputs ? saved->Find("inputs") : &inputs);
  return draft;
}

}  // namespace spile::app
