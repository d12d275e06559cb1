#include "spile/source/odata/csdl.h"

#include <algorithm>
#include <map>

#include <arrow/type.h>

#include "spile/core/decimal.h"
#include "spile/source/kit/xml.h"

namespace spile::odata {
namespace {

Type DecimalType(pugi::xml_node facets) {
  const int64_t precision =
      std::clamp<int64_t>(ParseInteger(Attribute(facets, "Precision")).value_or(99), 1, 99);
  const auto stated_scale = ParseInteger(Attribute(facets, "Scale"));
  if (stated_scale && *stated_scale >= 0 && Attribute(facets, "variable-scale") != "true") {
    const auto scale = static_cast<int>(std::min<int64_t>(*stated_scale, kMaxPrecision));
    return arrow::decimal128(std::clamp(static_cast<int>(precision), scale, kMaxPrecision), scale);
  }
  // The point floats, and services omit the scale of amounts that have one: leave room on both
  // sides. A value that still does not fit stops the run.
  const int64_t scale = std::min(precision, std::clamp<int64_t>(kMaxPrecision - precision, 10, 18));
  return arrow::decimal128(static_cast<int>(std::min<int64_t>(precision + scale, kMaxPrecision)),
                           static_cast<int>(scale));
}

void Override(std::string_view text, bool& flag) {
  if (text == "true" || text == "false") flag = text == "true";
}

/// A constant stands in an attribute or in a child element.
std::string_view Constant(pugi::xml_node holder, std::string_view kind) {
  const std::string_view attribute = Attribute(holder, kind);
  return attribute.empty() ? Trim(Child(holder, kind).child_value()) : attribute;
}

pugi::xml_node RecordMember(pugi::xml_node record, std::string_view name) {
  return record.find_child(
      [&](pugi::xml_node member) { return Attribute(member, "Property") == name; });
}

/// The properties at or below `path`.
std::vector<Property*> PropertiesAt(std::string_view path, Resource& resource) {
  std::vector<Property*> found;
  for (Property& property : resource.properties) {
    if ((Join(property.path, "/") + "/").starts_with(std::string(path) + "/")) {
      found.push_back(&property);
    }
  }
  return found;
}

std::vector<Property*> PropertiesListed(pugi::xml_node member, Resource& resource) {
  std::vector<Property*> found;
  for (const pugi::xml_node path : Child(member, "Collection")) {
    found.append_range(PropertiesAt(Trim(path.child_value()), resource));
  }
  return found;
}

Restriction RestrictionOf(std::string_view name) {
  if (name == "single-value" || name == "SingleValue") return Restriction::kSingleValue;
  if (name == "multi-value" || name == "MultiValue") return Restriction::kMultiValue;
  if (name == "interval" || name == "SingleRange") return Restriction::kInterval;
  return Restriction::kNone;
}

/// Takes an ability from all columns if `record` denies it, and from those that it lists as
/// `unable`.
void Restrict(pugi::xml_node record, std::string_view able, std::string_view unable,
              bool Column::* ability, Resource& resource) {
  if (Constant(RecordMember(record, able), "Bool") == "false") {
    for (Property& property : resource.properties) property.column.*ability = false;
  }
  for (Property* property : PropertiesListed(RecordMember(record, unable), resource)) {
    property->column.*ability = false;
  }
}

void ApplyFilterRestrictions(pugi::xml_node record, Resource& resource) {
  Override(Constant(RecordMember(record, "RequiresFilter"), "Bool"), resource.requires_filter);
  Restrict(record, "Filterable", "NonFilterableProperties", &Column::filterable, resource);
  for (Property* property :
       PropertiesListed(RecordMember(record, "RequiredProperties"), resource)) {
    property->required = true;
  }
  for (const pugi::xml_node rule :
       Child(RecordMember(record, "FilterExpressionRestrictions"), "Collection")) {
    const std::string_view path = Constant(RecordMember(rule, "Property"), "PropertyPath");
    for (Property* property : PropertiesAt(path, resource)) {
      property->restriction =
          RestrictionOf(Constant(RecordMember(rule, "AllowedExpressions"), "String"));
    }
  }
}

bool IsStrictSubset(const Names& some, const Names& all) {
  return !some.empty() && some.size() < all.size() &&
         std::ranges::all_of(some, [&](const std::string& name) { return Contains(all, name); });
}

/// The columns of `child` that name its header; empty if `way` begins at no header.
Names HeaderColumns(const Navigation& way, const Resource& child) {
  const bool c4c = way.key == Names{"ObjectID"} && child.Find("ParentObjectID") != nullptr;
  const Names usual = c4c ? Names{"ParentObjectID"} : way.key;
  const Names& columns = way.foreign_key.empty() ? usual : way.foreign_key;
  const bool declared = way.cascades && !way.foreign_key.empty();
  const bool owned = declared || (c4c && columns == usual) || IsStrictSubset(columns, child.key);
  const bool usable = std::ranges::all_of(columns, [&](const std::string& name) {
    return child.Find(name) != nullptr && child.Find(name)->column.filterable;
  });
  return owned && usable && columns.size() == way.key.size() ? columns : Names();
}

}  // namespace

std::optional<Property> TypePrimitive(std::string_view edm_name, pugi::xml_node facets) {
  static const std::map<std::string_view, std::pair<Edm, Type>> kPrimitives = {
      {"Edm.String", {Edm::kString, arrow::utf8()}},
      {"Edm.Boolean", {Edm::kBoolean, arrow::boolean()}},
      {"Edm.Byte", {Edm::kInteger, arrow::int16()}},
      {"Edm.SByte", {Edm::kInteger, arrow::int16()}},
      {"Edm.Int16", {Edm::kInteger, arrow::int16()}},
      {"Edm.Int32", {Edm::kInteger, arrow::int32()}},
      {"Edm.Int64", {Edm::kInt64, arrow::int64()}},
      {"Edm.Decimal", {Edm::kDecimal, nullptr}},
      {"Edm.Single", {Edm::kSingle, arrow::float32()}},
      {"Edm.Float", {Edm::kSingle, arrow::float32()}},
      {"Edm.Double", {Edm::kDouble, arrow::float64()}},
      {"Edm.Guid", {Edm::kGuid, arrow::utf8()}},
      {"Edm.Binary", {Edm::kBinary, arrow::binary()}},
      {"Edm.DateTime", {Edm::kDateTime, TimestampType()}},
      {"Edm.DateTimeOffset", {Edm::kDateTimeOffset, TimestampType()}},
      {"Edm.Date", {Edm::kDate, arrow::date32()}},
      {"Edm.Time", {Edm::kTime, arrow::utf8()}},
      {"Edm.TimeOfDay", {Edm::kTime, arrow::utf8()}},
      {"Edm.Duration", {Edm::kDuration, arrow::utf8()}},
  };
  const auto found = kPrimitives.find(edm_name);
  if (found == kPrimitives.end()) return std::nullopt;
  const auto& [edm, type] = found->second;
  Property property{.column = {.type = type}, .edm = edm};
  if (edm == Edm::kDecimal) property.column.type = DecimalType(facets);
  if (edm == Edm::kDateTime && Attribute(facets, "display-format") == "Date") {
    property.column.type = arrow::date32();
  } else {
    property.column.wall_clock = edm == Edm::kDateTime;
  }
  property.column.time_of_day = edm == Edm::kTime;
  return property;
}

void ApplyAttributes(pugi::xml_node element, Property& property) {
  // Only ever forbids, so that a complex value's limits hold for what is inside it.
  if (Attribute(element, "filterable") == "false") property.column.filterable = false;
  if (Attribute(element, "sortable") == "false") property.column.sortable = false;
  if (Attribute(element, "required-in-filter") == "true") property.required = true;
  if (Attribute(element, "FC_KeepInContent") == "false") property.outside_content = true;
  if (property.restriction == Restriction::kNone) {
    property.restriction = RestrictionOf(Attribute(element, "filter-restriction"));
  }
}

void ApplyAttributes(pugi::xml_node element, Resource& resource) {
  Override(Attribute(element, "pageable"), resource.pageable);
  Override(Attribute(element, "topable"), resource.topable);
  Override(Attribute(element, "countable"), resource.countable);
  Override(Attribute(element, "addressable"), resource.addressable);
  Override(Attribute(element, "requires-filter"), resource.requires_filter);
  Override(Attribute(element, "change-tracking"), resource.tracks_changes);
  resource.max_page_size = ParseInteger(Trim(Attribute(element, "maxpagesize"))).value_or(0);
}

void ApplyAnnotations(std::span<const pugi::xml_node> annotations, Resource& resource) {
  const auto record = [&](std::string_view term) {
    return Child(FindTerm(annotations, term), "Record");
  };
  Override(Constant(FindTerm(annotations, "TopSupported"), "Bool"), resource.topable);
  Override(Constant(FindTerm(annotations, "SkipSupported"), "Bool"), resource.pageable);
  Override(Constant(RecordMember(record("CountRestrictions"), "Countable"), "Bool"),
           resource.countable);
  if (FindTerm(annotations, "ChangeTracking")) {
    resource.tracks_changes =
        Constant(RecordMember(record("ChangeTracking"), "Supported"), "Bool") != "false";
  }
  ApplyFilterRestrictions(record("FilterRestrictions"), resource);
  Restrict(record("SortRestrictions"), "Sortable", "NonSortableProperties", &Column::sortable,
           resource);
}

pugi::xml_node FindTerm(std::span<const pugi::xml_node> annotations, std::string_view term) {
  for (const pugi::xml_node annotation : annotations) {
    if (After(Attribute(annotation, "Term"), '.') == term) return annotation;
  }
  return {};
}

std::vector<ParentLink> ParentsAmong(std::vector<Navigation> ways, const Resource& child) {
  if (std::ranges::any_of(ways, &Navigation::cascades)) {
    std::erase_if(ways, [](const Navigation& way) { return !way.cascades; });
  }
  std::vector<ParentLink> parents;
  for (const Navigation& way : ways) {
    const Names columns = HeaderColumns(way, child);
    const auto repeats = [&](const ParentLink& known) {
      return known.object == way.set && known.columns == columns;
    };
    if (columns.empty() || std::ranges::any_of(parents, repeats)) continue;
    parents.push_back({way.set, columns, way.key});
  }
  // An order and its item may both own a schedule line. Of a material and a plant, only one owns
  // their pair, and nothing says which.
  std::ranges::sort(parents, {}, [](const ParentLink& parent) { return parent.columns.size(); });
  const auto rivals = [](const ParentLink& upper, const ParentLink& lower) {
    return !IsStrictSubset(upper.columns, lower.columns);
  };
  if (std::ranges::adjacent_find(parents, rivals) != parents.end()) parents.clear();
  return parents;
}

}  // namespace spile::odata
