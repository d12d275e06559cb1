#include "spile/commit/duplicates.h"

#include <algorithm>

#include "spile/core/cell.h"
#include "spile/sql/parquet_scan.h"

namespace spile {
namespace {

/// Takes several passes rather than much memory.
Result<std::optional<std::string>> FindAmongParts(Storage& storage, const std::vector<Part>& parts,
                                                  const Names& key, sql::Database& database,
                                                  const Context& context) {
  constexpr int64_t kMaxPasses = 16;
  if (parts.empty() || key.empty()) return std::nullopt;
  SPILE_ASSIGN(const Names paths, LocalColumns(storage, parts, key, context));
  const std::string rows = sql::ScanParquet(paths);
  const int64_t passes = std::min(RowsOf(parts) / kRowsPerPart + 1, kMaxPasses);
  for (int64_t pass = 0; pass < passes; ++pass) {
    const std::string share =
        Format("(FROM {} WHERE hash({}) % {} = {})", rows, sql::Identifiers(key), passes, pass);
    SPILE_ASSIGN(auto example, FindDuplicate(share, key, database, context));
    if (example) return example;
  }
  return std::nullopt;
}

}  // namespace

Result<std::optional<std::string>> FindDuplicate(const std::string& relation, const Names& key,
                                                 sql::Database& database, const Context& context) {
  SPILE_ASSIGN(auto rows, database.Rows(Format("SELECT {0}, count(*) FROM {1} GROUP BY {0} HAVING "
                                               "count(*) > 1 ORDER BY {0} LIMIT 1",
                                               sql::Identifiers(key), relation),
                                        context));
  if (rows.empty()) return std::nullopt;
  return Format("{} rows have {}", *rows.front().back(), DescribeKey(key, rows.front()));
}

Result<bool> KeysRepeat(Storage& storage, const std::vector<Part>& parts, const Names& key,
                        sql::Database& database, const Context& context) {
  SPILE_ASSIGN(const auto example, FindAmongParts(storage, parts, key, database, context));
  return example.has_value();
}

Status CheckUnique(Storage& storage, const std::vector<Part>& parts, const Names& key,
                   sql::Database& database, const Context& context) {
  SPILE_ASSIGN(const auto example, FindAmongParts(storage, parts, key, database, context));
  if (!example) return {};
  return Fail(ErrorKind::kData,
              "the key is not unique: {}; set `key` to columns that tell rows apart", *example);
}

}  // namespace spile
