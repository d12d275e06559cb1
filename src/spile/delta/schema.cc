#include "spile/delta/schema.h"

#include <algorithm>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/stage/part.h"

namespace spile::delta {
namespace {

using OrderedJson = nlohmann::ordered_json;

constexpr int kMaxDepth = 64;

const std::vector<std::pair<std::string, Type>>& PlainTypes() {
  static const std::vector<std::pair<std::string, Type>> types = {
      {"string", arrow::utf8()},      {"boolean", arrow::boolean()},
      {"byte", arrow::int8()},        {"short", arrow::int16()},
      {"integer", arrow::int32()},    {"long", arrow::int64()},
      {"float", arrow::float32()},    {"double", arrow::float64()},
      {"date", arrow::date32()},      {"binary", arrow::binary()},
      {"timestamp", TimestampType()}, {"timestamp_ntz", arrow::timestamp(arrow::TimeUnit::MICRO)},
  };
  return types;
}

Result<Type> PlainType(const std::string& name) {
  for (const auto& [known, type] : PlainTypes()) {
    if (known == name) return type;
  }
  if (name.starts_with("decimal(")) {
    if (auto type = ParseType(name)) return type;
  }
  return Fail(ErrorKind::kRefused, "spile cannot read columns of the type {}", Abbreviate(name));
}

/// Reads a type, and notes on the way what its fields demand of writers.
struct TypeReader {
  bool physical = false;
  Names writer_features;

  Result<Type> Read(const OrderedJson& type) {
    if (type.is_string()) return PlainType(type.get<std::string>());
    if (type.at("type") == "array") {
      SPILE_ASSIGN(const Type element, Read(type.at("elementType")));
      return arrow::list(arrow::field("element", element));
    }
    if (type.at("type") == "map") {
      SPILE_ASSIGN(const Type key, Read(type.at("keyType")));
      SPILE_ASSIGN(const Type value, Read(type.at("valueType")));
      return arrow::map(key, value);
    }
    arrow::FieldVector fields;
    for (const OrderedJson& field : type.at("fields")) {
      SPILE_ASSIGN(const Type member, Read(field.at("type")));
      fields.push_back(arrow::field(NameOf(field), member));
    }
    return arrow::struct_(fields);
  }

  std::string NameOf(const OrderedJson& field) {
    const auto name = field.at("name").get<std::string>();
    const OrderedJson metadata = field.value("metadata", OrderedJson::object());
    for (const auto& [key, feature] : {std::pair{"delta.invariants", "invariants"},
                                       {"delta.generationExpression", "generatedColumns"},
                                       {"delta.identity.start", "identityColumns"}}) {
      if (metadata.contains(key))
        writer_features.push_back(Format("{} (on {})", feature, Abbreviate(name)));
    }
    return physical ? metadata.at("delta.columnMapping.physicalName").get<std::string>() : name;
  }
};

OrderedJson FieldEntry(const std::string& name, OrderedJson type) {
  return {{"name", name},
          {"type", std::move(type)},
          {"nullable", true},
          {"metadata", OrderedJson::object()}};
}

Result<OrderedJson> DeltaType(const arrow::Field& field) {
  if (field.type()->id() == arrow::Type::LIST) {
    SPILE_ASSIGN(OrderedJson element, DeltaType(*field.type()->field(0)));
    return OrderedJson{
        {"type", "array"}, {"elementType", std::move(element)}, {"containsNull", true}};
  }
  if (field.type()->id() == arrow::Type::STRUCT) {
    SPILE_TRY(CheckColumnNames(arrow::Schema(field.type()->fields())));
    OrderedJson fields = OrderedJson::array();
    for (const auto& member : field.type()->fields()) {
      SPILE_ASSIGN(OrderedJson type, DeltaType(*member));
      fields.push_back(FieldEntry(member->name(), std::move(type)));
    }
    return OrderedJson{{"type", "struct"}, {"fields", std::move(fields)}};
  }
  if (field.type()->id() == arrow::Type::DECIMAL128) return TypeName(*field.type());
  for (const auto& [name, type] : PlainTypes()) {
    // A timestamp without a zone needs a newer protocol, and Fabric's SQL endpoint hides it.
    if (type->Equals(field.type()) && name != "timestamp_ntz") return name;
  }
  return Fail(ErrorKind::kData, "column {} is {}, which spile does not write to Delta tables",
              field.name(), TypeName(*field.type()));
}

}  // namespace

Result<Columns> ParseColumns(const std::string& text, bool mapped) try {
  bool too_deep = false;
  const OrderedJson root =
      OrderedJson::parse(text, [&](int depth, OrderedJson::parse_event_t, OrderedJson&) {
        too_deep = too_deep || depth > kMaxDepth;
        return !too_deep;
      });
  if (too_deep) return Fail(ErrorKind::kRefused, "its schema nests over {} levels", kMaxDepth);
  TypeReader reader;
  SPILE_ASSIGN(const Type logical, reader.Read(root));
  SPILE_ASSIGN(const Type physical, TypeReader{.physical = mapped}.Read(root));
  Columns columns{arrow::schema(logical->fields()),
                  arrow::schema(physical->fields()),
                  {},
                  std::move(reader.writer_features)};
  for (const OrderedJson& field : root.at("fields")) {
    if (!field.value("nullable", true)) columns.required.push_back(field.at("name"));
  }
  return columns;
} catch (const OrderedJson::exception& error) {
  return Fail(ErrorKind::kMalformed, "its schema is malformed: {}", Abbreviate(error.what()));
}

Result<std::string> FormatColumns(const arrow::Schema& schema, const std::string& previous) try {
  const OrderedJson before =
      previous.empty() ? OrderedJson::array() : OrderedJson::parse(previous).at("fields");
  OrderedJson fields = OrderedJson::array();
  for (const auto& field : schema.fields()) {
    const auto old = std::find_if(before.begin(), before.end(), [&](const OrderedJson& other) {
      return other.at("name") == field->name();
    });
    OrderedJson& entry =
        fields.emplace_back(old != before.end() ? *old : FieldEntry(field->name(), nullptr));
    if (old != before.end()) {
      SPILE_ASSIGN(const Type type, TypeReader().Read(old->at("type")));
      if (type->Equals(field->type())) continue;
    }
    SPILE_ASSIGN(entry["type"], DeltaType(*field));
  }
  return OrderedJson{{"type", "struct"}, {"fields", fields}}.dump();
} catch (const OrderedJson::exception& error) {
  return Fail(ErrorKind::kData, "cannot write the schema: {}", Abbreviate(error.what()));
}

Columns ColumnsNamed(const Columns& columns, const Names& names) {
  Names folded;
  for (const std::string& name : names) folded.push_back(Lower(name));
  arrow::FieldVector logical;
  arrow::FieldVector physical;
  for (int i = 0; i < columns.schema->num_fields(); ++i) {
    if (!Contains(folded, Lower(columns.schema->field(i)->name()))) continue;
    logical.push_back(columns.schema->field(i));
    physical.push_back(columns.physical->field(i));
  }
  return {.schema = arrow::schema(std::move(logical)),
          .physical = arrow::schema(std::move(physical))};
}

}  // namespace spile::delta
