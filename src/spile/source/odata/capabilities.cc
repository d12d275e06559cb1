#include "spile/source/odata/capabilities.h"

#include "spile/source/kit/xml.h"

namespace spile::odata {
namespace {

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

void ApplyFilterRestrictions(pugi::xml_node record, Resource& resource) {
  Override(Constant(RecordMember(record, "RequiresFilter"), "Bool"), resource.requires_filter);
  if (Constant(RecordMember(record, "Filterable"), "Bool") == "false") {
    for (Property& property : resource.properties) property.column.filterable = false;
  }
  for (Property* property :
       PropertiesListed(RecordMember(record, "NonFilterableProperties"), resource)) {
    property->column.filterable = false;
  }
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

void ApplySortRestrictions(pugi::xml_node record, Resource& resource) {
  if (Constant(RecordMember(record, "Sortable"), "Bool") == "false") {
    for (Property& property : resource.properties) property.column.sortable = false;
  }
  for (Property* property :
       PropertiesListed(RecordMember(record, "NonSortableProperties"), resource)) {
    property->column.sortable = false;
  }
}

}  // namespace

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
  ApplySortRestrictions(record("SortRestrictions"), resource);
}

pugi::xml_node FindTerm(std::span<const pugi::xml_node> annotations, std::string_view term) {
  for (const pugi::xml_node annotation : annotations) {
    if (After(Attribute(annotation, "Term"), '.') == term) return annotation;
  }
  return {};
}

}  // namespace spile::odata
