#pragma once

#include <vector>

#include "spile/source/abap/table/reader.h"
#include "spile/source/source.h"

namespace spile::abap {

/// The header of one of SAP's own item tables. The dictionary does not tell a header from any other
/// check table, and orders, deliveries and invoices all call their number VBELN.
std::vector<ParentLink> KnownParents(const Description& table);

/// Fails if `object`, opened as `name`, is a table of ECC that S/4HANA does not fill, or one whose
/// compatibility view the reader took for a CDS entity. The dictionary tells neither.
Status CheckAgainstS4hana(const std::string& name, SourceObject& object, Reader& reader,
                          const Context& context);

}  // namespace spile::abap
