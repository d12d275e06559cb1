#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pugixml.hpp>

#include "spile/source/odata/metadata.h"

// Gives meaning to the elements of CSDL, the language of `$metadata`.
namespace spile::odata {

/// Types a value of the primitive `edm_name`, given the element that holds its facets. Nothing if
/// that is no primitive type with a value in rows.
std::optional<Property> TypePrimitive(std::string_view edm_name, pugi::xml_node facets);

/// Reads the `sap:` attributes of a property's or parameter's element.
void ApplyAttributes(pugi::xml_node element, Property& property);

/// Reads the `sap:` attributes of an entity set's element.
void ApplyAttributes(pugi::xml_node element, Resource& resource);

/// Reads the annotations of OData's Capabilities vocabulary, which v4 has in their place.
void ApplyAnnotations(std::span<const pugi::xml_node> annotations, Resource& resource);

/// The annotation of `term`, whichever alias its vocabulary goes by; empty if there is none.
pugi::xml_node FindTerm(std::span<const pugi::xml_node> annotations, std::string_view term);

/// A navigation property that leads from each row of a set to many of another.
struct Navigation {
  std::string set;
  Names key;              ///< Of that set.
  Names foreign_key;      ///< The other's columns that hold it, if a referential constraint says.
  bool cascades = false;  ///< Deleting the row deletes those that it leads to.
};

/// Of the ways that lead to `child`, those that begin at its headers. Others begin at a customer, a
/// currency or the like, whose rows stay as they are when the child's change.
std::vector<ParentLink> ParentsAmong(std::vector<Navigation> ways, const Resource& child);

}  // namespace spile::odata
