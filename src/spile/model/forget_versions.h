#pragma once

#include "spile/commit/history_table.h"

namespace spile::model {

/// Removes from `history` every version of each key whose current row `load` would end. So a build
/// after an erasure leaves no version that was made from the erased rows. If the rows `vary` by
/// themselves, only the keys that vanish count. Open the table again afterwards.
Status ForgetChangedKeys(HistoryTable& history, const Load& load, bool vary,
                         sql::Database& database, const Context& context);

/// Empties `history`, and gives it the columns of `load`. Open the table again afterwards.
Status ForgetAllVersions(HistoryTable& history, const Load& load, sql::Database& database,
                         const Context& context);

}  // namespace spile::model
