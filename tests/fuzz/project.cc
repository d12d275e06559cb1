#include "spile/project/project.h"

#include "spile/importer/expression.h"
#include "spile/importer/filter.h"
#include "spile/model/csv/table.h"
#include "spile/model/sheet/mapping.h"
#include "spile/project/table_inserter.h"
#include "spile/project/yaml_writer.h"
#include "spile/settings/files.h"
#include "spile/settings/references.h"
#include "target.h"

namespace spile::fuzz {
namespace {

/// `spile.yaml`, then perhaps a form feed and a profile. Loading resolves no reference.
bool ProjectFile(std::string_view input) {
  Names files = Split(input, '\f');
  files.resize(2);
  const auto project = project::Project::Load(
      "/project", "qa", {{project::kProjectFile, files[0]}, {"spile.qa.yaml", files[1]}});
  Require(project || project.error().kind == ErrorKind::kUsage);
  return project.has_value();
}

/// `spile add` keeps every line that the user wrote, but for an empty `tables: {}`.
bool ProjectEdit(std::string_view input) {
  const auto edited = project::InsertTables(std::string(input), "j", "NEW: {mode: full}\n");
  if (!edited) return false;
  for (const std::string& line : Split(input, '\n')) {
    Require(line.contains("tables: {}") || edited->contains(line), *edited);
  }
  return true;
}

/// A key on one line, then a text. Both must be read back as they were written.
bool YamlText(std::string_view input) {
  using project::Yaml;
  if (!settings::IsText(input)) return false;
  const std::string key(TakeLine(input));
  // YAML limits the length of keys, and merges under `<<`.
  if (key.size() > 100 || key == "<<") return false;
  Yaml map = Yaml::Map();
  map.Set(key, input);
  Yaml document = Yaml::Map();
  document.Set("block", map).Comment(input).Remark(input);
  document.Set("flow", map).Inline();
  document.Set("list", Yaml::List({std::string(input)}));
  document.Set("off", map).Disable();
  const std::string text = document.Render();
  const project::Node root = Must(project::ParseYaml(text, "spile.yaml"));
  Require(root.Keys() == Names{"block", "flow", "list"}, text);
  for (const project::Node& holder : root.children) {
    Require(holder.Keys() == Names{holder.key == "list" ? "" : key}, text);
    const project::Node& value = holder.children.front();
    Require(value.kind == project::Node::Kind::kText, text);
    Require(!Must(settings::HasReferences(value.text)), text);
    Require(Must(settings::ResolveReferences(value.text, "/project")) == input, text);
  }
  return true;
}

/// Whatever the importer writes must load as a project.
bool ImportExport(std::string_view input) {
  const std::string path = WriteFile(EmptyFolder() + "/export.json", input);
  const auto translation = importer::Translate({{path}}, {}, {});
  if (!translation || translation->yaml.empty()) return false;
  const auto project =
      project::Project::Load("/project", "", {{project::kProjectFile, translation->yaml}});
  if (!project) Require(false, project.error().message + "\n" + translation->yaml);
  return true;
}

bool ImportExpression(std::string_view input) {
  using importer::Value;
  if (!settings::IsText(input)) return false;
  const importer::Request request;
  const Context context;
  importer::Session session(request, {}, context);
  const importer::Scope scope = [&](const std::string& name, std::span<const Value>) {
    if (name == "secret") return std::optional(Value::Text(session.unknowns.Opaque("a secret")));
    const Value item = Value::Map({Value::List({Value::Number(1)}).Named("a")});
    return name == "item" ? std::optional(item) : std::nullopt;
  };
  Names notes;
  const Value text = Value::Text(std::string(input));
  const Value value = input.starts_with('[') ? importer::ResolveArm(text, scope, session)
                                             : importer::Resolve(text, scope, session, notes);
  const std::string shown = session.unknowns.Show(value.ToText());
  Require(IsUtf8(shown), shown);
  return !importer::HasUnknowns(value.ToText());
}

bool ImportFilter(std::string_view input) {
  const auto translate = TakeChoice(input, 2) == 1 ? importer::AbapToSql : importer::ODataToSql;
  return settings::IsText(input) && translate(input);
}

bool MapsTables(const std::string& path) {
  Names notes;
  const auto sheet = model::ReadSheet(path);
  return sheet && model::TablesOfSheet(*sheet, notes);
}

/// The shared strings on one line, then a worksheet.
bool SheetXlsx(std::string_view input) {
  const std::string_view shared = TakeLine(input);
  return MapsTables(
      WriteFile(EmptyFolder() + "/mapping.xlsx",
                Zip({{"xl/sharedStrings.xml", shared}, {"xl/worksheets/sheet1.xml", input}})));
}

bool SheetCsv(std::string_view input) {
  return MapsTables(WriteFile(EmptyFolder() + "/mapping.csv", input));
}

std::optional<std::vector<Key>> CsvRows(std::string_view file, const csv::TableSettings& settings) {
  const std::string path = WriteFile(EmptyFolder() + "/input.csv", file);
  const auto layout = csv::FindLayout(path, settings.dialect, settings.header_line);
  std::vector<Key> rows;
  const auto keep = [&](const Batch& batch) {
    rows.append_range(SoundRows(batch));
    return Status();
  };
  if (!layout || !csv::ReadRows(path, *layout, settings, keep)) return std::nullopt;
  return rows;
}

bool CsvFile(std::string_view input) {
  csv::TableSettings settings{.totals = csv::TableSettings::Totals::kSkip};
  settings.dialect.encoding = TakeOneOf(input, Names{"utf-8", "utf-16", "shift_jis", "latin-1"});
  settings.dialect.delimiter = TakeOneOf(input, Names{"", ";", "||", "\u00A6"});
  settings.dialect.backslash = TakeChoice(input, 2) == 1;
  settings.header_line = static_cast<int64_t>(TakeChoice(input, 3));
  return CsvRows(input, settings).has_value();
}

/// Values between form feeds, saved as a spreadsheet would. They must be read back unchanged.
bool CsvValues(std::string_view input) {
  const std::string delimiter = TakeOneOf(input, Names{",", ";", "\t", "|"});
  const std::string line_end = TakeOneOf(input, Names{"\r\n", "\n"});
  if (!IsUtf8(input)) return false;
  std::string file = "Id" + delimiter + "Text" + line_end;
  std::vector<Key> rows;
  for (const std::string& value : Split(input, '\f')) {
    const std::string id = std::to_string(rows.size());
    const bool plain = value.find_first_of("\"\r\n" + delimiter) == std::string::npos;
    file += Format("{}{}{}{}", id, delimiter, plain ? value : Quote(value, '"'), line_end);
    rows.push_back({id, value.empty() ? std::nullopt : std::optional(value)});
  }
  const auto read = CsvRows(file, {});
  Require(!read || *read == rows, file);
  return read.has_value();
}

const bool kProject = Register({{"project", ProjectFile},
                                {"project_edit", ProjectEdit},
                                {"csv_file", CsvFile},
                                {"csv_values", CsvValues},
                                {"yaml_text", YamlText},
                                {"import_export", ImportExport},
                                {"import_expression", ImportExpression},
                                {"import_filter", ImportFilter},
                                {"sheet_xlsx", SheetXlsx},
                                {"sheet_csv", SheetCsv}});

}  // namespace
}  // namespace spile::fuzz
