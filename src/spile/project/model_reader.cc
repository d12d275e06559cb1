#include "spile/project/model_reader.h"

#include <set>

#include "spile/project/project.h"
#include "spile/project/store_reader.h"

namespace spile::project {
namespace {

class ModelReader {
 public:
  ModelReader(const std::string& folder, Pass pass) : reader_(folder, pass) {}

  Result<model::Definition> Read(const Node& node) {
    CheckName(node);
    reader_.Expect(node, {"description", "destination", "currencies", "inputs", "tables"},
                   {"description", "inputs", "tables"});
    Distinct(node.Find("inputs"));
    model::Definition definition{.name = node.key,
                                 .description = Text(node.Find("description")),
                                 .destination = Text(node.Find("destination")),
                                 .currencies = Text(node.Find("currencies")),
                                 .place = node.Place()};
    for (const Node& table : Distinct(node.Find("tables"))) {
      if (!table.removes) definition.tables.push_back(ReadTableSpec(table));
    }
    return reader_.Finish(std::move(definition));
  }

 private:
  std::string Text(const Node* node) {
    const auto text = reader_.Text(node);
    return node == nullptr || reader_.in_use() ? text.value_or("") : node->text;
  }

  /// YAML takes `{value: nullif(a, b)}` for two entries.
  void Expect(const Node& map, const Names& keys) {
    for (const Node& entry : map.children) {
      if (!Contains(keys, entry.key) && entry.key.contains(')')) {
        reader_.Reject(entry, "inside {}, put an expression that holds a comma in quotes");
      }
    }
    reader_.Expect(map, keys, {"description"});
  }

  Names List(const Node* node) { return reader_.List(node).value_or(Names()); }

  Names Allowed(const Node& map, const Names& choices) {
    Names allowed = List(map.Find("allow"));
    for (std::string& word : allowed) {
      word = Lower(word);
      if (Contains(choices, word)) continue;
      reader_.Reject(*map.Find("allow"), Format("'allow' takes {} here, not '{}'",
                                                Join(choices, " and "), Abbreviate(word)));
    }
    return allowed;
  }

  void CheckName(const Node& node) {
    if (!node.key.empty() && SanitizeName(node.key) == node.key) return;
    reader_.Reject(node, Format("the name '{}' may hold only letters, digits and _, and cannot "
                                "begin with _",
                                Abbreviate(node.key)));
  }

  const std::vector<Node>& Distinct(const Node* map) {
    std::set<std::string> seen;
    for (const Node& entry : reader_.Entries(map)) {
      CheckName(entry);
      if (seen.insert(Lower(entry.key)).second) continue;
      reader_.Reject(entry,
                     Format("'{}' differs from another name only in letter case", entry.key));
    }
    return reader_.Entries(map);
  }

  model::ColumnSpec ReadColumnSpec(const Node& node) {
    if (node.kind != Node::Kind::kMap) {
      return {.name = node.key, .value = Text(&node), .place = node.Place()};
    }
    Expect(node, {"value", "type", "description", "allow"});
    const Names allowed = Allowed(node, {"double", "unscaled"});
    return {.name = node.key,
            .value = Text(reader_.Require(node, "value")),
            .type = Text(node.Find("type")),
            .description = Text(node.Find("description")),
            .allow_double = Contains(allowed, "double"),
            .allow_unscaled = Contains(allowed, "unscaled"),
            .place = node.Place()};
  }

  model::JoinSpec ReadJoinSpec(const Node& node) {
    Expect(node, {"table", "using", "on", "first", "type", "allow"});
    const Names allowed = Allowed(node, {"multiply", "drop"});
    return {.alias = node.key,
            .table = Text(reader_.Require(node, "table")),
            .using_fields = List(node.Find("using")),
            .on = Text(node.Find("on")),
            .first = Text(node.Find("first")),
            .inner = reader_.Choice(node.Find("type"), {"left", "inner"}) == "inner",
            .allow_multiply = Contains(allowed, "multiply"),
            .allow_drop = Contains(allowed, "drop"),
            .place = node.Place()};
  }

  model::Relationship ReadRelationship(const Node& node) {
    Expect(node, {"table", "columns", "enforce"});
    return {.name = node.key,
            .table = node.Find("table") != nullptr ? Text(node.Find("table")) : node.key,
            .columns = List(reader_.Require(node, "columns")),
            .enforce = reader_.Boolean(node.Find("enforce")).value_or(true),
            .place = node.Place()};
  }

  /// A profile may take an entry away.
  template <typename T>
  std::vector<T> Each(const Node* map, T (ModelReader::*read)(const Node&)) {
    std::vector<T> items;
    for (const Node& entry : reader_.Entries(map)) {
      if (!entry.removes) items.push_back((this->*read)(entry));
    }
    return items;
  }

  model::TableSpec ReadTableSpec(const Node& node) {
    Expect(node, {"description", "from", "as", "joins", "where", "aggregate", "key", "columns",
                  "relationships"});
    return {.name = node.key,
            .description = Text(node.Find("description")),
            .from = Text(reader_.Require(node, "from")),
            .joins = Each(node.Find("joins"), &ModelReader::ReadJoinSpec),
            .where = Text(node.Find("where")),
            .aggregate = reader_.Boolean(node.Find("aggregate")).value_or(false),
            .key = List(node.Find("key")),
            .columns = Each(node.Find("columns"), &ModelReader::ReadColumnSpec),
            .relationships = Each(node.Find("relationships"), &ModelReader::ReadRelationship),
            .place = node.Place(),
            .alias = Text(node.Find("as"))};
  }

  Reader reader_;
};

const Names kCsvInputKeys = {"delimiter",   "encoding",   "escape",     "null_value",
                             "header_line", "total_rows", "date_order", "decimal_separator"};

model::CsvSettings ReadCsvInput(const Node& input, Reader& reader) {
  using enum csv::TableSettings::Totals;
  constexpr int64_t kLastHeaderLine = 10'000;
  model::CsvSettings settings;
  const std::string delimiter = reader.Text(input.Find("delimiter")).value_or("");
  settings.dialect = {
      .encoding = reader.Choice(input.Find("encoding"), csv::Encodings()).value_or("utf-8"),
      .delimiter = delimiter == "tab" || delimiter == "\\t" ? "\t" : delimiter,
      .backslash = reader.Choice(input.Find("escape"), {"\"", "\\"}) == "\\"};
  settings.header_line = reader.Integer(input.Find("header_line"), 1, kLastHeaderLine).value_or(0);
  settings.null_value = reader.Text(input.Find("null_value")).value_or("");
  if (const auto totals = reader.Choice(input.Find("total_rows"), {"skip", "keep"})) {
    settings.totals = totals == "skip" ? kSkip : kKeep;
  }
  settings.decimal_separator =
      reader.Choice(input.Find("decimal_separator"), {".", ","}).value_or("");
  settings.date_order = reader.Choice(input.Find("date_order"), {"dmy", "mdy"}).value_or("");
  return settings;
}

}  // namespace

Result<model::Definition> ReadModel(const Node& node, const std::string& folder, Pass pass) {
  return ModelReader(folder, pass).Read(node);
}

Result<model::FileSettings> ReadInput(const Project& project, const Node& input, Pass pass) {
  using enum model::FileSettings::Kind;
  Reader reader(project.folder(), pass);
  reader.Entries(&input);
  const auto type = reader.Choice(reader.Require(input, "type"), {"parquet", "csv", "delta"});
  Names keys = {"type"};
  keys.append_range(StoreKeys());
  if (type.value_or("csv") == "csv") keys.append_range(kCsvInputKeys);
  reader.Expect(input, keys);
  model::FileSettings settings{.kind = type == "csv" ? kCsv : (type == "delta" ? kDelta : kParquet),
                               .store = ReadStore(input, reader),
                               .csv = ReadCsvInput(input, reader)};
  settings.store.cache_folder = project.CacheFolder();
  return reader.Finish(std::move(settings));
}

Status CheckModelNode(const Project& project, const Node& node) {
  SPILE_TRY(ReadModel(node, project.folder(), Pass::kCheck));
  if (const Node* inputs = node.Find("inputs")) {
    for (const Node& input : inputs->children) SPILE_TRY(ReadInput(project, input, Pass::kCheck));
  }
  for (const char* section : {"jobs", "models"}) {
    for (const Node& other : project.Section(section).children) {
      const bool itself = section == std::string_view("models") && other.key == node.key;
      if (itself || !EqualsIgnoringCase(SanitizeName(other.key), node.key)) continue;
      return FailAt(node, Format("the name '{}' is taken under {}, at {}; choose another", node.key,
                                 section, other.Place()));
    }
  }
  return {};
}

std::vector<TableName> ModelTables(const Project& project) {
  std::vector<TableName> names;
  for (const Node& model : project.Section("models").children) {
    const Node* tables = model.Find("tables");
    if (tables == nullptr) continue;
    for (const Node& table : tables->children) {
      if (!table.removes) names.push_back({model.key, table.key});
    }
  }
  return names;
}

}  // namespace spile::project
