#include "spile/project/project.h"

#include "spile/importer/expression.h"
#include "spile/importer/filter.h"
#include "spile/model/sheet/mapping.h"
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

const bool kProject = Register({{"project", ProjectFile},
                                {"yaml_text", YamlText},
                                {"import_export", ImportExport},
                                {"import_expression", ImportExpression},
                                {"import_filter", ImportFilter},
                                {"sheet_xlsx", SheetXlsx},
                                {"sheet_csv", SheetCsv}});

}  // namespace
}  // namespace spile::fuzz
