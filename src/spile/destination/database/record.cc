#include "spile/destination/database/record.h"

#include <arrow/type.h>
#include <nlohmann/json.hpp>

namespace spile::database {
namespace {

using Document = nlohmann::json;

constexpr int kRecordFormat = 1;

/// A name, a list of a struct's members as pairs of name and type, or `{"list": TYPE}`.
Result<Document> TypeToJson(const arrow::DataType& type) {
  if (type.id() == arrow::Type::LIST) {
    SPILE_ASSIGN(Document element, TypeToJson(*type.field(0)->type()));
    return Document::object({{"list", std::move(element)}});
  }
  if (type.id() != arrow::Type::STRUCT) {
    if (ParseType(TypeName(type))) return Document(TypeName(type));
    return Fail(ErrorKind::kData, "a database table cannot hold the type {}", TypeName(type));
  }
  Document members = Document::array();
  for (const auto& field : type.fields()) {
    auto member = TypeToJson(*field->type());
    if (!member) return WithContext("column " + field->name(), member.error());
    members.push_back(Document::array({field->name(), *std::move(member)}));
  }
  return members;
}

Result<Type> TypeFromJson(const Document& json) {
  if (json.is_string()) return ParseType(json.get<std::string>());
  if (json.is_object()) {
    SPILE_ASSIGN(const Type element, TypeFromJson(json.at("list")));
    return arrow::list(element);
  }
  arrow::FieldVector fields;
  for (const Document& member : json) {
    SPILE_ASSIGN(const Type type, TypeFromJson(member.at(1)));
    fields.push_back(arrow::field(member.at(0), type));
  }
  return arrow::struct_(fields);
}

}  // namespace

Result<std::string> Record::ToJson() const {
  SPILE_ASSIGN(Document columns, TypeToJson(arrow::StructType(schema->fields())));
  const Document json = {{"format", kRecordFormat}, {"job", name.job}, {"table", name.table},
                         {"columns", columns},      {"key", key},      {"rows", rows},
                         {"position", position}};
  return json.dump(-1, ' ', false, Document::error_handler_t::replace);
}

Result<Record> Record::FromJson(std::string_view text) {
  try {
    const Document json = Document::parse(text);
    if (json.at("format") != kRecordFormat) {
      return Fail(ErrorKind::kMalformed, "its record has a newer format; upgrade spile");
    }
    SPILE_ASSIGN(const Type columns, TypeFromJson(json.at("columns")));
    Record record{{json.at("job"), json.at("table")},
                  arrow::schema(columns->fields()),
                  json.at("key"),
                  json.at("rows")};
    if (!json.at("position").is_null()) record.position = json["position"];
    return record;
  } catch (const Document::exception&) {
    return Fail(ErrorKind::kMalformed,
                "its row in _spile_tables is damaged; delete that row, rename or drop the table, "
                "and run again");
  }
}

}  // namespace spile::database
