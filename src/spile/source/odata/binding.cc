#include <algorithm>
#include <map>
#include <string>

#include <arrow/type.h>

#include "spile/core/condition.h"
#include "spile/http/settings.h"
#include "spile/http/url.h"
#include "spile/source/odata/literal.h"
#include "spile/source/odata/metadata.h"
#include "spile/source/odata/odata_object.h"

namespace spile::odata {
namespace {

/// Where a resource's rows are, given the user's arguments.
struct Address {
  std::string path;  ///< Encoded, relative to the service.
  http::Fields arguments;
};

/// Gives columns the types that the user wants. One that becomes another kind of value can no
/// longer be compared by the service.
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

/// The columns that `object`'s `types` and `type_mapping` want as another type than their own.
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

/// Fails for an argument that is unknown, missing or of the wrong type.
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

/// All that a verdict on a resource depends on. The URL's query may hold secrets.
std::string SubjectOf(const Settings& settings, const Service& service, const Resource& resource) {
  Names parts = {Split(settings.http.url, '?').front(), service.path, resource.name};
  if (const auto client = ClientOf(settings)) parts.push_back(*client);
  for (const Property& property : resource.properties) {
    parts.push_back(property.column.name + " " + property.column.source_type);
  }
  return Join(parts, "\n");
}

/// `BoundResource::probed`, from the resource with the table's types and with the service's own.
Resource AsProbed(Resource resource, const Resource& original) {
  // SEGW calls every property unfilterable until it is told otherwise, whatever the code does.
  const bool tries_any = !resource.v4 && !resource.c4c && !resource.IsTrusted();
  for (Property& property : resource.properties) {
    if (property.converted) {
      property = *original.Find(property.column.name);
      property.converted = true;
    }
    if (tries_any) property.column.filterable = property.edm != Edm::kJson;
  }
  return resource;
}

}  // namespace

Result<std::unique_ptr<const BoundResource>> BindResource(std::shared_ptr<http::Client> client,
                                                          const Settings& settings,
                                                          const Service& service,
                                                          const ObjectSettings& object) {
  SPILE_ASSIGN(Resource resource, service.metadata->Find(object.name));
  resource.c4c = settings.c4c;
  for (Property& property : resource.properties) {
    Column& column = property.column;
    column.change_marker = column.name == kChangeMode || column.name == kChangeCounter;
  }
  // Each request with its own offset or range would start an extraction of its own.
  if (resource.IsOdp() && resource.tracks_changes) resource.pageable = resource.topable = false;
  const Resource original = resource;
  SPILE_TRY(Retype(TypesFor(object, resource), resource));
  SPILE_ASSIGN(RawQuery raw, ParseRawQuery(object.query, resource));
  auto key = SelectColumns(ColumnsOf(resource.properties), object.key.value_or(resource.key));
  if (!key) return WithContext("key", key.error());
  std::erase_if(*key, [](const Column& column) { return column.change_marker; });
  const auto connect = [&](Address address) -> Result<std::unique_ptr<Endpoint>> {
    if (resource.name.starts_with("TerminateDeltasFor")) {
      return Fail(ErrorKind::kUsage, "{} ends a subscription; `spile position reset` does that",
                  resource.name);
    }
    address.arguments.append_range(raw.others);
    return std::make_unique<Endpoint>(std::move(client), settings, service.path + address.path,
                                      std::move(address.arguments));
  };
  constexpr int64_t kC4cPageSize = 1000;
  int64_t page_size = settings.page_size;
  if (settings.c4c) page_size = std::min(page_size, kC4cPageSize);
  if (resource.max_page_size > 0) page_size = std::min(page_size, resource.max_page_size);
  return std::unique_ptr<const BoundResource>(new BoundResource{
      resource, AsProbed(resource, original), NamesOf(*key), raw, page_size,
      AddressOf(resource, object.parameters).and_then(connect),
      Verdicts(settings.http.state_folder, SubjectOf(settings, service, resource))});
}

}  // namespace spile::odata
