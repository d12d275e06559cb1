#include "spile/app/erase/erase.h"

#include <algorithm>
#include <functional>
#include <ranges>

#include "spile/app/models/sessions.h"
#include "spile/app/run/history.h"
#include "spile/app/run/local_traces.h"
#include "spile/app/run/model_runs.h"
#include "spile/app/tags/tags.h"
#include "spile/core/remedy.h"
#include "spile/erasure/erasure.h"
#include "spile/model/dependencies.h"
#include "spile/table/pending_erasure.h"
#include "spile/table/state_folder.h"

namespace spile::app {
namespace {

/// The tags come first, since the purge of the latest version spares all files that they name.
Result<Names> PurgeWithTags(Destination& destination, const TableName& name,
                            const Context& context) {
  SPILE_ASSIGN(const auto table, destination.Open(name, context));
  SPILE_TRY(ForgetTaggedTotals(*table));
  const VersionedTable* versioned = VersionedTable::Of(*table);
  SPILE_ASSIGN(const std::vector<Tag> tags, TagsOf(*table));
  for (const Tag& tag : tags) {
    SPILE_ASSIGN(const auto tagged, versioned->At({tag.name}, context));
    SPILE_TRY(tagged->Purge(context));
  }
  return table->Purge(context);
}

/// One call of `Erase`.
class Eraser {
 public:
  Eraser(Workspace& workspace, const EraseRequest& request, const Context& context)
      : workspace_(workspace), request_(request), context_(context) {}

  Result<EraseReport> Run() {
    SPILE_TRY(Plan());
    if (!request_.confirmed) return report_;
    HistoryEntry entry(job_.state_folder, request_.table, workspace_.served(), /*full=*/false,
                       kEraseAction);
    auto version = Apply();
    const Status erased = version.transform([](int64_t) {});
    // The cause may quote a row, so the history does not get it.
    if (!version) version.error() = {version.error().kind, "it did not finish; repeat it"};
    entry.FinishEvent(version, version ? Summary() : "", context_);
    if (erased) return report_;
    return Fail(erased.error().kind, "{}. The erasure is not finished; repeat it",
                WithCommand(erased.error(), request_.table.ToString()));
  }

 private:
  Status Lock(const TableName& table, std::string_view activity) {
    if (!request_.confirmed) return {};
    const TableJob job{.settings = {.name = table}, .state_folder = workspace_.PrepareState()};
    SPILE_ASSIGN(FileLock lock, LockTable(job, activity, request_.table));
    locks_.push_back(std::move(lock));
    return {};
  }

  /// The next build would bring rows back into any other table of a model.
  Status CheckIsHistory() const {
    ModelSessions sessions(workspace_, model::Session::Reach::kShapes);
    SPILE_ASSIGN(const auto place, sessions.Of(request_.table));
    if (place.table.writes_history) return {};
    return Fail(ErrorKind::kUsage,
                "a model builds this table, so erase the rows from the tables that it reads, such "
                "as {}. That also builds it again",
                model::NamedSources(place.table, {}).front().name);
  }

  Status CheckNoneIsCurrent() const {
    if (erasure_->matches().back().current_rows() == 0) return {};
    return Fail(ErrorKind::kUsage,
                "some of these rows are current, so the next build would bring them back; erase "
                "them from the tables that the model reads");
  }

  Status Plan() {
    const TableName& table = request_.table;
    const bool copied = !IsModelTable(workspace_.project(), table);
    if (!copied) SPILE_TRY(CheckIsHistory());
    SPILE_ASSIGN(job_, copied ? workspace_.LocalJob(table) : ModelJob(workspace_, table));
    SPILE_TRY(Lock(table, "run"));
    SPILE_TRY(Lock(table, "verify"));
    SPILE_ASSIGN(erasure_, Erasure::Plan(job_, request_.where, copied, context_));
    for (const Matches& matches : erasure_->matches() | std::views::reverse) {
      const Holder& holder = matches.holder();
      report_.rows.push_back({holder.name, holder.tag, matches.rows()});
      if (holder.tag.empty()) tables_.push_back(holder.name);
      if (matches.gaps().empty()) continue;
      const std::string gap = Format("rows in {} that are not found because {}", holder.Describe(),
                                     Join(matches.gaps(), ", and "));
      if (!request_.confirmed) context_.progress->Note("it cannot reach " + gap);
      report_.beyond_reach.push_back(gap);
    }
    SPILE_ASSIGN(report_.derived, FindDerivedTables(workspace_, tables_, context_));
    for (const DerivedTable& derived : report_.derived) {
      if (derived.tag.empty()) SPILE_TRY(Lock(derived.name, "run"));
    }
    if (!copied) return CheckNoneIsCurrent();
    report_.columns = erasure_->columns();
    report_.keyed = erasure_->keyed();
    report_.keys = erasure_->keys();
    report_.examples = erasure_->examples();
    const Table& own = *erasure_->matches().back().holder().table;
    SPILE_ASSIGN(report_.unfinished_rows, LoadStage(job_, own).AllParts().transform(RowsOf));
    return {};
  }

  /// A run would end the rows' versions in a model's history, where nothing could then trace them.
  std::vector<TableName> TablesToMark() const {
    std::vector<TableName> tables;
    for (const DerivedTable& derived : report_.derived) {
      if (derived.is_history && derived.tag.empty()) tables.push_back(derived.name);
    }
    tables.push_back(request_.table);
    return tables;
  }

  /// Returns the table's version.
  Result<int64_t> Apply() {
    if (erasure_->IsNew()) {
      SPILE_TRY(BringHistoriesUpToDate(workspace_, report_.derived, context_));
    }
    for (const TableName& table : TablesToMark()) {
      SPILE_TRY(MarkForErasure(job_.state_folder, table, request_.table));
    }
    SPILE_TRY(erasure_->Remove(context_));
    const Micros erased_at = std::exchange(erasure_, nullptr)->latest();
    // A model that cannot be built does not keep the rows in all other places.
    const Status rederived = RederiveAll(erased_at);
    SPILE_TRY(context_.Check());
    Names names;
    for (const TableName& table : tables_) {
      context_.progress->Step("purging " + table.ToString());
      SPILE_ASSIGN(const auto destination, table.job == request_.table.job
                                               ? job_.destination
                                               : workspace_.DestinationOf(table));
      const auto remains = PurgeWithTags(*destination, table, context_);
      if (!remains) return WithContext(table.ToString(), remains.error());
      AddMissing(report_.beyond_reach, *remains);
      names.push_back(table.ToString());
    }
    SPILE_TRY(PurgeOtherDestinations());
    for (const DerivedTable& derived : report_.derived)
      AddMissing(names, Names{derived.name.ToString()});
    SPILE_ASSIGN(const Names local, RemoveLocalTraces(job_.state_folder, names));
    AddMissing(report_.beyond_reach, local);
    report_.beyond_reach.insert(
        report_.beyond_reach.end(),
        {"the source, and other tables that hold rows of their own about the same person",
         "whatever has copied these tables, saved reports, and the state folders of other "
         "machines"});
    SPILE_TRY(rederived);
    for (const TableName& table : TablesToMark()) {
      SPILE_TRY(UnmarkForErasure(job_.state_folder, table));
    }
    SPILE_ASSIGN(const auto table, job_.destination->Open(request_.table, context_));
    return table->version().value_or(0);
  }

  /// Goes on after a failure with the tables that do not read the failed one, and returns the
  /// first.
  Status RederiveAll(Micros erased_at) {
    Status first;
    std::vector<DerivedTable> left;
    for (const DerivedTable& derived : report_.derived) {
      if (std::ranges::any_of(left, std::bind_front(&DerivedTable::Reads, derived))) {
        left.push_back(derived);
        continue;
      }
      const std::string name = derived.name.ToString();
      if (const Status built = Rederive(workspace_, derived, erased_at, context_); !built) {
        left.push_back(derived);
        if (!first) continue;
        const std::string place = derived.tag.empty() ? name : name + " at the tag " + derived.tag;
        const std::string advice =
            derived.tag.empty() ? "Correct the model"
                                : Format("Run `spile tag {} {} --remove`", derived.tag, name);
        first = Fail(built.error().kind, "{} still holds the rows: {}\n{}", place,
                     built.error().message, advice);
        continue;
      }
      if (!derived.tag.empty()) continue;
      tables_.push_back(derived.name);
      if (!derived.is_history) continue;
      report_.beyond_reach.push_back(
          Format("versions in {0} that had ended before; `spile erase {0}` removes those that you "
                 "name",
                 name));
    }
    return first;
  }

  /// `spile plan --staging` may have staged rows in any destination of files.
  Status PurgeOtherDestinations() {
    const project::Project& project = workspace_.project();
    SPILE_ASSIGN(const std::string own, project.DestinationOf(request_.table));
    for (const std::string& name : project.Destinations()) {
      const auto settings = project.Destination(name);
      if (name == own || (settings && !settings->store)) continue;
      const auto table = workspace_.OpenDestination(name).and_then(
          [&](const auto& destination) { return destination->Open(request_.table, context_); });
      if (table && (*table)->version()) {
        report_.beyond_reach.push_back("the table of the same name in the destination " + name);
      } else if (!table || !(*table)->CheckWritable() || !(*table)->Purge(context_)) {
        report_.beyond_reach.push_back("rows that a cluster run staged in the destination " + name);
      }
      SPILE_TRY(context_.Check());
    }
    return {};
  }

  /// For the history, and so without any value.
  std::string Summary() const {
    int64_t rows = 0;
    for (const EraseReport::Rows& removed : report_.rows) rows += removed.rows;
    const std::string by =
        request_.where ? "by " + Join(ColumnsOf(*request_.where), ", ") : "of earlier erasures";
    return Format("rows {}: {} of the table, {} in all", by, FormatCount(report_.rows.front().rows),
                  FormatCount(rows));
  }

  Workspace& workspace_;
  const EraseRequest& request_;
  const Context& context_;
  std::vector<FileLock> locks_;
  TableJob job_;
  std::unique_ptr<Erasure> erasure_;
  std::vector<TableName> tables_;  ///< Those to purge.
  EraseReport report_;
};

}  // namespace

Result<EraseReport> Erase(Workspace& workspace, const EraseRequest& request,
                          const Context& context) {
  return Eraser(workspace, request, context).Run();
}

}  // namespace spile::app
