#include <algorithm>
#include <set>

#include <arrow/type.h>

#include "spile/core/remedy.h"
#include "spile/delta/deletion_vector.h"
#include "spile/delta/features.h"
#include "spile/delta/position.h"
#include "spile/delta/purge.h"
#include "spile/delta/repack.h"
#include "spile/delta/snapshot.h"
#include "spile/delta/tags.h"
#include "spile/delta/upkeep.h"
#include "spile/destination/common.h"
#include "spile/destination/delta/delta_comments.h"
#include "spile/destination/delta/delta_commit.h"
#include "spile/destination/delta/delta_destination.h"
#include "spile/destination/delta/maintenance.h"
#include "spile/destination/delta/past_table.h"
#include "spile/destination/located_table.h"
#include "spile/iceberg/mirror.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {
namespace {

std::string DescribeLost(const Storage& storage, const DataFiles& lost) {
  const auto vector = DeletionVectorPath(lost.front());
  return Format("the data file {}{}{} missing or damaged, with {} rows",
                storage.Locate(lost.front().Path()), vector ? Format(" (or its {})", *vector) : "",
                lost.size() > 1 ? Format(" and {} more are", lost.size() - 1) : " is",
                FormatCount(RowsOf(lost)));
}

class DeltaTable final : public VersionedTable, public LabelledTable, public LocatedTable {
 public:
  /// `foreign_files` are other programs' files in a folder that has no log.
  DeltaTable(Snapshot table, StoredPosition position, Names foreign_files, LakeOptions options,
             const TableName& name)
      : table_(std::move(table)),
        position_(std::move(position)),
        foreign_files_(std::move(foreign_files)),
        options_(std::move(options)) {
    if (options_.iceberg) mirror_.emplace(table_.storage, options_.catalog, name);
  }

  std::optional<int64_t> version() const override {
    return table_.exists() ? std::optional(table_.log.latest) : std::nullopt;
  }

  Schema schema() const override { return table_.columns.schema; }

  Labels labels() const override { return table_.exists() ? LabelsIn(table_.metadata) : Labels(); }

  Result<Location> Locate() const override {
    return Location{.columns = Location::InFiles(*schema()),
                    .scan = Format("delta_scan({})", Quote(table_.storage->Locate("")))};
  }

  int64_t rows() const override { return RowsOf(table_.files); }

  std::string Revision() const override { return RevisionOf(table_); }

  std::optional<std::string> position() const override { return position_.text; }
  bool overwritten() const override { return position_.overwritten; }
  bool edited() const override { return position_.edited || position_.overwritten; }
  std::shared_ptr<Storage> Staging() const override { return table_.storage; }

  Status CheckWritable() const override {
    SPILE_TRY(delta::CheckWritable(table_));
    if (mirror_) SPILE_TRY(iceberg::Mirror::CheckLayout(table_));
    if (!foreign_files_.empty()) {
      return ForeignTable(*table_.storage,
                          Format("files such as {}", Abbreviate(foreign_files_.front())),
                          /*adoptable=*/false);
    }
    if (position_.ours || !table_.exists()) return {};
    return ForeignTable(*table_.storage, "a Delta table", /*adoptable=*/true);
  }

  bool Adopt() override { return table_.exists() && !std::exchange(position_.ours, true); }

  Status CheckIntact(const Context& context) const override {
    if (!position_.warning.empty()) context.progress->Note(position_.warning);
    SPILE_ASSIGN(const DataFiles lost, LostFiles(table_, context));
    if (lost.empty() && position_.text != "") return {};
    return Fail(ErrorKind::kData, Remedy::kReload, "{}; put it back, or reload the table",
                lost.empty() ? DescribeLostPosition() : DescribeLost(*table_.storage, lost));
  }

  Status CheckDelivered() const override {
    SPILE_ASSIGN(const bool shown, mirror_&& table_.exists() ? mirror_->Shows(table_) : true);
    if (shown) return {};
    return Fail(ErrorKind::kData, "the Iceberg side of {} is behind; a run brings it up to date",
                table_.storage->Locate(""));
  }

  Result<bool> Salvage(const Context& context) override {
    SPILE_ASSIGN(const DataFiles lost, LostFiles(table_, context));
    if (lost.empty() && position_.text != "") return false;
    if (position_.text == "") {
      context.progress->Note(DescribeLostPosition() + "; the table gets a new one");
      position_.text.reset();
    }
    if (!lost.empty()) {
      context.progress->Note(DescribeLost(*table_.storage, lost) +
                             "; those that the source no longer has are lost");
    }
    const std::set<std::string> paths = PathsOf(lost);
    std::erase_if(table_.files, [&](const DataFile& file) { return paths.contains(file.Path()); });
    lost_.append_range(lost);
    position_.overwritten = true;
    return true;
  }

  Result<std::string> Relation(const Scan& scan, sql::Database& database,
                               const Context& context) const override {
    return RelationOf(table_, scan, search_, database, context);
  }

  Result<int64_t> Write(const Commit& commit, sql::Database& database,
                        const Context& context) override {
    SPILE_ASSIGN(const int64_t version, Record(commit, database, context));
    const Status shown = mirror_ ? mirror_->CatchUp(context) : Status();
    if (shown) return version;
    return Fail(ErrorKind::kOutcomeUnknown,
                "the Delta table has the rows, and its Iceberg side gets them in the next run: {}",
                shown.error().message);
  }

  Result<Maintenance> Maintain(const MaintainOptions& options, const Context& context) override {
    if (!table_.exists()) return Maintenance();
    SPILE_TRY(CheckWritable());
    SPILE_TRY(CheckIntact(context));  // An unused file may be all that is left of some rows.
    SPILE_ASSIGN(Maintenance report, Compact(table_, options_, options, context));
    // This comes before any file that Iceberg shows can go.
    if (mirror_ && !options.dry_run) SPILE_TRY(mirror_->CatchUp(context));
    SPILE_ASSIGN(report, RemoveIcebergFiles(options, report, context));
    return Vacuum(table_, options, report, context);
  }

  /// Only where a changed row keeps its place in its file.
  bool UpdatesColumns() const override {
    return !options_.deletion_vectors && table_.metadata.partition_columns.empty() &&
           std::ranges::none_of(table_.files, [](const auto& file) { return !!file.deletions; });
  }

  Result<Names> Advice(const Context& context) const override {
    return position_.ours ? AdviceOn(table_, options_, context) : Names();
  }

  Result<Names> Purge(const Context& context) override {
    SPILE_ASSIGN(const auto latest, OpenTable(table_.storage, context));
    SPILE_TRY(latest->CheckWritable());
    SPILE_TRY(latest->CheckIntact(context));  // An old file may be all that is left of some rows.
    SPILE_TRY(delta::Purge(table_.storage, context));
    if (mirror_ && latest->version()) SPILE_TRY(mirror_->CatchUp(context));
    SPILE_TRY(RemoveIcebergFiles({.retention = -kDay}, {}, context));  // Manifests hold bounds.
    if (RemoteStorage::Of(*table_.storage) == nullptr) return Names{"backups of its folder"};
    return Names{"the store's versions, soft-deleted files, unfinished uploads and backups",
                 "the caches of other machines"};
  }

  Result<std::vector<Tag>> Tags() const override {
    SPILE_ASSIGN(const std::vector<TagFile> files, ReadTags(table_.storage));
    std::vector<Tag> tags;
    tags.reserve(files.size());
    for (const TagFile& tag : files) {
      tags.push_back({tag.name, tag.table.log.latest, RowsOf(tag.table.files), tag.created,
                      tag.erased_at, tag.details});
    }
    return tags;
  }

  Status AddTag(const std::string& name, Micros now, const std::string& details) override {
    return CreateTag({name, now, std::nullopt, position_.text, details, table_});
  }

  Status SetTagDetails(const std::string& name, const std::string& details) override {
    SPILE_ASSIGN(auto tag, ReadTag(table_.storage, name));
    if (!tag) return {};
    tag->details = details;
    return ReplaceTag(*tag);
  }

  Result<bool> RemoveTag(const std::string& name) override {
    return DeleteTag(*table_.storage, name);
  }

  Status SpareTags(MaintainOptions& options) const override {
    SPILE_ASSIGN(const std::vector<TagFile> tags, ReadTags(table_.storage));
    options.spare.append_range(FilesOfTags(tags));
    // While the log has a tagged version, other engines can read it too.
    for (const TagFile& tag : tags) {
      const int64_t version = tag.table.log.latest;
      if (table_.log.commit_times.contains(version)) options.pinned.push_back(version);
    }
    return {};
  }

  Result<std::unique_ptr<Table>> At(const AsOf& as_of, const Context& context) const override {
    return OpenPast(table_, as_of, context);
  }

  Result<ChangedFiles> Since(int64_t version, const Names& columns, sql::Database& database,
                             const Context& context) const override {
    return FilesChangedSince(table_, version, columns, database, context);
  }

 private:
  Result<int64_t> Record(const Commit& commit, sql::Database& database, const Context& context) {
    SPILE_TRY(CheckWritable());
    SPILE_TRY(CheckUnused(commit.parts));
    SPILE_ASSIGN(const Metadata metadata, MetadataAfter(table_, commit, options_));
    if (commit.idle && commit.position && metadata == table_.metadata && CanRenewPosition()) {
      SPILE_TRY(RenewPosition(table_, position_.path, *commit.position));
      DiscardParts(*table_.storage, commit.parts);
      return table_.log.latest;
    }
    return WriteAndCommit(table_, commit, metadata, lost_, options_, database, context);
  }

  /// Iceberg metadata that is no longer kept up goes altogether, so that nobody takes it for true.
  Result<Maintenance> RemoveIcebergFiles(const MaintainOptions& options, const Maintenance& report,
                                         const Context& context) const {
    SPILE_ASSIGN(const auto files,
                 mirror_ ? mirror_->ReplacedBy(context.clock->Now() - options.retention)
                         : iceberg::Mirror::AllFiles(*table_.storage));
    return RemoveFiles(*table_.storage, files, options, report, context);
  }

  /// A position file describes one set of rows, so it cannot be renewed after another's commit.
  bool CanRenewPosition() const {
    return position_.latest && !position_.path.empty() && !position_.overwritten &&
           !CheckpointIsDue(table_, table_.log.latest);
  }

  std::string DescribeLostPosition() const {
    return Format("the position file {} is missing or damaged",
                  table_.storage->Locate(position_.path));
  }

  /// Committing a part twice would double its rows, or remove a file that a version needs.
  Status CheckUnused(const std::vector<Part>& parts) const {
    std::set<std::string> used = PathsOf(table_.files);
    used.merge(PathsOf(table_.tombstones));
    for (const Part& part : parts) {
      if (!used.contains(part.path)) continue;
      return Fail(ErrorKind::kConflict, "{} has been committed before",
                  table_.storage->Locate(part.path));
    }
    return {};
  }

  Snapshot table_;
  mutable FileSearch search_;
  StoredPosition position_;
  Names foreign_files_;
  LakeOptions options_;
  std::optional<iceberg::Mirror> mirror_;
  DataFiles lost_;  ///< Left out of `table_`, but still in the log.
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> storage, const Context& context,
                                         LakeOptions options, const TableName& name) {
  SPILE_ASSIGN(Snapshot table, LoadSnapshot(std::move(storage), context));
  SPILE_ASSIGN(StoredPosition position, ReadPosition(table));
  SPILE_ASSIGN(Names foreign_files, table.exists() ? Names() : DataFilesIn(*table.storage));
  std::erase_if(foreign_files, IsPartPath);  // An unfinished first load's.
  return std::make_unique<DeltaTable>(std::move(table), std::move(position),
                                      std::move(foreign_files), std::move(options), name);
}

}  // namespace spile::delta
