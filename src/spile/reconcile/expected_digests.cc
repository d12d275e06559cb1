#include "spile/reconcile/expected_digests.h"

#include <algorithm>
#include <map>

#include <arrow/record_batch.h>

#include "spile/commit/rows.h"
#include "spile/core/arrow_result.h"
#include "spile/reconcile/key_ranges.h"

namespace spile {
namespace {

/// Ranges are sorted in groups of about so many cells, which bounds the memory.
constexpr int64_t kCellsPerGroup = 4'000'000;

/// Whether the table holds every column that the source sends, in the source's type.
bool HoldsAsSent(const StagedTable& table) {
  const Projection& projection = table.projection;
  const auto held = [&](const Column& column) {
    const auto field = table.table.schema()->GetFieldByName(column.name);
    return field && field->type()->Equals(column.type);
  };
  return projection.QueryFor().columns == projection.columns &&
         std::ranges::all_of(projection.TableColumns(), held);
}

/// Divides the rows of `batch` by the number that `label` gives their range. Rows without one go.
Status Divide(const Batch& batch, const RangeFinder& finder, const std::map<size_t, size_t>& label,
              std::map<size_t, std::vector<Batch>>& shares) {
  std::map<size_t, std::vector<bool>> members;
  const auto place = [&](std::optional<size_t> range, const KeyColumns& /*keys*/, int64_t row) {
    const auto found = range ? label.find(*range) : label.end();
    if (found == label.end()) return;
    members.try_emplace(found->second, batch->num_rows()).first->second[row] = true;
  };
  SPILE_TRY(finder.Visit(batch, place));
  for (const auto& [share, keep] : members) {
    SPILE_ASSIGN(shares[share].emplace_back(), KeepRows(batch, keep));
  }
  return {};
}

/// A relation of the rows that the table is going to have for the keys in `wanted`.
Result<std::string> FutureRows(const Rows& rows, const std::string& staged, const TableKeys& keys,
                               const std::string& wanted) {
  const std::string same = sql::SameValues("r", "k", keys.names());
  SPILE_ASSIGN(const std::string stored, rows.StoredWithKeys(keys.names(), wanted));
  return Format(
      "(FROM {} r ANTI JOIN {} k ON {} UNION ALL SELECT {} FROM {} r SEMI JOIN {} k ON {})", stored,
      keys.written(), same, sql::Identifiers(rows.schema()->field_names()), Upserts(staged), wanted,
      same);
}

}  // namespace

Status ExpectDigests(const StagedTable& table, const Corrections& corrections,
                     const TableKeys& keys, std::span<const size_t> chosen, int64_t max_rows,
                     Coverage& coverage, const Context& context) {
  const Projection& projection = table.projection;
  if (!projection.capabilities().digests) return {};
  std::map<size_t, size_t> group_of;
  std::map<size_t, size_t> itself;
  int64_t cells = 0;
  for (const size_t index : chosen) {
    const ComparedRange& range = coverage.ranges[index];
    if (!range.digest.empty() || range.rows > max_rows) continue;
    group_of[index] = cells / kCellsPerGroup;
    itself[index] = index;
    cells += range.rows * std::ssize(projection.columns);
  }
  if (group_of.empty() || !HoldsAsSent(table)) return {};

  sql::Database& database = table.database;
  const RangeFinder finder = RangeFinder::Make(projection, coverage.ranges).value();
  std::map<size_t, std::vector<Batch>> groups;
  const auto group = [&](const Batch& batch) { return Divide(batch, finder, group_of, groups); };
  SPILE_TRY(database.Query("FROM " + keys.all(), group, context));

  const Rows rows(table.table, projection.TableSchema(), database, context);
  std::vector<Part> parts = table.staged.parts;
  parts.append_range(corrections.parts());
  sql::TemporaryTable repeats(database);
  SPILE_ASSIGN(std::string staged, rows.Staged(parts));
  SPILE_ASSIGN(staged, rows.Latest(staged, keys.names(), repeats));
  Names sent = projection.columns;
  sent.emplace_back(kRescuedColumn);
  for (const auto& [number, batches] : groups) {
    const sql::TemporaryTable wanted(database);
    for (const Batch& batch : batches) SPILE_TRY(database.Append(wanted.name(), batch, context));
    SPILE_ASSIGN(const std::string future, FutureRows(rows, staged, keys, wanted.name()));
    std::map<size_t, std::vector<Batch>> ranges;
    const auto divide = [&](const Batch& batch) -> Status {
      SPILE_ASSIGN(const Batch typed, Conform(batch, rows.schema()));
      return Divide(typed, finder, itself, ranges);
    };
    SPILE_TRY(database.Query(Format("FROM {} ORDER BY {}", future, sql::Identifiers(keys.names())),
                             divide, context));
    for (const auto& [index, pieces] : ranges) {
      SPILE_ASSIGN(Batch held, FromArrow(arrow::ConcatenateRecordBatches(pieces)));
      SPILE_ASSIGN(held, FromArrow(held->RenameColumns(sent)));
      if (const auto digest = projection.object->DigestOf(held)) {
        coverage.ranges[index].rows = digest->rows;
        coverage.ranges[index].digest = digest->hash;
      }
    }
  }
  return {};
}

}  // namespace spile
