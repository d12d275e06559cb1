#include "spile/source/ariba/layout.h"

#include <algorithm>

#include <arrow/type.h>

namespace spile::ariba {
namespace {

using Kind = Shape::Kind;

struct Field {
  std::string name;  ///< Its path, joined by `_`.
  Path path;
  Shape* shape;
};

/// The members of a struct at any depth, each before its own. Lists are not entered.
void ListFields(const Field& parent, std::vector<Field>& fields) {
  if (parent.shape->kind != Kind::kStruct) return;
  for (size_t i = 0; i < parent.shape->members.size(); ++i) {
    Shape& member = parent.shape->members[i];
    Field field{parent.path.empty() ? member.name : parent.name + "_" + member.name, parent.path,
                &member};
    field.path.push_back(i);
    fields.push_back(field);
    ListFields(field, fields);
  }
}

std::vector<Field> FieldsOf(Shape& record) {
  std::vector<Field> fields;
  ListFields({.shape = &record}, fields);
  return fields;
}

const Field* FindField(const std::vector<Field>& fields, const std::string& dotted) {
  const std::string name = ReplaceAll(dotted, ".", "_");
  const auto found = std::ranges::find_if(fields, [&](const Field& field) {
    return EqualsIgnoringCase(field.name, name) ||
           (field.shape->kind == Kind::kDay && EqualsIgnoringCase(field.name + "_Day", name));
  });
  return found == fields.end() ? nullptr : &*found;
}

std::unexpected<Error> NoField(std::string_view setting, const std::string& name,
                               const std::vector<Field>& fields) {
  Names names;
  for (const Field& field : fields) names.push_back(field.name);
  return Fail(ErrorKind::kUsage, "{}: there is no column {}{}", setting, Abbreviate(name),
              DidYouMean(name, names));
}

Status Retype(Shape& record, const std::string& name, const Type& type) {
  const std::vector<Field> fields = FieldsOf(record);
  const Field* field = FindField(fields, name);
  if (field == nullptr) return NoField("types", name, fields);
  Shape& shape = *field->shape;
  const bool text = type->id() == arrow::Type::STRING;
  if (!shape.leaf && !text) {
    return Fail(ErrorKind::kUsage, "types: {} is an {}, which can only become a string, as JSON",
                name, shape.source_type);
  }
  if (shape.kind != Kind::kDay) shape.kind = text ? Kind::kAny : Kind::kScalar;
  shape.leaf = type;
  shape.members.clear();
  return {};
}

/// Adds the field itself or, for a struct, the plain fields within it.
Status AddToKey(const Field& field, std::vector<Field>& key) {
  std::vector<Field> parts = {field};
  ListFields(field, parts);
  for (const Field& part : parts) {
    if (part.shape->kind == Kind::kList) {
      return Fail(ErrorKind::kUsage, "the list {} cannot be part of a key; set `key`", part.name);
    }
    if (part.shape->leaf && !std::ranges::contains(key, part.path, &Field::path)) {
      key.push_back(part);
    }
  }
  return {};
}

Status AddColumn(const Field& field, Layout& layout) {
  const auto [known, added] = layout.paths.emplace(field.name, field.path);
  if (known->second != field.path) {
    return Fail(ErrorKind::kUsage,
                "two fields would both become the column {}; keep the nested one as JSON with "
                "`types`",
                field.name);
  }
  if (added) {
    layout.columns.push_back({.name = field.name,
                              .type = field.shape->ArrowType(),
                              .source_type = field.shape->source_type,
                              .filterable = false,
                              .sortable = field.shape->leaf != nullptr});
  }
  return {};
}

}  // namespace

Result<Layout> MakeLayout(Shape record, const Names& source_key, const ObjectSettings& settings) {
  Layout layout{std::move(record)};
  for (const auto& [name, type] : settings.types) SPILE_TRY(Retype(layout.record, name, type));
  const std::vector<Field> fields = FieldsOf(layout.record);
  std::vector<Field> key;
  for (const std::string& name : settings.key.value_or(source_key)) {
    if (const Field* field = FindField(fields, name)) {
      SPILE_TRY(AddToKey(*field, key));
    } else if (settings.key) {
      return NoField("key", name, fields);
    } else {
      layout.unselected_key.push_back(name);
    }
  }
  if (!layout.unselected_key.empty()) key.clear();
  for (const Field& field : key) {
    SPILE_TRY(AddColumn(field, layout));
    layout.key.push_back(field.name);
  }
  for (const Field& field : fields) {
    const bool column =
        settings.flatten ? field.shape->kind != Kind::kStruct : field.path.size() == 1;
    if (column) SPILE_TRY(AddColumn(field, layout));
  }
  return layout;
}

}  // namespace spile::ariba
