#include "spile/copy/intent.h"

#include <algorithm>

#include "spile/copy/lost_files.h"
#include "spile/copy/origin.h"
#include "spile/copy/read_plan.h"
#include "spile/copy/shape.h"
#include "spile/copy/table_state.h"
#include "spile/core/credentials.h"

namespace spile {
namespace {

using Method = Load::Method;

/// Why the stored marks say nothing about what the table lacks now; empty if they do.
std::string WhyStale(const TableSettings& settings, const Intent& intent, const Origin& now) {
  const Position& position = intent.position;
  if (std::string moved = WhyElsewhere(position.origin, now); !moved.empty()) return moved;
  Names old_marks;
  for (const auto& [name, mark] : position.marks) old_marks.push_back(name);
  const Names marks = intent.watermarks ? intent.watermarks->MarkNames() : Names{kChangesMark};
  const auto had = [](const Names& old, const Names& all) {
    return std::ranges::all_of(all, [&](const std::string& one) {
      return Contains(old, one) || Contains(old, Digest(one));
    });
  };
  if (!had(old_marks, marks)) {
    return DescribeChange("watermark", Join(old_marks, ", "), Join(marks, ", "));
  }
  if (const auto& before = position.settings) {
    const Names joins = intent.watermarks ? intent.watermarks->Joins() : Names();
    if (!had(before->joins, joins)) {
      return DescribeChange("parent", Join(before->joins, "; "), Join(joins, "; "));
    }
    if (settings.mode == Mode::kChanges && before->keeps_deleted && !settings.KeepsHistory()) {
      return "it has kept rows whose deletes the feed will not repeat";
    }
  }
  return intent.table->overwritten() ? "another program has overwritten it" : "";
}

Status DecideExtent(const TableJob& job, const RunOptions& options, const Origin& origin,
                    Intent& intent) {
  const Table& table = *intent.table;
  if (job.settings.mode == Mode::kFull) return {};
  if (options.full) {
    intent.why = "--full";
  } else if (!table.position() && table.rows() > job.settings.large_rows) {
    return Fail(ErrorKind::kData,
                "the table has {} rows from another program, and no position; adopt it with `spile "
                "position set`, or reload it with `spile run --full`",
                Grouped(table.rows()));
  } else if (intent.position.marks.empty()) {
    intent.why = table.version() ? "it has no position" : "first load";
    // A load that may take days fills an empty table step by step.
    intent.whole = !intent.projection.metered() || table.rows() > 0;
  } else if (const std::string stale = WhyStale(job.settings, intent, origin); !stale.empty()) {
    return Fail(ErrorKind::kData,
                "{}, so its position no longer holds; reload it with `spile run --full {}`", stale,
                job.settings.name.ToString());
  } else if (options.backfill && intent.projection.metered() &&
             !intent.position.awaiting_backfill.empty()) {
    intent.why = "--backfill";
  } else {
    intent.whole = false;
  }
  return {};
}

/// What an unfinished load has fetched cost quota, so it goes on as it began: whole if it was, and
/// without the columns that have come since.
Status KeepToUnfinishedLoad(const TableJob& job, RunOptions& options, Intent& intent) {
  SPILE_ASSIGN(const auto plan, SavedPlan(LoadStage(job, *intent.table)));
  if (!plan || plan->base != intent.table->position()) return {};
  if (plan->changes && !plan->changes->stepwise) options.full = true;
  Names kept = intent.projection.columns;
  std::erase_if(kept, [&](const std::string& name) { return !Contains(plan->columns, name); });
  if (job.settings.columns.empty() && kept == plan->columns) intent.projection.columns = kept;
  return {};
}

/// The records of a log are to be summed, so no other kind of row may join them.
Status CheckLogStaysApart(const TableSettings& settings, const Drift& drift, const Intent& intent) {
  const bool holds_log = drift.before.appends && intent.position.marks.contains(kChangesMark) &&
                         intent.projection.description().abilities.change_log;
  if (settings.write != Write::kAppend || intent.table->rows() == 0 ||
      holds_log == WritesLog(settings, intent.projection) || intent.position.marks.empty()) {
    return {};
  }
  return Fail(ErrorKind::kData,
              "`mode: changes` with `write: append` makes a log of changes, in whose sums other "
              "rows would count twice; undo that change, or start a table of another name");
}

Method MethodFor(const TableSettings& settings, const Drift& drift, const Origin& origin) {
  if (settings.write == Write::kAppend) return Method::kAppendVersions;
  if (origin.key.empty()) return drift.before.appends ? Method::kRebuild : Method::kReplace;
  const bool replaces = settings.mode == Mode::kFull && settings.deletes != Deletes::kKeep;
  return replaces ? Method::kRebuild : Method::kMerge;
}

}  // namespace

Result<Intent> Decide(const TableJob& job, RunOptions options, const Context& context,
                      const std::shared_ptr<SourceObject>& open) {
  const TableSettings& settings = job.settings;
  Intent intent;
  SPILE_ASSIGN(intent.table, job.destination->Open(settings.name, context));
  SPILE_TRY(intent.table->CheckWritable());
  SPILE_TRY(AdmitRun(job, options, *intent.table, context));
  SPILE_ASSIGN(const auto stored, Position::FromJson(intent.table->position()));
  intent.position = stored.value_or(Position{});
  SPILE_ASSIGN(intent.projection, Project(settings, *job.source, context, open));
  const bool metered = intent.projection.metered();
  if (metered) {
    SPILE_TRY(KeepToUnfinishedLoad(job, options, intent));
  } else if (settings.mode == Mode::kIncremental) {
    SPILE_ASSIGN(intent.watermarks,
                 Watermarks::Make(settings, intent.projection, *job.source, context));
  }
  const Origin origin = OriginOf(job, intent.projection);
  SPILE_TRY(DecideExtent(job, options, origin, intent));
  SPILE_ASSIGN(const Drift drift,
               FindDrift(job, intent.projection, *intent.table, intent.position, context));
  SPILE_TRY(CheckLogStaysApart(settings, drift, intent));
  intent.method = MethodFor(settings, drift, origin);
  SPILE_TRY(DecideShape(job, options, drift, intent));

  intent.position.origin = origin;
  if (intent.whole) {
    intent.position.marks.clear();
    intent.position.awaiting_backfill.clear();
  }
  if (metered && settings.mode == Mode::kIncremental) {
    intent.changes = {.overlap = settings.overlap, .stepwise = !intent.whole};
    const Marks& marks = intent.position.marks;
    if (marks.contains(kChangesMark)) intent.changes->since = marks.at(kChangesMark).value;
  } else if (settings.mode == Mode::kChanges) {
    const bool log = WritesLog(settings, intent.projection);
    intent.changes = {.as_log = log};
    if (!intent.whole) intent.changes->since = intent.position.marks[kChangesMark].value;
    // A feed repeats nothing, and two equal differences are two changes.
    if (log && !intent.whole) intent.method = Method::kAppend;
    if (log && intent.whole && intent.table->rows() > 0) {
      return Fail(ErrorKind::kData,
                  "it is a log of changes, in whose sums a new initial load ({}) would count every "
                  "row twice; start a table of another name, or keep its old `columns`",
                  intent.why);
    }
  }
  return intent;
}

}  // namespace spile
