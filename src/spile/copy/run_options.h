#pragma once

namespace spile {

struct RunOptions {
  bool full = false;      ///< Reads everything, whatever the position.
  bool backfill = false;  ///< Adds new columns even to a large table, which reads it whole.
  bool allow_mass_delete = false;
  bool swept = false;  ///< This run has looked for deletes, so only a count leads it to look again.
};

}  // namespace spile
