#include "spile/source/odata/overrides.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/core/condition.h"
#include "spile/http/url.h"
#include "spile/source/odata/literal.h"

namespace spile::odata {

std::vector<Column> ColumnsOf(const std::vector<Property>& properties) {
  std::vector<Column> columns;
  columns.reserve(properties.size());
  for (const Property& property : properties) columns.push_back(property.column);
  return columns;
}

Status Retype(const std::map<std::string, Type>& types, Resource& resource) {
  const std::vector<Column> columns = ColumnsOf(resource.properties);
  for (const auto& [name, type] : types) {
    const auto found = FindColumn(columns, name);
    if (!found) return WithContext("types", found.error());
    Property& property = resource.properties[*found - columns.data()];
    Column& column = property.column;
    const auto is_time = [](const Type& of) {
      return of->id() == arrow::Type::DATE32 || of->id() == arrow::Type::TIMESTAMP;
    };
    const bool same_kind = column.type->id() == type->id() ||
                           (IsExactNumber(*column.type) && IsExactNumber(*type)) ||
                           (property.edm != Edm::kDate && is_time(column.type) && is_time(type));
    if (!same_kind) column.filterable = column.sortable = column.time_of_day = false;
    property.converted = !same_kind;
    column.wall_clock = property.edm == Edm::kDateTime && type->id() == arrow::Type::TIMESTAMP;
    column.type = type;
  }
  return {};
}

std::map<std::string, Type> TypesFor(const ObjectSettings& object, const Resource& resource) {
  std::map<std::string, Type> types = object.types;
  if (object.type_mapping != TypeMapping::kDataFactory) return types;
  for (const Property& property : resource.properties) {
    const Column& column = property.column;
    const auto is_chosen = [&](const auto& chosen) {
      return EqualsIgnoringCase(chosen.first, column.name);
    };
    if (std::ranges::any_of(object.types, is_chosen)) continue;
    if (property.edm == Edm::kBinary || column.source_type == "Edm.Byte") {
      types[column.name] = arrow::utf8();
    } else if (property.edm == Edm::kDateTime) {
      types[column.name] = TimestampType();
    }
  }
  return types;
}

Result<Address> AddressOf(const Resource& resource,
                          const std::map<std::string, std::string>& arguments) {
  const std::vector<Column> parameters = ColumnsOf(resource.parameters);
  std::map<std::string, std::string> values;
  for (const auto& [name, value] : arguments) {
    if (!FindColumn(parameters, name)) {
      return Fail(ErrorKind::kUsage, "{} has no parameter {}{}", resource.name, Abbreviate(name),
                  DidYouMean(name, NamesOf(parameters)));
    }
    const auto bound = Bind({Condition::Op::kEqual, name, value}, parameters);
    if (!bound) return WithContext("parameters", bound.error());
    values[bound->column] = bound->value;
  }
  Address address{http::Encode(resource.name)};
  Names inside;
  for (const Property& parameter : resource.parameters) {
    const std::string& name = parameter.column.name;
    const bool given = values.contains(name);
    if (!given && parameter.required) {
      return Fail(ErrorKind::kUsage, "{} needs the parameter {} ({})", resource.name, name,
                  TypeName(*parameter.column.type));
    }
    const std::string literal = given ? ToLiteral(parameter, values[name], resource.v4) : "null";
    if (given) address.arguments.emplace_back(name, literal);
    inside.push_back(http::Encode(name) + "=" + ReplaceAll(http::Encode(literal), "%27", "'"));
  }
  const bool view = resource.kind == Resource::Kind::kView;
  if (view || (resource.v4 && resource.kind == Resource::Kind::kFunction)) {
    address.path += "(" + Join(inside, ",") + ")";
    if (view) address.path += "/" + http::Encode(resource.navigation);
    address.arguments.clear();
  }
  return address;
}

}  // namespace spile::odata
