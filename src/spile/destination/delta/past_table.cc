#include "spile/destination/delta/past_table.h"

#include <algorithm>

#include "spile/core/calendar.h"
#include "spile/delta/change.h"
#include "spile/delta/features.h"
#include "spile/delta/purge.h"
#include "spile/delta/repack.h"
#include "spile/delta/scan.h"
#include "spile/delta/tags.h"
#include "spile/delta/upkeep.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {
namespace {

/// A table at a tag or, if that has no name, at a time.
class PastTable final : public Table {
 public:
  explicit PastTable(TagFile tag) : tag_(std::move(tag)) {}

  std::optional<int64_t> version() const override {
    return table().exists() ? std::optional(table().log.latest) : std::nullopt;
  }
  Schema schema() const override { return table().columns.schema; }
  int64_t rows() const override { return RowsOf(table().files); }
  std::string Revision() const override { return RevisionOf(table()); }
  std::optional<std::string> position() const override { return tag_.position; }
  bool overwritten() const override { return false; }
  std::shared_ptr<Storage> Staging() const override { return table().storage; }

  Status CheckWritable() const override {
    if (!tag_.name.empty()) return delta::CheckWritable(table());
    return Fail(ErrorKind::kUsage, "an old version cannot be written");
  }

  Status CheckIntact(const Context& context) const override {
    SPILE_ASSIGN(const DataFiles lost, LostFiles(table(), context));
    if (lost.empty()) return {};
    const std::string file = table().storage->Locate(lost.front().Path());
    if (tag_.name.empty()) {
      return Fail(ErrorKind::kData,
                  "maintenance has removed its version {}, whose file {} is gone; only a tag keeps "
                  "a version",
                  table().log.latest, file);
    }
    return Fail(
        ErrorKind::kData,
        "the tag {0} has lost {1}, perhaps to another engine's VACUUM; put the file back, or "
        "run `spile tag {0} --remove`",
        tag_.name, file);
  }

  Result<std::string> Relation(const Scan& scan, sql::Database& database,
                               const Context& context) const override {
    SPILE_TRY(CheckIntact(context));
    FileSearch search;
    return RelationOf(table(), scan, search, database, context);
  }

  /// The parts are left to the purge that follows.
  Result<int64_t> Write(const Commit& commit, sql::Database& database,
                        const Context& context) override {
    SPILE_TRY(CheckWritable());
    if (!commit.schema->Equals(*schema())) {
      return Fail(ErrorKind::kData, "the columns of the tag {} cannot change", tag_.name);
    }
    NewFiles target(table().storage, table().columns, table().metadata);
    SPILE_ASSIGN(const Actions actions,
                 commit.kind == Commit::Kind::kReplace
                     ? Replace(table(), commit.parts, commit.key, target, database, context)
                     : Merge(table(), commit.parts, {commit.key}, target, database, context));
    if (!actions.removes.empty()) tag_.erased_at = context.clock->Now() / kSecond * kSecond;
    tag_.position = commit.position;
    SPILE_TRY(Store(actions, target));
    return table().log.latest;
  }

  Result<Maintenance> Maintain(const MaintainOptions& /*options*/,
                               const Context& /*context*/) override {
    return Maintenance();
  }

  /// Gives the tag files without hidden rows. The purge of the latest version removes the old ones.
  Result<Names> Purge(const Context& context) override {
    SPILE_TRY(CheckWritable());
    NewFiles target(table().storage, table().columns, table().metadata);
    SPILE_ASSIGN(const Actions actions, RewriteWithoutHiddenRows(table(), target, context));
    if (!actions.removes.empty()) SPILE_TRY(Store(actions, target));
    return Names();
  }

 private:
  const Snapshot& table() const { return tag_.table; }

  Status Store(const Actions& actions, NewFiles& target) {
    tag_.table.files = FilesExcept(std::move(tag_.table.files), actions.removes);
    tag_.table.files.append_range(actions.adds);
    target.KeepAll();
    // A write that failed may still have replaced the tag, so no caller may remove its parts.
    const Status replaced = ReplaceTag(tag_);
    return replaced ? replaced : Fail(ErrorKind::kOutcomeUnknown, "{}", replaced.error().message);
  }

  TagFile tag_;
};

}  // namespace

Result<std::string> RelationOf(const Snapshot& table, const Scan& scan, FileSearch& search,
                               sql::Database& database, const Context& context) {
  if (!table.exists()) {
    return Fail(ErrorKind::kNotFound, "there is no table at {}", table.storage->Locate(""));
  }
  DataFiles files = FilesThatMayMatch(table, scan.where);
  // On this machine, DuckDB passes over other keys and columns at less cost, and can suggest one
  // for a misspelt name.
  const bool remote = RemoteStorage::Of(*table.storage) != nullptr;
  if (scan.sparse) {
    Names key = scan.key;
    key.append_range(scan.spelt_key);
    SPILE_ASSIGN(files,
                 search.FilesThatHold(table, std::move(files), key, scan.keys, database, context));
  } else if (remote && !scan.key.empty()) {
    SPILE_ASSIGN(files, FilesThatMayHold(files, ColumnsNamed(table.columns, scan.key), scan.keys,
                                         database, context));
  }
  const bool narrows = (remote || scan.sparse) && !scan.columns.empty();
  Names columns = narrows ? scan.columns : table.columns.schema->field_names();
  AddMissing(columns, ColumnsOf(scan.where));
  AddMissing(columns, scan.key);
  SPILE_ASSIGN(const std::string rows, ScanFiles(table, files, columns, database, context));
  return Format("(SELECT * EXCLUDE (_spile_file, _spile_row) FROM {})", rows);
}

Result<ChangedFiles> FilesChangedSince(const Snapshot& latest, int64_t version,
                                       const Names& columns, sql::Database& database,
                                       const Context& context) {
  SPILE_ASSIGN(const Snapshot old, LoadVersion(latest, version, context));
  if (!old.columns.schema->Equals(*latest.columns.schema)) {
    return Fail(ErrorKind::kData, "its columns have changed since version {}", version);
  }
  const DataFiles removed = FilesExcept(old.files, latest.files);
  const DataFiles added = FilesExcept(latest.files, old.files);
  ChangedFiles changed{.old_revision = RevisionOf(old),
                       .removed_rows = RowsOf(removed),
                       .added_rows = RowsOf(added)};
  SPILE_ASSIGN(changed.removed, ScanFiles(old, removed, columns, database, context));
  SPILE_ASSIGN(changed.added, ScanFiles(latest, added, columns, database, context));
  return changed;
}

Result<std::unique_ptr<Table>> OpenPast(const Snapshot& latest, const AsOf& as_of,
                                        const Context& context) {
  TagFile past{.table = {latest.storage}};
  if (as_of.tag.empty()) {
    SPILE_ASSIGN(past.table, LoadAtTime(latest, as_of.time, context));
  } else {
    SPILE_ASSIGN(auto tag, ReadTag(latest.storage, as_of.tag));
    if (tag) past = *std::move(tag);
  }
  return std::make_unique<PastTable>(std::move(past));
}

}  // namespace spile::delta
