#pragma once

#include "spile/table/position.h"
#include "spile/table/projection.h"

namespace spile {

/// How the settings of a table differ from those under which its rows were stored.
struct Drift {
  StoredSettings before;
  Renaming renaming;  ///< Its schema is null for a table that does not exist.

  /// Why rows that are read now cannot simply join the stored ones; empty if they can.
  Names changes;

  /// Why they could not even after a reload, if the table keeps rows that the source has lost.
  Names conflicts;

  bool remasks = false;           ///< Its masks or their key are among the changes,
  bool remasks_key = false;       ///< even on a column of the key.
  bool remasks_in_place = false;  ///< Its stored rows are to stay, and so must take the new masks.

  /// The error that lists the `changes`, and asks for a reload.
  std::unexpected<Error> Refuse() const;
};

/// As `StoredSettings` spells it.
std::string NameOfMapping(TypeMapping mapping);

/// Leaves out the joins, and columns that the table does not copy.
StoredSettings SettingsOf(const TableJob& job, const Projection& projection);

/// Reads no rows, except for the keys of a table whose position does not tell its settings.
Result<Drift> FindDrift(const TableJob& job, const Projection& projection, const Table& table,
                        const Position& position, const Context& context);

}  // namespace spile
