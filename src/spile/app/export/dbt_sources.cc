#include "spile/app/export/dbt_sources.h"

#include <algorithm>
#include <ranges>
#include <regex>

#include <yaml-cpp/emitter.h>

#include "spile/app/models/sessions.h"
#include "spile/app/run/model_runs.h"
#include "spile/commit/history_table.h"
#include "spile/core/secret.h"
#include "spile/destination/labelled_table.h"
#include "spile/destination/located_table.h"
#include "spile/settings/references.h"
#include "spile/table/position.h"

namespace spile::app {
namespace {

/// dbt renders every text as Jinja. This one renders as `text`.
std::string JinjaLiteral(const std::string& text) {
  static const std::regex opener(R"(\{(?=[{%#]))");
  return std::regex_replace(text, opener, "{{ '{' }}");
}

/// The same for a path or a database. What a variable gave spile, it gives dbt too.
Result<std::string> JinjaPlace(const std::string& place) {
  static const std::regex variable(R"(\$\{env:(\w+)\})");
  const std::string shown = Redact(place);
  if (shown == place) return JinjaLiteral(place);
  std::string jinja = std::regex_replace(JinjaLiteral(shown), variable, "{{ env_var('$1') }}");
  if (!jinja.contains("${") && settings::ResolveReferences(shown, "") == place) return jinja;
  return Fail(ErrorKind::kUsage,
              "its place may hold a secret: {}. Write the destination's path or database out, or "
              "take it from a variable that has no slash at its end",
              Abbreviate(shown));
}

/// What a table's rows keep to.
struct RowKey {
  Names columns;
  bool repeats = false;
};

RowKey KeyOfCopy(const Position& position) {
  const StoredSettings settings = position.settings.value_or(StoredSettings());
  RowKey key{position.source.key, settings.appends};
  for (std::string& column : key.columns) {
    const auto renamed =
        std::ranges::find(settings.sources, column, [](const auto& entry) { return entry.second; });
    if (renamed != settings.sources.end()) column = renamed->first;
  }
  return key;
}

RowKey KeyOfModelTable(const project::Project& project, const TableName& name) {
  const model::Definition model = ModelAsFarAsKnown(project, name.job);
  const model::TableSpec* table = model::Named(model.tables, name.table);
  // A reconciliation has a row for each figure that differs.
  return {table == nullptr || table->IsReconciliation() ? Names() : table->key};
}

/// dbt's own tests take one column, so a key of several is not tested for repeats.
Json KeyTests(const RowKey& key, const arrow::Schema& schema) {
  Json tests = {"not_null"};
  if (key.columns.size() > 1 || key.repeats) return tests;
  const Json current = {{"config", {{"where", Format("{} IS NULL", kValidToColumn)}}}};
  const bool is_history = schema.GetFieldByName(kValidToColumn) != nullptr;
  tests.push_back(is_history ? Json{{"unique", current}} : Json("unique"));
  return tests;
}

Result<Json> DbtTable(const std::string& name, const Table& table, const Location& location,
                      const RowKey& key) {
  Labels labels = LabelsOf(table);
  const auto describe = [&](const std::string& column, Json& entry) {
    const std::string& label = labels[Lower(column)];
    if (!label.empty()) entry["description"] = JinjaLiteral(Redact(label));
  };
  Json entry = {{"name", name}};
  describe("", entry);
  if (location.scan.empty()) {
    entry["identifier"] = location.table;
  } else {
    // dbt-duckdb passes it through Python's `str.format`.
    const std::string scan = ReplaceAll(ReplaceAll(location.scan, "{", "{{"), "}", "}}");
    SPILE_ASSIGN(entry["config"]["meta"]["external_location"], JinjaPlace(scan));
  }
  Json columns = Json::array();
  for (const auto& [field, stored] : std::views::zip(table.schema()->fields(), location.columns)) {
    Json column = {{"name", JinjaLiteral(stored.name)},
                   {"quote", true},
                   {"data_type", JinjaLiteral(stored.type)}};
    describe(field->name(), column);
    if (std::ranges::contains(key.columns, Lower(field->name()), Lower)) {
      entry["config"]["meta"]["key"].push_back(column["name"]);
      // In a test, dbt renders the name a second time, and does not double its quotes.
      if (stored.name.find_first_of("{\"") == std::string::npos) {
        column["data_tests"] = KeyTests(key, *table.schema());
      }
    }
    columns.push_back(std::move(column));
  }
  entry["columns"] = std::move(columns);
  return entry;
}

Result<Json> DbtSource(const std::string& job, const Location& location) {
  Json source = {{"name", job}, {"loader", "spile"}};
  if (!location.scan.empty()) return source;
  SPILE_ASSIGN(source["database"], JinjaPlace(location.database));
  source["schema"] = location.schema;
  source["quoting"] = {
      {"database", location.exact_database}, {"schema", true}, {"identifier", true}};
  return source;
}

class SourceList {
 public:
  SourceList(Workspace& workspace, const Context& context)
      : workspace_(workspace), context_(context) {}

  /// Adds a table of the project, with its children and its `_deleted` table.
  Status AddFamily(const TableName& name) {
    SPILE_ASSIGN(const auto destination, workspace_.DestinationOf(name));
    SPILE_ASSIGN(const auto table, destination->Open(name, context_));
    if (!table->version()) {
      context_.progress->Note(name.ToString() + " has never been written, and is left out");
      return {};
    }
    const project::Project& project = workspace_.project();
    if (IsModelTable(project, name)) return Add(name, *table, KeyOfModelTable(project, name));

    const Position position =
        Position::FromJson(table->position()).value_or(std::nullopt).value_or(Position());
    SPILE_TRY(Add(name, *table, KeyOfCopy(position)));
    Names relatives = std::ranges::to<Names>(std::views::keys(position.children));
    relatives.push_back(name.Deleted().table);
    for (const std::string& relative : relatives) {
      const TableName other{name.job, relative};
      if (std::ranges::contains(project.Tables(), other)) continue;
      SPILE_ASSIGN(const auto opened, destination->Open(other, context_));
      if (opened->version()) SPILE_TRY(Add(other, *opened, {}));
    }
    return {};
  }

  const Json& sources() const { return sources_; }

 private:
  Status Add(const TableName& name, const Table& table, const RowKey& key) {
    const auto* located = dynamic_cast<const LocatedTable*>(&table);
    if (located == nullptr) return Fail(ErrorKind::kUsage, "dbt cannot read its destination");
    SPILE_ASSIGN(const Location location, located->Locate());
    if (sources_.empty()) product_ = location.product;
    if (location.product != product_) {
      return Fail(ErrorKind::kUsage,
                  "dbt needs {} to read it, and {} for the tables before it. Name the jobs of one "
                  "kind",
                  location.product, product_);
    }
    if (sources_.empty() || sources_.back()["name"] != name.job) {
      SPILE_ASSIGN(sources_.emplace_back(), DbtSource(name.job, location));
    }
    SPILE_ASSIGN(sources_.back()["tables"].emplace_back(),
                 DbtTable(name.table, table, location, key));
    return {};
  }

  Workspace& workspace_;
  const Context& context_;
  std::string product_;
  Json sources_ = Json::array();
};

void EmitText(std::string text, YAML::Emitter& out) {
  static const Names kOtherTypes = {"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  // dbt's parser takes these for line ends even within quotes, and the emitter does not escape
  // them.
  text = ReplaceAll(ReplaceAll(text, "\u2028", "\n"), "\u2029", "\n");
  const bool is_word = !text.empty() && settings::IsMadeOf(text, "_") && !IsDigit(text.front()) &&
                       !Contains(kOtherTypes, Lower(text));
  if (!is_word) out << YAML::DoubleQuoted;
  out << text;
}

void Emit(const Json& value, YAML::Emitter& out) {
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, member] : value.items()) Emit(member, out << key);
    out << YAML::EndMap;
  } else if (value.is_array()) {
    if (std::ranges::all_of(value, &Json::is_string)) out << YAML::Flow;
    out << YAML::BeginSeq;
    for (const Json& item : value) Emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    EmitText(value, out);
  } else {
    out << value.dump();
  }
}

}  // namespace

Result<Json> DbtSources(Workspace& workspace, const Names& selectors, const Context& context) {
  SPILE_ASSIGN(const Selection selection, SelectTables(workspace.project(), selectors));
  std::vector<TableName> tables = selection.All();
  std::ranges::sort(tables);
  SourceList list(workspace, context);
  for (const TableName& table : tables) {
    const Status added = list.AddFamily(table);
    if (!added) return WithContext(table.ToString(), added.error());
  }
  if (list.sources().empty()) {
    return Fail(ErrorKind::kUsage, "there is no table to describe. Run `spile run` first");
  }
  return Json{{"version", 2}, {"sources", list.sources()}};
}

std::string DbtYaml(const Json& sources) {
  YAML::Emitter out;
  Emit(sources, out);
  return Format("# Written by `spile dbt`, which replaces any change.\n{}\n", out.c_str());
}

}  // namespace spile::app
