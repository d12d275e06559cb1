#pragma once

namespace spile {

struct RunOptions {
  bool full = false;      ///< Reads everything, whatever the position.
  bool backfill = false;  ///< Adds new columns even to a large table, which reads it whole.
  bool allow_mass_delete = false;
  bool seeks_deletes = true;  ///< False once an earlier commit of the same run has looked for them.
};

}  // namespace spile
