#pragma once

#include <optional>
#include <vector>

#include "spile/table/projection.h"
#include "spile/table/recipe.h"

namespace spile {

/// Matches the table's open items, under the source's names. Fails if a column is missing.
Result<Condition> OpenItemsCondition(const OpenItems& items, const Description& table);

/// Whether the table copies any column that changes with an item's clearing or payment data.
bool CopiesOpenItemData(const OpenItems& items, const Projection& projection);

/// Conditions for the documents that must be read again: those with an item that is open in SAP or
/// in the copy, or was cleared since about `last_read`, and on which the two differ.
///
/// Only a few columns of each item are read to tell that.
Result<std::vector<Condition>> ChangedOpenItems(const TableJob& job, const OpenItems& items,
                                                const Projection& projection, const Table& table,
                                                Micros last_read, const Context& context);

}  // namespace spile
