#include "spile/reconcile/verify.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/pending_write.h"
#include "spile/core/credentials.h"
#include "spile/core/remedy.h"
#include "spile/limits/memory.h"
#include "spile/read/staged_read.h"
#include "spile/reconcile/comparison.h"
#include "spile/reconcile/corrections.h"
#include "spile/reconcile/stored_children.h"
#include "spile/sql/parquet_scan.h"
#include "spile/strategy/chooser.h"
#include "spile/table/drift.h"
#include "spile/table/erasure_record.h"
#include "spile/table/lost_files.h"
#include "spile/table/open_table.h"
#include "spile/table/recipe.h"
#include "spile/table/source_identity.h"
#include "spile/table/state_folder.h"

namespace spile {
namespace {

class Verifier {
 public:
  Verifier(const TableJob& job, const VerifyOptions& options, Table& table, Projection projection,
           Position position, sql::Database& database, const Context& context)
      : job_(job),
        options_(options),
        table_(table),
        projection_(std::move(projection)),
        database_(database),
        context_(context),
        appends_(job.settings.write == Write::kAppend),
        keeps_history_(job.settings.KeepsHistory()),
        every_value_(options.rows || options.repair),
        costs_quota_(projection_.capabilities().costs_quota),
        position_(std::move(position)) {}

  /// A `damaged` table is repaired even if its rows agree.
  Result<Verification> Run(bool damaged) {
    const Micros started = context_.clock->Now();
    damaged_ = damaged;
    SPILE_TRY(CheckSettings());
    SPILE_ASSIGN(children_, StoredChildren::Open(job_, projection_, table_, context_));
    SPILE_TRY(Prepare());
    SPILE_ASSIGN(Verification result, CountOrCompare());
    result.started = started;
    result.ended = context_.clock->Now();
    result.source = IdentityOf(job_, projection_).Describe();
    if (!every_value_ && !children_.SeemIntact(context_)) result.agrees = false;
    return result;
  }

 private:
  /// Values of two meanings could agree by chance, and a repair would mix them.
  Status CheckSettings() {
    SPILE_ASSIGN(const Drift drift, FindDrift(job_, projection_, table_, position_, context_));
    sources_ = drift.before.sources;
    return drift.changes.empty() ? Status() : drift.Refuse();
  }

  Result<Verification> CountOrCompare() {
    Verification result{.version = *table_.version(),
                        .key = projection_.NamesOf(projection_.key())};
    SPILE_ASSIGN(result.copy_rows, database_.Integer("SELECT count(*) FROM " + copy_, context_));
    if (!every_value_ && sum_.empty() && !keeps_history_ &&
        read_.object->CanPushDownExactly(read_.where)) {
      SPILE_ASSIGN(auto count, read_.object->Count(read_.QueryFor(), context_));
      if (count) result.erased = ErasedAmong(*count - result.copy_rows);
      if (count) *count -= result.erased;
      // Under a condition, a count that differs may only mean that the source ignores it.
      // Counting may also have shown that it does not run the condition.
      if (count && read_.object->CanPushDownExactly(read_.where) &&
          (costs_quota_ || CountTells(*count == result.copy_rows))) {
        result.source_rows = *count;
        result.agrees = *count == result.copy_rows;
        return result;
      }
    }
    if (costs_quota_ && !options_.spend_quota) return RefuseToSpend();
    SPILE_ASSIGN(const FileLock lock, LockTable(job_, "verify"));
    const Stage stage = ScratchStage(job_, "verify");
    const Status compared = Compare(stage, result);
    if (compared || !costs_quota_) SPILE_TRY(stage.Discard());
    SPILE_TRY(compared);
    return result;
  }

  /// How many of the source's rows are taken to be erased, if it has so many more than the copy.
  int64_t ErasedAmong(int64_t surplus) const {
    // The source may have deleted some since, which only spending quota could show.
    const int64_t known = position_.erased_in_source;
    return costs_quota_ ? std::clamp<int64_t>(surplus, 0, known) : known;
  }

  /// Whether counts that are `equal`, or are not, spare a read of the keys.
  bool CountTells(bool equal) const {
    if (read_.erased) return equal && options_.where.MatchesAll();
    return equal || read_.where.MatchesAll();
  }

  Result<Verification> RefuseToSpend() const {
    SPILE_ASSIGN(const auto estimate, read_.object->Estimate(read_.QueryFor(), context_));
    const Cost cost = estimate.value_or(Cost{});
    return Fail(ErrorKind::kUsage, Remedy::kSpendQuota,
                "this comparison reads all {} rows again, which takes {} of the source's jobs",
                FormatCount(cost.rows), cost.jobs);
  }

  Result<Names> Resolve(std::string_view option, const Names& names) const {
    const auto columns = SelectColumns(projection_.TableColumns(), names);
    if (!columns) return WithContext(option, columns.error());
    for (const Column& column : *columns) {
      if (option != "--sum" || IsExactNumber(*column.type)) continue;
      return Fail(ErrorKind::kUsage, "--sum: {} is {}, which has no exact sum", column.name,
                  TypeName(*column.type));
    }
    return NamesOf(*columns);
  }

  std::string SourceName(const std::string& name) const {
    return *std::ranges::find(projection_.columns, name, [&](const std::string& column) {
      return projection_.NameOf(column);
    });
  }

  Condition WithSourceNames(Condition condition) const {
    if (!condition.IsJunction()) condition.column = SourceName(condition.column);
    for (Condition& operand : condition.operands) operand = WithSourceNames(std::move(operand));
    return condition;
  }

  /// Leaves the columns that the table holds, and returns the lists that its children do.
  Names KeepStoredColumns() {
    Names lists;
    std::erase_if(projection_.columns, [&](const std::string& name) {
      const Column& column = *FindColumn(projection_.description().columns, name).value();
      const bool stored = table_.schema()->GetFieldByName(projection_.NameOf(name)) != nullptr;
      if (!stored && projection_.lists_apart && column.type->id() == arrow::Type::LIST) {
        lists.push_back(name);
      } else if (!stored) {
        context_.progress->Note(Format("the table lacks {}, so that is not compared", name));
      }
      return (column.change_marker && appends_) || (!stored && !Contains(projection_.key(), name));
    });
    return lists;
  }

  Status CheckRepairable() const {
    if (position_.former_masks) {
      return Fail(ErrorKind::kData, Remedy::kRun, "a change of its masks is unfinished; finish it");
    }
    if (position_.cut_at || job_.settings.max_rows) {
      return Fail(ErrorKind::kUsage, Remedy::kRun,
                  "a repair does not heed `max_rows`; reload this table");
    }
    if (costs_quota_) {
      return Fail(ErrorKind::kUsage, Remedy::kReload,
                  "a repair would spend as much quota as a reload; reload this table");
    }
    if (!appends_ && !job_.destination->Merges()) {
      return Fail(ErrorKind::kUsage, Remedy::kRun,
                  "a repair needs a destination that merges; reload this table");
    }
    if (projection_.key().empty()) {
      return Fail(ErrorKind::kUsage, Remedy::kRun, "a repair needs a key; reload this table");
    }
    if (WritesLog(job_.settings, projection_)) {
      return Fail(ErrorKind::kUsage,
                  "--repair cannot mend a log of changes; start a table of another name");
    }
    // A repair stores the position again, and so vouches for all rows.
    std::string stale;
    if (!position_.source.object.empty()) {
      stale = WhySourceChanged(position_.source, IdentityOf(job_, projection_));
    }
    if (table_.overwritten() && !options_.where.MatchesAll()) {
      stale = "another program has overwritten it, beyond what --where could mend";
    }
    if (stale.empty()) return {};
    return Fail(ErrorKind::kData, Remedy::kReload, "{}; reload it", stale);
  }

  Status Prepare() {
    const Names lists = KeepStoredColumns();
    SPILE_ASSIGN(sum_, Resolve("--sum", options_.sum));
    SPILE_ASSIGN(by_, Resolve("--by", options_.by));
    if (appends_ && !sum_.empty()) {
      return Fail(ErrorKind::kUsage,
                  "--sum: the table keeps every version of a row, so its totals "
                  "cannot be the source's");
    }
    if (options_.repair) SPILE_TRY(CheckRepairable());
    const auto where = Bind(options_.where, projection_.TableColumns());
    if (!where) return WithContext("--where", where.error());
    Names needed;
    for (const Names* names : {&sum_, &by_}) {
      for (const std::string& name : *names) needed.push_back(SourceName(name));
    }
    read_ = every_value_ ? projection_ : projection_.Narrowed(needed);
    if (every_value_) read_.columns.append_range(lists);
    read_.where = AllOf({projection_.where, WithSourceNames(*where)});
    Scan scan{.where = *where};
    if (!every_value_ && !projection_.key().empty()) {
      scan.columns = read_.NamesOf(read_.columns);
      AddMissing(scan.columns, ColumnsOf(*where));
      if (Stamped()) scan.columns.emplace_back(kLoadedAtColumn);
    }
    SPILE_ASSIGN(const std::string relation, table_.Relation(scan, database_, context_));
    const bool unstamped = appends_ && !Stamped();
    copy_ =
        Format("(SELECT *{} FROM {} WHERE {})",
               unstamped ? Format(", NULL AS {}", kLoadedAtColumn) : "", relation, ToSql(*where));
    return {};
  }

  bool Stamped() const { return appends_ && table_.schema()->GetFieldByName(kLoadedAtColumn); }

  Status Compare(const Stage& stage, Verification& result) {
    // Only rows that cost quota are carried over from an earlier try, while the table is the same.
    const std::string definition = costs_quota_
                                       ? Format("{}\n{}\n{}", result.version, ToSql(read_.where),
                                                read_.TableSchema()->ToString())
                                       : RandomUuid();
    SPILE_ASSIGN(const Staged staged, StageAll(read_, stage, definition, job_.source->Connections(),
                                               context_, {}, every_value_ ? result.copy_rows : 0));
    context_.progress->Step("comparing");
    Comparison comparison{database_, Format("(FROM {} LIMIT 0)", copy_), copy_, result.key};
    comparison.keeps_history = keeps_history_;
    comparison.keeps_versions = appends_;
    comparison.source_sums = staged.sums.get();
    if (!staged.parts.empty()) {
      SPILE_ASSIGN(comparison.source, PartsRelation(*stage.parts(), staged.parts));
    }
    result.source_rows = staged.rows;
    result.erased = staged.erased;
    if (read_.capabilities().serial_slices && !result.key.empty()) {
      SPILE_ASSIGN(const Names paths, LocalCopies(*stage.parts(), staged.parts));
      comparison.source = Format("(FROM {0} WHERE {1} IN (SELECT max({1}) FROM {0} GROUP BY {2}))",
                                 sql::ScanParquet(paths, *read_.TableSchema(), staged.rows),
                                 "(_spile_file << 40) + _spile_row", sql::Identifiers(result.key));
      SPILE_ASSIGN(result.source_rows,
                   database_.Integer("SELECT count(*) FROM " + comparison.source, context_));
    }
    if (every_value_ || result.key.empty()) {
      comparison.values = read_.NamesOf((every_value_ ? projection_ : read_).columns);
      if (every_value_ && table_.schema()->GetFieldByName(kRescuedColumn)) {
        comparison.values.emplace_back(kRescuedColumn);
      }
      std::erase_if(comparison.values,
                    [&](const auto& name) { return Contains(result.key, name); });
    }
    if (!sum_.empty()) {
      SPILE_ASSIGN(result.totals, comparison.Totals(sum_, by_, context_));
    }
    if (every_value_) SPILE_TRY(children_.AddTo(comparison, options_.where.MatchesAll(), context_));
    SPILE_TRY(comparison.FindDifferences(result, context_));
    result.agrees = !damaged_ && result.missing + result.extra + result.changed == 0 &&
                    (keeps_history_ || result.source_rows == result.copy_rows) &&
                    std::ranges::all_of(result.totals, [](const Total& total) {
                      return total.source == total.copy;
                    });
    if (result.agrees || !options_.repair) return {};
    SPILE_ASSIGN(result.repaired_version, Repair(comparison, staged));
    return {};
  }

  Result<int64_t> Repair(const Comparison& comparison, const Staged& staged) {
    context_.progress->Step("repairing");
    Corrections corrections(projection_, table_.Staging());
    SPILE_TRY(corrections.Upsert(database_, comparison.Outdated(), context_));
    if (!keeps_history_ && options_.where.MatchesAll() && staged.gapless) {
      SPILE_TRY(corrections.Delete(database_, comparison.Extra(), context_));
    } else if (!keeps_history_) {
      // Such a row may only have left the rows that were read.
      SPILE_ASSIGN(const auto keys, database_.Rows(comparison.Extra(), context_));
      SPILE_TRY(corrections.Refetch(keys, context_));
    }
    position_.coverage.ForgetDigests();
    if (options_.where.MatchesAll()) position_.erased_in_source = staged.erased;
    const Load load{
        .mode = appends_ ? write_modes::kAppendVersions : write_modes::kMerge,
        .schema = projection_.TableSchema(),
        .key = comparison.key,
        .parts = corrections.parts(),
        .sources = sources_,
        .stored = {.sources = sources_,
                   .retired = Except(position_.retired, projection_.TableSchema()->field_names())},
        .deletes = job_.settings.deletes,
        .max_delete = MaxDeleteOf(job_.settings, projection_.description()),
        .allow_mass_delete = options_.allow_mass_delete,
        .position = table_.position() ? std::optional(position_.ToJson()) : std::nullopt};
    const auto applied =
        Apply(load, *job_.destination, job_.settings.name, table_, database_, context_);
    corrections.ReleaseAfter(applied);
    return applied.transform([](const Applied& done) { return done.version; });
  }

  const TableJob& job_;
  const VerifyOptions& options_;
  Table& table_;
  Projection projection_;
  sql::Database& database_;
  const Context& context_;
  bool appends_;
  bool keeps_history_;
  bool every_value_;
  bool costs_quota_;
  Position position_;

  bool damaged_ = false;
  ColumnSources sources_;
  StoredChildren children_;
  Projection read_;  ///< As much of `projection_` as this verification needs.
  std::string copy_;
  Names sum_;
  Names by_;
};

}  // namespace

Result<Verification> VerifyTable(const TableJob& job, const VerifyOptions& options,
                                 const Context& context) {
  std::optional<FileLock> lock;
  if (options.repair) {
    SPILE_ASSIGN(lock, LockTable(job));
  }
  SPILE_ASSIGN(const auto table, OpenCurrent(job, context));
  if (!table->version()) {
    return Fail(ErrorKind::kNotFound, Remedy::kRun, "it has not been copied yet; copy it first");
  }
  SPILE_ASSIGN(const auto stored, Position::FromJson(table->position()));
  Position position = stored.value_or(Position{});
  if (position.cut_at && !options.repair) {
    context.progress->Note(
        Format("`max_rows` ended its read at {} rows, so the rest count as missing; --where "
               "compares a part",
               FormatCount(*position.cut_at)));
  }
  SPILE_ASSIGN(Projection projection, OpenProjection(job.settings, *job.source, context));
  SPILE_TRY(LeaveOutErased(job, /*reload=*/false, position, projection, context));
  const int64_t columns = std::ssize(projection.columns);
  SPILE_ASSIGN(const FileLock memory,
               ReserveMemory(job.state_folder, MemoryFor(2 * table->rows(), columns), context));
  SPILE_ASSIGN(const auto database, OpenDuckDb(job, 2 * table->rows(), columns));
  if (options.repair) SPILE_TRY(table->CheckWritable());
  // Only a repair of all rows brings back what a lost file held.
  const bool restores =
      options.repair && options.where.MatchesAll() && !projection.capabilities().costs_quota;
  SPILE_ASSIGN(const bool damaged, restores ? table->Salvage(context) : false);
  SPILE_TRY(restores
                ? DropLostFiles(*job.destination, job.settings.name.Deleted(), *database, context)
                : CheckFiles(*job.destination, job.settings.name, *table, context));
  return Verifier(job, options, *table, std::move(projection), position, *database, context)
      .Run(damaged || (restores && !table->CheckDelivered()));
}

}  // namespace spile
