#pragma once

namespace spile {

/// What the user asks of a run.
struct RunOptions {
  bool full = false;      ///< Reads everything, whatever the position.
  bool backfill = false;  ///< Adds new columns even to a large table, which reads it whole.
  bool allow_mass_delete = false;
};

}  // namespace spile
