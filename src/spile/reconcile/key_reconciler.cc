#include "spile/commit/rows.h"
#include "spile/core/credentials.h"
#include "spile/reconcile/bisection.h"
#include "spile/reconcile/table_keys.h"
#include "spile/strategy/strategy.h"
#include "spile/table/erased_keys.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

/// Rows that the table lacks are fetched by key, which only suits so many in one run.
constexpr int64_t kMaxRefetched = 50'000;

enum class CountResult { kNoCount, kSettled, kUnsettled };

/// Takes the erased keys out of `keys`, and returns how many they were.
int64_t RemoveErased(const Projection& projection, std::vector<Key>& keys) {
  return static_cast<int64_t>(std::erase_if(keys, [&](const Key& key) {
    return projection.erased && projection.erased->Holds(projection.key(), key);
  }));
}

/// Compares the number of keys, and bisects their ranges if it differs. The source is expected to
/// have so many `erased` rows besides.
Result<CountResult> CompareCounts(const StagedTable& table, int64_t erased,
                                  Corrections& corrections, const Context& context) {
  using enum CountResult;
  const Projection narrow = table.projection.Narrowed();
  SourceObject& object = *narrow.object;
  if (!object.CanPushDownExactly(narrow.where)) return kNoCount;
  SPILE_ASSIGN(const auto theirs, object.Count(narrow.QueryFor(), context));
  if (!theirs) return kNoCount;
  if (narrow.erased && narrow.erased->MayHaveReturned(table.staged.erased, erased)) {
    return kUnsettled;
  }
  const bool idle = table.staged.parts.empty() && corrections.parts().empty();
  if (idle && theirs == table.table.rows() + erased) return kSettled;
  SPILE_ASSIGN(const auto written, TableKeys::MakeWritten(table, corrections, context));
  SPILE_ASSIGN(const int64_t ours, written->Count());
  if (theirs == ours + erased) return kSettled;
  if (!narrow.capabilities().key_ranges) return kUnsettled;
  SPILE_ASSIGN(const auto keys, TableKeys::Make(table, corrections, context));
  SPILE_ASSIGN(auto diff, BisectRanges(narrow, "FROM " + keys->all(), *theirs,
                                       table.job.source->Connections(), table.database, context));
  // An erased row that was not found may have hidden a delete in the count of their range.
  if (!diff || RemoveErased(narrow, diff->missing) != erased) return kUnsettled;
  if (std::ssize(diff->extra) + std::ssize(diff->missing) > table.MaxLookups()) return kUnsettled;
  SPILE_ASSIGN(const int64_t alive, corrections.Refetch(diff->extra, context));
  if (alive > 0) return kUnsettled;  // So the ranges mean something else to the source.
  SPILE_ASSIGN(const int64_t found, corrections.Refetch(diff->missing, context));
  if (ours - std::ssize(diff->extra) + found + erased == *theirs) return kSettled;
  // What remains of the difference is only excused by a source that is still changing.
  SPILE_ASSIGN(const auto now, object.Count(narrow.QueryFor(), context));
  return now != theirs ? kSettled : kUnsettled;
}

/// A source that cannot count ranges would otherwise send each key twice: to plan, and to read.
Result<KeySample> SampleFor(const StagedTable& table, const TableKeys& keys,
                            const Context& context) {
  constexpr int64_t kMinStep = 100;
  constexpr int64_t kMaxKeys = 100'000;
  const Capabilities& source = table.projection.capabilities();
  KeySample sample{.step = std::max(kMinStep, table.table.rows() / kMaxKeys)};
  if (!source.reads_ranges || source.key_ranges) return sample;
  const std::string names = sql::Identifiers(keys.names());
  SPILE_ASSIGN(sample.keys,
               table.database.Rows(Format("FROM {0} QUALIFY row_number() OVER (ORDER BY {1}) % {2} "
                                          "= 0 ORDER BY {1}",
                                          keys.all(), names, sample.step),
                                   context));
  return sample;
}

Status CorrectFromSweep(const StagedTable& table, const TableKeys& keys, const Staged& swept,
                        const Stage& stage, Corrections& corrections, const Context& context) {
  std::string theirs = Format("(FROM {} LIMIT 0)", keys.all());
  if (!swept.parts.empty()) {
    SPILE_ASSIGN(theirs, PartsRelation(*stage.parts(), swept.parts));
  }
  SPILE_ASSIGN(const auto unlike, keys.Beside(theirs));
  const std::string gone = keys.Without(unlike->left(), unlike->right());
  // If the paging may pass over a row, a lookup must confirm each delete.
  SPILE_ASSIGN(const auto doubtful,
               swept.gapless ? std::vector<Key>() : keys.First(gone, table.MaxLookups() + 1));
  if (!swept.gapless && std::ssize(doubtful) <= table.MaxLookups()) {
    SPILE_TRY(corrections.Refetch(doubtful, context));
  } else {
    SPILE_TRY(corrections.Delete(table.database, "FROM " + gone, context));
  }
  SPILE_ASSIGN(const auto missing,
               keys.First(keys.Without(unlike->right(), unlike->left()), kMaxRefetched));
  SPILE_TRY(corrections.Refetch(missing, context));
  if (std::ssize(missing) == kMaxRefetched) {
    context.progress->Note(
        Format("the table lacked {} or more older rows; each run fetches that many, and `spile "
               "run --full` all of them",
               FormatCount(kMaxRefetched)));
  }
  return {};
}

/// Whether `time` is over a period ago. One in the future came from a wrong clock.
bool IsOverdue(const StagedTable& table, std::optional<Micros> time, const Context& context) {
  const Micros age = context.clock->Now() - time.value_or(0);
  return !time || age < 0 || age >= SweepPeriod(table.job.settings.sweep_every, table.table.rows());
}

class KeySearch final : public Reconciler {
 public:
  explicit KeySearch(bool needs_count) : needs_count_(needs_count) {}

  Status Reconcile(const StagedTable& table, Corrections& corrections, Position& next,
                   const Context& context) const override {
    context.progress->Step("looking for deletes");
    const Micros now = context.clock->Now();
    SPILE_ASSIGN(const CountResult counts,
                 CompareCounts(table, next.erased_in_source, corrections, context));
    if (counts == CountResult::kSettled) {
      next.deletes_checked_at = now;
      return {};
    }
    // Without a count, only a small table is swept in each run. The comparison covers the others.
    const bool covered =
        table.table.rows() >= kSmallTableRows &&
        !IsOverdue(table, std::max(next.swept_at, next.coverage.ComparedAt()), context);
    if (counts == CountResult::kNoCount && (needs_count_ || covered)) return {};
    if (MaySweep(table, next, context)) return SweepKeys(table, corrections, next, context);
    const Micros period = SweepPeriod(table.job.settings.sweep_every, table.table.rows());
    context.progress->Note(Format("deletes will be looked for by a sweep of all keys in {}",
                                  FormatDuration(*next.swept_at + period - now)));
    return {};
  }

 private:
  bool needs_count_;
};

}  // namespace

bool MaySweep(const StagedTable& table, const Position& next, const Context& context) {
  return !table.IsLarge() || IsOverdue(table, next.swept_at, context);
}

Status SweepKeys(const StagedTable& table, Corrections& corrections, Position& next,
                 const Context& context) {
  // A sweep that was cut short carries on while its load does, so it is as old as that.
  const Stage stage = ScratchStage(table.job, "sweeps");
  SPILE_ASSIGN(const auto keys, TableKeys::Make(table, corrections, context));
  SPILE_ASSIGN(KeySample sample, SampleFor(table, *keys, context));
  const auto swept = StageAll(table.projection.Narrowed(), stage, Digest(table.plan.outcome),
                              table.job.source->Connections(), context, std::move(sample));
  if (!swept && swept.error().kind != ErrorKind::kData) return std::unexpected(swept.error());
  Status corrected = swept.and_then([&](const Staged& theirs) {
    return CorrectFromSweep(table, *keys, theirs, stage, corrections, context);
  });
  SPILE_TRY(stage.Discard());
  if (swept) next.erased_in_source = swept->erased;
  next.swept_at = next.deletes_checked_at = next.read_at;
  return corrected;
}

std::unique_ptr<Reconciler> KeyReconciler(bool needs_count) {
  return std::make_unique<KeySearch>(needs_count);
}

}  // namespace spile
