#include "spile/source/ariba/layout.h"

#include <algorithm>
#include <ranges>

#include <arrow/type.h>

#include "spile/source/kit/json.h"

namespace spile::ariba {
namespace {

using Kind = Shape::Kind;

constexpr int kDefaultScale = 10;

/// Anything deeper stays JSON, since Delta readers limit how far a schema nests.
constexpr int kMaxDepth = 12;

/// A type is a name, or a list of names in which "null" says nothing. Empty if there are several.
std::string TypeOf(const Json& schema) {
  Names names;
  for (const Json& name : MemberOf(schema, "type")) names.push_back(Lower(TextOf(name)));
  std::erase(names, "null");
  return names.size() == 1 ? names.front() : "";
}

int ScaleIn(const Json& schema) {
  const Json& scale = MemberOf(schema, "scale");
  return scale.is_number_unsigned() && scale < kMaxPrecision ? scale.get<int>() : kDefaultScale;
}

class ShapeReader {
 public:
  ShapeReader(TypeMapping mapping, const ElementSchemas& elements)
      : exact_(mapping == TypeMapping::kExact), elements_(elements) {}

  Result<Shape> Read(const std::string& name, const Json& schema, const std::string& path,
                     int depth) {
    Shape shape{name, Kind::kAny, arrow::utf8(), TypeOf(schema)};
    if (depth > kMaxDepth) return shape;
    if (shape.source_type == "array") return ReadList(name, schema, path, depth);
    if (const Json& properties = MemberOf(schema, "properties");
        properties.is_object() && !properties.empty()) {
      return ReadStruct(name, properties, path, depth);
    }
    if (const Type type = ScalarType(shape.source_type, schema)) {
      shape.kind = Kind::kScalar;
      shape.leaf = type;
    }
    return shape;
  }

 private:
  Type ScalarType(const std::string& name, const Json& schema) const {
    if (name == "string") return arrow::utf8();
    if (name == "boolean") return arrow::boolean();
    if (name == "date") return TimestampType();
    if (name != "number" && name != "integer") return nullptr;
    return exact_ ? arrow::decimal128(kMaxPrecision, ScaleIn(schema)) : arrow::float64();
  }

  Result<Shape> ReadStruct(const std::string& name, const Json& properties, const std::string& path,
                           int depth) {
    Shape shape{name, Kind::kStruct, nullptr, "object"};
    for (const auto& [member, schema] : properties.items()) {
      SPILE_ASSIGN(shape.members.emplace_back(),
                   Read(member, schema, path.empty() ? member : path + "." + member, depth + 1));
    }
    const Shape& first = shape.members.front();
    if (exact_ && depth > 0 && shape.members.size() == 1 && first.name == kDayMember &&
        first.source_type == "date") {
      return Shape{name, Kind::kDay, TimestampType(), "date object"};
    }
    return shape;
  }

  Result<Shape> ReadList(const std::string& name, const Json& schema, const std::string& path,
                         int depth) {
    const Json& items = MemberOf(schema, "items");
    const Json& item = items.is_array() && !items.empty() ? items.front() : items;
    SPILE_ASSIGN(Shape element, Read(name, item, path, depth + 1));
    if (element.kind == Kind::kAny) {
      SPILE_ASSIGN(const std::string dimension, elements_(path));
      SPILE_ASSIGN(element, Read(name, ParseJson(dimension), path + "." + name, depth + 1));
    } else if (element.kind == Kind::kStruct && element.members.size() == 1) {
      const Shape inner = element.members.front();
      if (inner.name == name && (inner.kind == Kind::kStruct || inner.kind == Kind::kDay)) {
        element = inner;
      }
    }
    return Shape{name, Kind::kList, nullptr, "array", {std::move(element)}};
  }

  bool exact_;
  const ElementSchemas& elements_;
};

struct Field {
  std::string name;  ///< Its path, joined by `_`.
  Path path;
  Shape* shape;
};

/// The members of a struct at any depth, each before its own. Lists are not entered.
std::vector<Field> FieldsIn(const Field& parent) {
  if (parent.shape->kind != Kind::kStruct) return {};
  std::vector<Field> fields;
  for (size_t i = 0; i < parent.shape->members.size(); ++i) {
    Shape& member = parent.shape->members[i];
    Field field{parent.path.empty() ? member.name : parent.name + "_" + member.name, parent.path,
                &member};
    field.path.push_back(i);
    fields.push_back(field);
    fields.append_range(FieldsIn(field));
  }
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
  const Names names(std::from_range, std::views::transform(fields, &Field::name));
  return Fail(ErrorKind::kUsage, "{}: there is no column {}{}", setting, Abbreviate(name),
              DidYouMean(name, names));
}

Status Retype(Shape& record, const std::string& name, const Type& type) {
  const std::vector<Field> fields = FieldsIn({.shape = &record});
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
  parts.append_range(FieldsIn(field));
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

Type Shape::ArrowType() const {
  if (leaf) return leaf;
  if (kind == Kind::kList) return arrow::list(arrow::field("element", members.front().ArrowType()));
  arrow::FieldVector fields;
  for (const Shape& member : members)
    fields.push_back(arrow::field(member.name, member.ArrowType()));
  return arrow::struct_(fields);
}

Result<Shape> ParseShape(std::string_view schema, TypeMapping mapping,
                         const ElementSchemas& elements) {
  SPILE_ASSIGN(Shape shape, ShapeReader(mapping, elements).Read("", ParseJson(schema), "", 0));
  if (shape.kind == Kind::kStruct) return shape;
  return Fail(ErrorKind::kMalformed, "Ariba's reply holds no JSON schema with fields: {}",
              Abbreviate(schema));
}

Result<Layout> MakeLayout(Shape record, const Names& source_key, const ObjectSettings& settings) {
  Layout layout{std::move(record)};
  for (const auto& [name, type] : settings.types) SPILE_TRY(Retype(layout.record, name, type));
  const std::vector<Field> fields = FieldsIn({.shape = &layout.record});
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
