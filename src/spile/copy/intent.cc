#include "spile/copy/intent.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/schema_change.h"
#include "spile/copy/children.h"
#include "spile/copy/read_plan.h"
#include "spile/copy/table_state.h"
#include "spile/core/calendar.h"

namespace spile {
namespace {

using Method = Load::Method;

/// Whether the table holds rows that the source no longer has.
bool KeepsHistory(const TableSettings& settings) {
  return settings.write == Write::kAppend || settings.deletes == Deletes::kKeep;
}

/// Why the stored marks say nothing about what the table lacks now; empty if they do.
std::string WhyStale(const Intent& intent, const Origin& now) {
  const Origin& old = intent.position.origin;
  const auto changed = [](std::string_view what, std::string_view from, std::string_view to) {
    return from == to
               ? ""
               : Format("its {} changed from {} to {}", what, from.empty() ? "none" : Excerpt(from),
                        to.empty() ? "none" : Excerpt(to));
  };
  Names old_marks;
  for (const auto& [name, mark] : intent.position.marks) old_marks.push_back(name);
  const Names marks = intent.watermarks ? intent.watermarks->MarkNames() : Names{kChangesMark};
  const bool has_marks = std::ranges::all_of(
      marks, [&](const std::string& name) { return Contains(old_marks, name); });
  for (const std::string& reason :
       {changed("system or client", old.system, now.system),
        changed("object", old.object, now.object), changed("filter", old.filter, now.filter),
        changed("key", Join(old.key, ", "), Join(now.key, ", ")),
        has_marks ? "" : changed("watermark", Join(old_marks, ", "), Join(marks, ", "))}) {
    if (!reason.empty()) return reason;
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
  } else if (const std::string stale = WhyStale(intent, origin); !stale.empty()) {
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

/// A table of history keeps the columns that the source has lost, once the user has agreed.
void Retire(const TableJob& job, const RunOptions& options, Intent& intent) {
  const Names agreed = std::exchange(intent.position.retired, {});
  if (!KeepsHistory(job.settings)) return;
  const Schema incoming = intent.projection.TableSchema();
  for (const auto& field : intent.table->schema()->fields()) {
    if (FindField(*incoming, field->name())) continue;
    if (!options.full && !Contains(agreed, field->name())) continue;
    intent.projection.retired.push_back(field);
    intent.position.retired.push_back(field->name());
  }
}

/// Old rows need their values of new columns, which takes a whole read.
void AddColumns(const TableJob& job, const RunOptions& options, const Names& added,
                Intent& intent) {
  if (!intent.whole && !options.backfill && intent.projection.metered()) {
    if (intent.table->rows() > 0) AddMissing(intent.position.awaiting_backfill, added);
    intent.schema_changes.push_back(Format(
        "adds {}; older rows are not backfilled, since that would spend quota", Join(added, ", ")));
    return;
  }
  if (!intent.whole && !options.backfill && intent.table->rows() > job.settings.large_rows) {
    Projection& projection = intent.projection;
    std::erase_if(projection.columns, [&](const std::string& name) {
      return Contains(added, projection.NameOf(name));
    });
    intent.position.awaiting_backfill = added;
    intent.schema_changes.push_back(
        Format("leaves out the new {} until `spile run --backfill`, which reads the whole table",
               Join(added, ", ")));
    return;
  }
  if (!intent.whole) intent.why = "old rows need their values of " + Join(added, ", ");
  intent.whole = true;
  intent.schema_changes.push_back("adds " + Join(added, ", "));
}

/// Records the child tables, and returns those that are new and the new columns of the others.
Result<Names> DecideChildren(const TableJob& job, Intent& intent) {
  SPILE_ASSIGN(const auto children, ChildTablesOf(job.settings, intent.projection));
  auto old = std::exchange(intent.position.children, {});
  Names added;
  for (const ChildTable& child : children) {
    const std::string& name = child.name.table;
    intent.position.children[name] = child.schema->field_names();
    const auto known = old.extract(name);
    if (!known) {
      added.push_back(name);
      continue;
    }
    for (const std::string& column : child.schema->field_names()) {
      if (!Contains(known.mapped(), column)) added.push_back(name + "." + column);
    }
    for (const std::string& column : known.mapped()) {
      if (intent.whole || child.schema->GetFieldByName(column)) continue;
      return Fail(ErrorKind::kData,
                  "column {} of {} is gone, so that table would lose stored values; accept the new "
                  "shape with `spile run --full`",
                  column, name);
    }
  }
  for (const auto& [name, columns] : old) {
    intent.schema_changes.push_back(Format("no longer keeps {} current, whose list is gone", name));
  }
  return added;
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

Status DecideSchema(const TableJob& job, const RunOptions& options, Intent& intent) {
  if (!intent.projection.metered()) intent.position.awaiting_backfill.clear();
  SPILE_ASSIGN(const Names added_to_children, DecideChildren(job, intent));
  SPILE_TRY(ChangeSchema(nullptr, intent.projection.TableSchema()));
  if (!intent.table->schema()) return {};
  Retire(job, options, intent);
  auto change = ChangeSchema(intent.table->schema(), intent.projection.StoredSchema());
  if (!change) {
    const bool mirror = !KeepsHistory(job.settings);
    if (!mirror || (!options.full && job.settings.mode != Mode::kFull)) {
      return Fail(
          ErrorKind::kData,
          "{}, so the table would lose stored values; keep the old shape with `columns`, "
          "`rename` or `types`, or {}",
          change.error().message,
          options.full ? "copy to a new table" : "accept the new one with `spile run --full`");
    }
    if (intent.method == Method::kMerge) intent.method = Method::kRebuild;
    intent.schema_changes.push_back("takes a new shape: " + change.error().message);
    return {};
  }
  for (const std::string& widened : change->widened) {
    intent.schema_changes.push_back("widens " + widened);
  }

  change->added.append_range(added_to_children);
  if (!change->added.empty()) AddColumns(job, options, change->added, intent);
  return {};
}

Method MethodFor(const TableSettings& settings, const Intent& intent, const Origin& origin) {
  if (settings.write == Write::kAppend) return Method::kAppendVersions;
  if (origin.key.empty()) return Method::kReplace;
  if (settings.deletes == Deletes::kKeep) return Method::kMerge;
  const bool rekeyed = intent.table->position() && intent.position.origin.key != origin.key;
  if (settings.mode == Mode::kFull) return Method::kReplace;
  return rekeyed ? Method::kRebuild : Method::kMerge;
}

}  // namespace

Origin OriginOf(const TableJob& job, const Projection& projection) {
  Names filter = {projection.where.MatchesAll() ? "" : ToSql(projection.where),
                  job.settings.object.query};
  for (const auto& [name, value] : job.settings.object.parameters) {
    filter.push_back(name + "=" + Quote(value));
  }
  const auto& from = job.settings.object.from;
  if (from) filter.push_back("from " + FormatTimestamp(*from));
  std::erase(filter, "");
  return {job.source->Identity(), projection.description().name, Join(filter, ", "),
          projection.NamesOf(projection.key())};
}

Result<Intent> Decide(const TableJob& job, RunOptions options, const Context& context,
                      const std::shared_ptr<SourceObject>& open) {
  const TableSettings& settings = job.settings;
  Intent intent;
  SPILE_ASSIGN(intent.table, job.destination->Open(settings.name, context));
  SPILE_TRY(intent.table->CheckWritable());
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
  intent.method = MethodFor(settings, intent, origin);
  SPILE_TRY(DecideSchema(job, options, intent));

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
    const bool log =
        settings.write == Write::kAppend && intent.projection.description().abilities.change_log;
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
