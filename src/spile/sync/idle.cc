#include "spile/sync/idle.h"

#include <algorithm>
#include <map>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/core/parallel.h"
#include "spile/reconcile/range_schedule.h"
#include "spile/source/errors.h"
#include "spile/table/erased_keys.h"

namespace spile {
namespace {

/// More rows than this may not come in one reply.
constexpr int64_t kMaxRecentRows = 1000;

/// The last version of each row that it is given, by key.
class RecentRows {
 public:
  explicit RecentRows(const Projection& projection)
      : columns_(projection.TableSchema()->field_names()),
        key_(projection.NamesOf(projection.key())) {}

  /// Takes rows in the table's shape. One that is not flagged as `recent` only ends its key's.
  Status Add(const Batch& rows, const std::vector<bool>& recent) {
    if (hashes_.empty() && !std::ranges::contains(recent, true)) return {};
    SPILE_ASSIGN(const Batch values, KeepColumns(rows, columns_));
    const std::vector<uint64_t> hashes = RowHashes(*values);
    const KeyColumns keys(*rows, key_);
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      hashes_.erase(keys.Hash(row));
      if (recent[row]) hashes_[keys.Hash(row)] = hashes[row];
    }
    return {};
  }

  Checksum Sum() const {
    Checksum checksum{.rows = std::ssize(hashes_)};
    for (const auto& [key, hash] : hashes_) checksum.sum += hash;
    return checksum;
  }

 private:
  Names columns_;
  Names key_;
  std::map<Int128, uint64_t> hashes_;
};

/// Nothing unless the strategy and the source allow a short check of the table.
std::optional<Watch> WatchOf(const PreparedRun& run, const Bookmarks& bookmarks) {
  const Projection& projection = run.projection;
  const bool able = projection.capabilities().first_rows && projection.capabilities().count &&
                    projection.object->CanPushDownExactly(projection.where);
  return able ? run.strategy->WatchFrom(bookmarks, *run.table) : std::nullopt;
}

/// What the source answered to a `Watch`.
struct Sighting {
  std::optional<int64_t> total;
  std::vector<Batch> pages;  ///< One for each question; null where the rows were too many.
};

/// A source that refuses every way of asking holds that the watermarks are never empty.
Result<Batch> ReadUnmarked(const Projection& projection, const Watch& watch, int64_t max_rows,
                           const Context& context) {
  for (const Condition& way : watch.unmarked) {
    auto rows = projection.object->ReadFew(projection.QueryFor(way), max_rows, context);
    if (rows || !Declined(rows.error())) return rows;
  }
  SPILE_ASSIGN(const auto columns,
               SelectColumns(projection.description().columns, projection.QueryFor().columns));
  return FromArrow(arrow::RecordBatch::MakeEmpty(SchemaOf(columns)));
}

/// Sends all requests side by side.
Result<Sighting> Look(const PreparedRun& run, const Watch& watch, int64_t max_rows,
                      const Context& context) {
  const Projection& projection = run.projection;
  SourceObject& object = *projection.object;
  Sighting seen{.pages = std::vector<Batch>(watch.changed.size() + 1)};
  const auto ask = [&](size_t i, const Context& own) -> Status {
    if (i < watch.changed.size()) {
      SPILE_ASSIGN(seen.pages[i],
                   object.ReadFew(projection.QueryFor(watch.changed[i]), max_rows, own));
    } else if (i < seen.pages.size()) {
      SPILE_ASSIGN(seen.pages[i], ReadUnmarked(projection, watch, max_rows, own));
    } else {
      SPILE_ASSIGN(seen.total, object.ClaimedCount(projection.Narrowed().QueryFor(), own));
    }
    return {};
  };
  SPILE_TRY(ForEachParallel(seen.pages.size() + 1, run.job.source->Connections(), context, ask));
  return seen;
}

Result<bool> IsAsItWas(const PreparedRun& run, const Watch& watch, const Checksum& held,
                       const Context& context) {
  const Projection& projection = run.projection;
  SPILE_ASSIGN(const Sighting seen, Look(run, watch, held.rows, context));
  // A table that keeps history does not look for deletes.
  const bool same_count = run.job.settings.KeepsHistory() ||
                          seen.total == run.table->rows() + run.position.erased_in_source;
  if (!seen.total || !same_count || std::ranges::contains(seen.pages, nullptr) ||
      !projection.object->CanPushDownExactly(projection.where)) {
    return false;
  }
  RecentRows recent(projection);
  bool may_be_capped = false;
  for (const Batch& page : seen.pages) {
    std::vector<bool> copied = projection.Belong(*page);
    const std::vector<bool> erased = projection.Erased(*page);
    if (projection.erased && projection.erased->MayHaveReturned(std::ranges::count(erased, true),
                                                                run.position.erased_in_source)) {
      return false;
    }
    for (size_t row = 0; row < copied.size(); ++row) copied[row] = copied[row] && !erased[row];
    SPILE_TRY(recent.Add(projection.Shape(*page), copied));
    may_be_capped = may_be_capped || (page->num_rows() > 0 && page->num_rows() >= *seen.total);
  }
  if (recent.Sum() != held) return false;
  // A cap is no lower than the total, so it can only hide rows from a page that is as long.
  if (may_be_capped) {
    SPILE_ASSIGN(const auto total,
                 projection.object->Count(projection.Narrowed().QueryFor(), context));
    if (total != seen.total) return false;
  }
  return run.strategy->HasCarriedOn(run.position.bookmarks, seen.pages, context);
}

}  // namespace

Result<std::optional<Checksum>> ChecksumOfRecentRows(const PreparedRun& run,
                                                     const LoadState& state) {
  const Projection& projection = run.projection;
  std::vector<Part> parts = state.staged.parts;
  parts.append_range(state.corrections->parts());
  const auto watch = WatchOf(run, state.next.bookmarks);
  const auto counted = [](const PlannedQuery& query) { return query.count.has_value(); };
  if (!watch || RowsOf(parts) > kSmallTableRows ||
      !std::ranges::all_of(state.plan.queries, counted)) {
    return std::nullopt;
  }
  std::vector<Condition> conditions = watch->changed;
  conditions.append_range(watch->unmarked);
  const auto is_recent = projection.InTable(AnyOf(std::move(conditions)));
  if (!is_recent) return std::nullopt;

  RecentRows recent(projection);
  arrow::FieldVector fields = projection.TableSchema()->fields();
  fields.push_back(arrow::field(kDeleteColumn, arrow::boolean()));
  const Schema schema = arrow::schema(std::move(fields));
  const Condition stays = AllOf({*is_recent, {Condition::Op::kIsNull, kDeleteColumn}});
  for (const Part& part : parts) {
    SPILE_TRY(ReadPart(*run.table->Staging(), part, {}, [&](const Batch& batch) -> Status {
      SPILE_ASSIGN(const Batch rows, Conform(batch, schema));
      return recent.Add(rows, Evaluate(stays, *rows));
    }));
  }
  const Checksum checksum = recent.Sum();
  return checksum.rows <= kMaxRecentRows ? std::optional(checksum) : std::nullopt;
}

Result<bool> IsIdle(const PreparedRun& run, const Coverage& coverage, const Context& context) {
  const TableSettings& settings = run.job.settings;
  const int64_t rows = run.table->rows();
  const auto watch = WatchOf(run, run.position.bookmarks);
  if (!watch || !coverage.held || coverage.held->rows > kMaxRecentRows || run.table->edited() ||
      !run.schema_changes.empty() ||
      RangeSchedule(settings, coverage, rows)
          .AnyDue(RowsPerRange(settings, run.projection.capabilities(), rows))) {
    return false;
  }
  context.progress->Step("looking for changes");
  auto idle = IsAsItWas(run, *watch, *coverage.held, context);
  // The usual read knows ways around such a failure, or else reports it.
  const bool hindered =
      !idle && (CannotBeRead(idle.error()) || idle.error().kind == ErrorKind::kData);
  return hindered ? false : idle;
}

}  // namespace spile
