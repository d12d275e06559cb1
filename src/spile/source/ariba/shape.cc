#include "spile/source/ariba/shape.h"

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

}  // namespace spile::ariba
