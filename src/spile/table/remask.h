#pragma once

#include <string>

#include "spile/mask/mask.h"
#include "spile/table/drift.h"

// What a change of masks means for stored rows.
namespace spile {

/// Stands in `StoredMasks` for a column of a table that does not tell how it was masked.
inline constexpr char kUnknownMask[] = "unknown";

/// Adds to `drift` how the masks of `projection` differ from those of `position`.
void CompareMasks(const TableJob& job, const Projection& projection, const Position& position,
                  Drift& drift);

/// Takes stored rows from one set of masks to another. A clear value is masked. One that was masked
/// in another way cannot be had back, and becomes null.
struct Remask {
  StoredMasks from;
  StoredMasks to;
  ColumnSources sources;  ///< Of the stored columns.
  Schema types;           ///< Of the columns that become null, if they are to change. May be null.
  std::string position;   ///< Is committed with the rows.

  /// Replaces all of the table's rows in one commit.
  Status Apply(const TableJob& job, Table& table, const Context& context) const;
};

}  // namespace spile
