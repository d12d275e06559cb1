#include "spile/commit/known_changes.h"

#include <arrow/type.h>

namespace spile {

Result<std::vector<Part>> KnownChanges::Stage(const std::string& before, const std::string& after,
                                              const Names& key, const Rows& rows) {
  SPILE_ASSIGN(const int64_t stored, rows.Count(before));
  SPILE_ASSIGN(counts_.inserted, rows.Count(after));
  if (stored == 0) return counts_.inserted == 0 ? std::vector<Part>() : rows.Stage(after, key);

  const std::string same_key = sql::SameValues("s", "l", key);
  const std::string gone = Format("(SELECT {}, true AS {} FROM {} s ANTI JOIN {} l ON {})",
                                  sql::Identifiers(key), kDeleteColumn, before, after, same_key);
  const std::string hash = rows.Hash(rows.schema()->field_names());
  const std::string unlike =
      Format("(FROM {0} ANTI JOIN (SELECT {1} AS _spile_hash FROM {2}) ON {1} = _spile_hash)",
             after, hash, before);
  SPILE_ASSIGN(counts_.deleted, rows.Count(gone));
  counts_.inserted -= stored - counts_.deleted;
  SPILE_ASSIGN(auto parts,
               rows.Stage(Format("(FROM {} UNION ALL BY NAME FROM {})", unlike, gone), key,
                          /*deletes=*/true));
  counts_.updated = RowsOf(parts) - counts_.inserted - counts_.deleted;
  return parts;
}

Result<WritePlan> KnownChanges::Plan(const Load& load, const Rows& rows) const {
  SPILE_ASSIGN(const bool merges, rows.MayDelete(load.parts));
  return WritePlan{merges ? Commit::Kind::kMerge : Commit::Kind::kAppend, load.parts, counts_};
}

}  // namespace spile
