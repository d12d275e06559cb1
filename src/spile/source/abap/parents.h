#pragma once

#include <vector>

#include "spile/source/source.h"

namespace spile::abap {

/// The header of one of SAP's own item tables. The dictionary does not tell a header from any other
/// check table, and orders, deliveries and invoices all call their number VBELN.
std::vector<ParentLink> KnownParents(const Description& table);

}  // namespace spile::abap
