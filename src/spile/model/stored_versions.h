#pragma once

#include "spile/commit/history_table.h"

namespace spile::model {

/// `table` as it is stored: of a history, the table of all its versions.
inline const Table& AsStored(Table& table) {
  const HistoryTable* const history = HistoryTable::Of(table);
  return history != nullptr ? history->versions() : table;
}

}  // namespace spile::model
