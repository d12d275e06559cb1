#pragma once

#include "destination/delta/lake.h"
#include "spile/commit/pending_write.h"

namespace spile {

/// A lake that takes loads. A row that ends in `|true` or `|false` has `kDeleteColumn`.
struct LoadedLake : Lake {
  std::string columns = "id integer; v string";
  Names key{"id"};

  Load Make(const WriteMode* method, const std::vector<Names>& parts, bool whole = false) const {
    Load load{.mode = method, .schema = SchemaFrom(columns), .key = key, .whole = whole};
    for (const Names& rows : parts) {
      const bool marked =
          !rows.empty() && (rows[0].ends_with("|true") || rows[0].ends_with("|false"));
      load.parts.push_back(
          PartFrom(storage, SchemaFrom(columns + (marked ? "; _spile_delete boolean" : "")), rows));
    }
    return load;
  }

  Result<Applied> Try(const Load& load) const {
    SPILE_ASSIGN(const auto table, destination->Open(name, {}));
    return Apply(load, *destination, name, *table, SharedDatabase(), {});
  }

  /// Returns the counts as "+inserted ~updated -deleted".
  std::string Do(const Load& load) const {
    const Applied applied = Must(Try(load));
    EXPECT_EQ(applied.version, Open()->version());
    return Format("+{} ~{} -{}", applied.inserted, applied.updated, applied.deleted);
  }

  Names Versions() const { return Rows("COLUMNS(name -> name <> '_loaded_at')"); }

  Names Saved() const { return Rows(name.Deleted(), "* EXCLUDE (_deleted_at)"); }
};

}  // namespace spile
