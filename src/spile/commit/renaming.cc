#include "spile/commit/renaming.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/stage/part.h"

namespace spile {

std::string SourceOf(const ColumnSources& sources, const std::string& column) {
  for (const auto& [name, source] : sources) {
    if (EqualsIgnoringCase(name, column)) return source;
  }
  return column;
}

bool Renaming::Changes() const { return schema && schema->field_names() != old_names; }

Names Renaming::NewNames(const Names& stored) const {
  Names names;
  for (const std::string& name : stored) {
    const auto found = std::ranges::find_if(
        old_names, [&](const std::string& old) { return EqualsIgnoringCase(old, name); });
    if (found == old_names.end()) continue;
    names.push_back(schema->field(static_cast<int>(found - old_names.begin()))->name());
  }
  return names;
}

Renaming FollowNames(const Schema& stored, const ColumnSources& stored_sources,
                     const arrow::Schema& loaded, const ColumnSources& loaded_sources) {
  if (!stored) return {};
  std::map<std::string, std::string> loaded_names;
  for (const std::string& name : loaded.field_names()) {
    loaded_names[Lower(SourceOf(loaded_sources, name))] = name;
  }
  const auto has_name_and_source = [&](const std::string& name) {
    return FindField(loaded, name) &&
           EqualsIgnoringCase(SourceOf(loaded_sources, name), SourceOf(stored_sources, name));
  };
  for (const std::string& name : stored->field_names()) {
    if (has_name_and_source(name)) loaded_names.erase(Lower(SourceOf(stored_sources, name)));
  }
  Renaming renaming{.old_names = stored->field_names()};
  arrow::FieldVector fields;
  for (const auto& field : stored->fields()) {
    const std::string source = SourceOf(stored_sources, field->name());
    std::string name = field->name();
    if (const auto wanted = loaded_names.extract(Lower(source))) {
      name = wanted.mapped();
    } else if (FindField(loaded, name) && !has_name_and_source(name)) {
      while (FindField(loaded, name) || FindField(*stored, name)) name += "_old";
    }
    if (name != source) renaming.sources[name] = source;
    fields.push_back(field->WithName(name));
  }
  renaming.schema = arrow::schema(std::move(fields));
  return renaming;
}

}  // namespace spile
