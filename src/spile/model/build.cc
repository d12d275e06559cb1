#include "spile/model/build.h"

#include <ranges>

#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/commit/known_changes.h"
#include "spile/commit/pending_write.h"
#include "spile/core/allocator.h"
#include "spile/core/remedy.h"
#include "spile/model/amounts.h"
#include "spile/model/checks.h"
#include "spile/model/dependencies.h"
#include "spile/model/forget_versions.h"
#include "spile/model/increment.h"
#include "spile/model/mask_change.h"
#include "spile/model/staging.h"
#include "spile/sql/parquet_scan.h"
#include "spile/stage/part_footer.h"

namespace spile::model {
namespace {

void NoteProblems(const Diagnostics& diagnostics, const Context& context) {
  for (const Problem& problem : diagnostics.problems()) {
    context.progress->Note("warning: " + problem.ToString());
  }
}

Result<Query> CompileChecked(Session& session, const TableSpec& table, Diagnostics& diagnostics,
                             const Context& context) {
  SPILE_ASSIGN(auto query, Query::Bind(session, table, diagnostics, context));
  if (query) SPILE_TRY(CheckDoubles(*query, diagnostics));
  SPILE_TRY(FailOnErrors(diagnostics));
  if (!query) return Fail(ErrorKind::kData, "not built, because one of its sources is at fault");
  return *std::move(query);
}

Result<std::unique_ptr<Table>> OpenTarget(const TableName& name, const TableSpec& table,
                                          Destination& destination, const BuildOptions& options,
                                          const Context& context) {
  if (table.writes_history && !destination.Merges()) {
    return Fail(ErrorKind::kUsage,
                "a folder of Parquet or CSV files cannot keep `write: history`; use a Delta or "
                "database destination");
  }
  SPILE_ASSIGN(auto target, destination.Open(name, context));
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(target->position()));
  HistoryOptions history{.wanted = table.writes_history};
  if (last) history.read_at = last->built_at;
  SPILE_ASSIGN(target, HistoryTable::Wrap(std::move(target), history, context));
  SPILE_TRY(target->CheckWritable());
  // A build brings back all that a lost file held, except old versions.
  if (table.writes_history && !options.force) SPILE_TRY(target->CheckIntact(context));
  SPILE_TRY(target->Salvage(context));
  return target;
}

/// Leaves the rows of a table that is up to date. It may still need its descriptions.
Result<Built> Keep(Session& session, const TableSpec& table, Table& target, BuildRecord last,
                   const Destination& destination, const Context& context) {
  Diagnostics warnings(table);
  CheckAmounts(session, table, warnings, context);
  NoteProblems(warnings, context);
  if (last.findings.confirmed > 0) {
    context.progress->Note("warning: " + DescribeFindings(last.findings.confirmed));
  }
  Built built{true, {.version = target.version().value_or(0)}, 0, last.findings};
  Commit commit{.schema = target.schema(), .position = target.position()};
  SPILE_ASSIGN(const BuildRecord now, RecordOf(session, table, context));
  if (std::exchange(last.comments, now.comments) != now.comments) {
    commit.position = last.ToJson();
    commit.comments = CommentsOf(table);
  } else if (destination.Merges() && target.CheckDelivered()) {
    return built;
  } else {
    commit.idle = true;
  }
  // This also repairs a folder of files or an Iceberg table, and commits nothing if that is intact.
  SPILE_ASSIGN(built.applied.version, target.Write(commit, session.database(), context));
  return built;
}

/// DuckDB lets a sum outgrow its 38 digits, and no other program could then read the table.
Status CheckDecimalsFit(Storage& staging, const std::vector<Part>& parts) {
  const Bound limit = PowerOfTen(kMaxPrecision);
  const Bound lower_limit = -PowerOfTen(kMaxPrecision);
  for (const Part& part : parts) {
    SPILE_ASSIGN(const PartFooter footer, ReadFooter(staging, part.path));
    for (const auto& [field, range] : std::views::zip(footer.schema->fields(), footer.ranges)) {
      if (field->type()->id() != arrow::Type::DECIMAL128 || !range.min || !range.max) continue;
      if (*range.min > lower_limit && *range.max < limit) continue;
      return Fail(ErrorKind::kData, "not built, because a value of {} has over {} digits",
                  field->name(), kMaxPrecision);
    }
  }
  return {};
}

/// One build of a table that is not up to date.
class Builder {
 public:
  Builder(Query query, Destination& destination, std::unique_ptr<Table> target,
          std::optional<BuildRecord> last, BuildRecord record, const BuildOptions& options)
      : query_(std::move(query)),
        destination_(destination),
        target_(std::move(target)),
        last_(std::move(last)),
        record_(std::move(record)),
        options_(options) {}

  Result<Built> Build() {
    record_.variation = query_.variation();
    SPILE_ASSIGN(remasked_, FollowMasks(last_.value_or(BuildRecord()), query_, record_));
    if (remasked_) SPILE_TRY(CheckMayForget(*target_, options_));
    SPILE_ASSIGN(load_, EmptyLoad());
    context_.progress->Step("checking");
    SPILE_TRY(CheckCasts(query_, Depth::kErrors, diagnostics_));
    const auto applied =
        Stage()
            .and_then([&] { return CheckDecimalsFit(*target_->Staging(), load_.parts); })
            .and_then([&] { return CommitLoad(); });
    if (!applied && applied.error().kind != ErrorKind::kOutcomeUnknown) {
      DiscardParts(*target_->Staging(), load_.parts);
    }
    SPILE_TRY(applied);
    SPILE_ASSIGN(const Applied last,
                 record_.purge_due ? PurgeBuilt(name_, destination_, *applied, database_, context_)
                                   : applied);
    return Built{false, last, computed_, record_.findings};
  }

 private:
  Result<Load> EmptyLoad() const {
    // A new filter may well mean fewer rows, and the fewer differences the better.
    const bool redefined = !last_ || last_->definition != record_.definition ||
                           (!last_->upstream.empty() && last_->upstream != record_.upstream);
    Load load{
        .schema = query_.schema(),
        .deletes = Deletes::kRemove,
        .max_delete = {.rows = 100},
        .allow_mass_delete = options_.allow_mass_delete || redefined || table_.IsReconciliation(),
        .comments = CommentsOf(table_)};
    if (!table_.max_delete.empty()) {
      SPILE_ASSIGN(load.max_delete, ParseDeleteLimit(table_.max_delete));
    }
    for (const std::string& key : table_.key) load.key.push_back(Named(table_.columns, key)->name);
    return load;
  }

  /// Whether the stored rows are just what the query gave for the inputs of the last build.
  bool MayFollowChanges() const {
    return last_ && !options_.force && options_.erased_at == 0 && destination_.Merges() &&
           diagnostics_.errors() == 0 && last_->definition == record_.definition &&
           !last_->HasExpired() && !last_->orphans && last_->findings.unconfirmed == 0 &&
           !record_.purge_due && !target_->edited() && target_->schema()->Equals(*load_.schema) &&
           std::ranges::equal(std::views::keys(last_->inputs), std::views::keys(record_.inputs));
  }

  Status Stage() {
    if (!MayFollowChanges()) return StageAll();
    const Rows stored(*target_, load_.schema, database_, context_);
    const auto increment = Increment::Compute(query_, stored, *last_, record_);
    return increment ? StageIncrement(*increment, stored) : StageAll();
  }

  Status StageAll() {
    const BufferReuse reuse;
    SPILE_ASSIGN(load_.parts, StageWhole(query_, *target_, diagnostics_));
    computed_ = RowsOf(load_.parts);
    SPILE_ASSIGN(const Names paths, LocalCopies(*target_->Staging(), load_.parts));
    const std::string rows = sql::ScanParquet(paths, *load_.schema, computed_);
    return CheckRows(rows, rows);
  }

  Status StageIncrement(const Increment& increment, const Rows& rows) {
    std::string all = increment.rows();
    if (MayFailInKeptRows()) {
      SPILE_ASSIGN(const std::string stored, rows.Stored());
      all = Format("(FROM {} UNION ALL FROM {})", increment.Outside(stored), all);
    }
    SPILE_TRY(CheckRows(increment.rows(), all));
    SPILE_ASSIGN(computed_, rows.Count(increment.rows()));
    load_.mode = &changes_;
    SPILE_ASSIGN(load_.parts,
                 changes_.Stage(increment.replaced(), increment.rows(), load_.key, rows));
    return {};
  }

  /// Whether the rows that an increment leaves alone need checking again.
  bool MayFailInKeptRows() const {
    const auto is_unchanged = [&](const Relationship& relationship) {
      if (!relationship.enforce) return true;
      const std::string parent = Lower(name_.job + "." + relationship.table);
      return std::ranges::any_of(record_.inputs, [&](const auto& input) {
        return Lower(input.first) == parent &&
               input.second.fingerprint == last_->inputs.at(input.first).fingerprint;
      });
    };
    return table_.IsReconciliation() || !std::ranges::all_of(table_.relationships, is_unchanged);
  }

  /// `computed` are among `all` rows that the table is to have, and share no key with the others.
  Status CheckRows(const std::string& computed, const std::string& all) {
    context_.progress->Step("checking keys");
    SPILE_TRY(CheckKey(query_, computed, diagnostics_));
    Diagnostics allowed(table_);
    SPILE_TRY(CheckRelationships(query_, all, Depth::kErrors,
                                 options_.allow_orphans ? allowed : diagnostics_));
    record_.orphans = allowed.errors() > 0;
    if (record_.orphans) {
      context_.progress->Note(
          Format("rows of {} refer to keys that are gone; erase them too, or its next build fails",
                 name_.ToString()));
    }
    for (const std::string& name : std::views::keys(record_.inputs)) {
      SPILE_ASSIGN(Input* const input, query_.session().Source(name, context_));
      SPILE_TRY(input->CheckUnchanged());
    }
    SPILE_TRY(FailOnErrors(diagnostics_));
    Diagnostics sums(table_);
    SPILE_ASSIGN(record_.findings, CheckSums(query_, all, sums));
    // Only the confirmed ones are worth a warning, and they come first.
    if (record_.findings.confirmed > 0) {
      context_.progress->Note("warning: " + sums.problems().front().ToString());
    }
    return {};
  }

  Result<Applied> CommitLoad() {
    context_.progress->Step("committing");
    load_.position = record_.ToJson();
    HistoryTable* const history = HistoryTable::Of(*target_);
    if (history != nullptr && last_ && (remasked_ || last_->built_at < options_.erased_at)) {
      const bool varies = record_.variation != Variation::kNever;
      SPILE_TRY(remasked_ ? ForgetAllVersions(*history, load_, database_, context_)
                          : ForgetChangedKeys(*history, load_, varies, database_, context_));
      SPILE_ASSIGN(target_, OpenTarget(name_, table_, destination_, options_, context_));
    }
    return Apply(load_, destination_, name_, *target_, database_, context_);
  }

  Query query_;
  Destination& destination_;
  std::unique_ptr<Table> target_;
  const std::optional<BuildRecord> last_;
  BuildRecord record_;
  const BuildOptions& options_;

  const TableSpec& table_ = query_.table();
  const TableName name_{query_.session().model().name, table_.name};
  sql::Database& database_ = query_.session().database();
  const Context& context_ = query_.context();
  Diagnostics diagnostics_{table_};
  bool remasked_ = false;
  KnownChanges changes_;
  Load load_;
  int64_t computed_ = 0;
};

}  // namespace

Status CheckBuildable(Session& session, const TableSpec& table, const Context& context) {
  Diagnostics diagnostics(table);
  SPILE_TRY(CompileChecked(session, table, diagnostics, context));
  return {};
}

Result<Built> Build(Session& session, const TableSpec& table, Destination& destination,
                    const BuildOptions& options, const Context& context) {
  SPILE_ASSIGN(auto target, OpenTarget({session.model().name, table.name}, table, destination,
                                       options, context));
  SPILE_ASSIGN(const std::string why, WhyBuild(session, table, *target, context));
  SPILE_ASSIGN(auto last, BuildRecord::FromJson(target->position()));
  if (why.empty() && !options.force) {
    return Keep(session, table, *target, *last, destination, context);
  }
  if (!last && target->rows() > 0 && !options.take_over) {
    return Fail(ErrorKind::kData, Remedy::kReload,
                "a table of this name exists, and no model built it; rename the model, or replace "
                "the table");
  }
  Diagnostics diagnostics(table);
  SPILE_ASSIGN(Query query, CompileChecked(session, table, diagnostics, context));
  CheckAmounts(query, diagnostics);
  NoteProblems(diagnostics, context);
  SPILE_ASSIGN(BuildRecord record, RecordOf(session, table, context));
  return Builder(std::move(query), destination, std::move(target), std::move(last),
                 std::move(record), options)
      .Build();
}

}  // namespace spile::model
