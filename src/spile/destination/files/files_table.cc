#include <algorithm>

#include <arrow/type.h>

#include "spile/core/remedy.h"
#include "spile/destination/files/files_destination.h"
#include "spile/destination/files/location.h"
#include "spile/destination/labelled_table.h"
#include "spile/destination/located_table.h"
#include "spile/sql/parquet_scan.h"
#include "spile/stage/part_footer.h"

namespace spile::files {
namespace {

class FilesTable final : public Table, public LabelledTable, public LocatedTable {
 public:
  FilesTable(Folder folder, FileFormat format, HiddenTable hidden, FileManifest manifest,
             Names foreign_files)
      : folder_(std::move(folder)),
        format_(std::move(format)),
        hidden_(std::move(hidden.table)),
        outside_(std::move(hidden.moves_to)),
        manifest_(std::move(manifest)),
        foreign_files_(std::move(foreign_files)) {}

  std::optional<int64_t> version() const override { return hidden_->version(); }
  Schema schema() const override { return hidden_->schema(); }
  Labels labels() const override { return LabelsOf(*hidden_); }
  int64_t rows() const override { return manifest_.rows.value_or(hidden_->rows()); }
  std::optional<std::string> position() const override { return manifest_.position; }
  bool overwritten() const override { return salvaged_ || hidden_->overwritten(); }
  std::shared_ptr<Storage> Staging() const override { return hidden_->Staging(); }
  Result<Names> Advice(const Context& context) const override { return hidden_->Advice(context); }

  std::string Revision() const override {
    return manifest_.rows ? manifest_.revision : hidden_->Revision();
  }

  Result<Location> Locate() const override {
    if (manifest_.fingerprint != Fingerprint(format_)) {
      return Fail(ErrorKind::kUsage, "its files are still in the former format. Run it first");
    }
    return LocateFiles(folder_.root().Locate(folder_.path()), format_, *schema());
  }

  Names Folders() const override {
    return {Staging()->Locate(""), folder_.root().Locate(folder_.path()),
            folder_.root().Locate(folder_.Pending())};
  }

  Status CheckWritable() const override {
    if (foreign_files_.empty()) return hidden_->CheckWritable();
    return delta::ForeignTable(*folder_.root().Below(folder_.path()),
                               Format("files such as {}", Abbreviate(foreign_files_.front())),
                               CanAdopt());
  }

  bool Adopt() override { return CanAdopt() && !std::exchange(foreign_files_, {}).empty(); }

  Status CheckIntact(const Context& context) const override {
    SPILE_TRY(hidden_->CheckIntact(context));
    if (manifest_.rows) SPILE_TRY(FilesWithRows());
    return {};
  }

  Status CheckDelivered() const override {
    SPILE_ASSIGN(const auto files, folder_.Delivered());
    if (manifest_.Matches(files)) return {};
    return Fail(ErrorKind::kData, "files in {} are missing or changed; a run writes them again",
                Place());
  }

  Result<bool> Salvage(const Context& context) override {
    // Parquet files hold the rows exactly, so while they are all there, nothing is lost.
    const bool can_fall_back = manifest_.fingerprint == Fingerprint(Parquet()) && CheckDelivered();
    SPILE_ASSIGN(const bool lost_hidden,
                 hidden_->Salvage(can_fall_back ? Context{context.stop} : context));
    if (manifest_.position == "") manifest_.position.reset();
    SPILE_ASSIGN(const auto files, folder_.Committed(manifest_));
    if (!lost_hidden && (!manifest_.rows || manifest_.Matches(files))) return false;
    if (manifest_.rows || can_fall_back) SPILE_TRY(KeepReadable(files, context));
    manifest_.fingerprint.clear();  // So that all rows are written anew.
    salvaged_ = true;
    return true;
  }

  Result<std::string> Relation(const Scan& scan, sql::Database& database,
                               const Context& context) const override {
    if (!manifest_.rows) return hidden_->Relation(scan, database, context);
    SPILE_ASSIGN(const std::vector<Part> files, FilesWithRows());
    SPILE_ASSIGN(const Names paths, LocalCopies(folder_.root(), files));
    return Format("(SELECT * EXCLUDE (_spile_file, _spile_row) FROM {})",
                  sql::ScanParquet(paths, *schema(), rows()));
  }

  Result<int64_t> Write(const Commit& commit, sql::Database& database,
                        const Context& context) override {
    if (commit.kind == Commit::Kind::kMerge) {
      return Fail(ErrorKind::kUsage, "a folder of Parquet or CSV files cannot merge");
    }
    SPILE_TRY(CheckWritable());
    SPILE_TRY(CheckCommit(commit));
    const bool appends = commit.kind == Commit::Kind::kAppend;
    if (appends && manifest_.rows && !IsParquet()) {
      SPILE_ASSIGN(const Commit whole, WithStoredRows(commit));
      return Write(whole, database, context);
    }
    SPILE_ASSIGN(FileManifest next, Prepare(commit, database, context));
    const bool moves_rows = IsParquet() && !manifest_.rows && version();
    const bool keeps_files = next.waiting.empty() && !moves_rows;
    if (keeps_files && commit.parts.empty() && commit.position == position() && !overwritten()) {
      return *version();
    }
    SPILE_ASSIGN(const int64_t committed,
                 Record(commit, next, commit.idle && keeps_files, database, context));
    if (const Status delivered = folder_.Deliver(next); !delivered) {
      return Fail(ErrorKind::kOutcomeUnknown,
                  "{}; the rows are safe, and the next run delivers them",
                  delivered.error().message);
    }
    if (moves_rows) RemoveHiddenRows();
    return committed;
  }

  Result<Maintenance> Maintain(const MaintainOptions& options, const Context& context) override {
    if (!options.dry_run) SPILE_TRY(folder_.FinishDelivery(manifest_));
    SPILE_ASSIGN(Maintenance report, hidden_->Maintain(options, context));
    SPILE_ASSIGN(const auto expired, ExpiredFiles(folder_.root(), folder_.Pending(), options));
    SPILE_ASSIGN(report, RemoveFiles(folder_.root(), expired, options, report, context));
    if (outside_ && !options.dry_run) SPILE_TRY(outside_->MoveOut(folder_, context));
    return report;
  }

  Result<Names> Purge(const Context& context) override {
    SPILE_TRY(folder_.FinishDelivery(manifest_));
    SPILE_ASSIGN(Names beyond_reach, hidden_->Purge(context));
    const auto inside = folder_.root().Below(folder_.hidden());
    SPILE_ASSIGN(auto files, inside->List(""));
    std::erase_if(files, [](const FileInfo& file) { return !Folder::IsOwn(file.path); });
    SPILE_TRY(RemoveFiles(*inside, files, {}, {}, context));
    if (outside_) SPILE_TRY(outside_->Clear(folder_));
    return beyond_reach;
  }

 private:
  bool IsParquet() const { return std::holds_alternative<Parquet>(format_); }
  std::string Place() const { return folder_.root().Locate(folder_.path()); }

  /// Other files stay beside spile's, unless they have its names.
  bool CanAdopt() const {
    return std::ranges::none_of(foreign_files_,
                                [](const std::string& name) { return NumberOf(name).has_value(); });
  }

  /// Where the files are the only copy of the rows.
  Result<std::vector<Part>> FilesWithRows() const {
    SPILE_ASSIGN(auto files, folder_.Committed(manifest_));
    std::erase_if(files, [&](const FileInfo& file) { return Contains(unreadable_, file.path); });
    if (!manifest_.Matches(files)) {
      return Fail(ErrorKind::kData, Remedy::kReload,
                  "files in {} are missing or changed; put them back, or reload the table",
                  Place());
    }
    std::vector<Part> parts;
    parts.reserve(files.size());
    for (const FileInfo& file : files) parts.push_back({file.path, 0, file.bytes});
    return parts;
  }

  /// Takes those of `files` that can be read for the table's rows.
  Status KeepReadable(const std::vector<FileInfo>& files, const Context& context) {
    const bool whole = manifest_.Matches(files);
    manifest_.files = manifest_.bytes = 0;
    manifest_.rows = 0;
    for (const FileInfo& file : files) {
      const auto footer = ReadFooter(folder_.root(), file.path);
      if (!footer && footer.error().kind == ErrorKind::kMalformed) {
        unreadable_.push_back(file.path);
        continue;
      }
      SPILE_TRY(footer);
      ++manifest_.files;
      manifest_.bytes += file.bytes;
      *manifest_.rows += footer->rows;
    }
    context.progress->Note(
        whole ? "the hidden table has lost files, so its rows are read from the folder"
              : Format("files in {} are missing or changed; it goes on from the {} rows there",
                       Place(), FormatCount(rows())));
    return {};
  }

  /// Turns an append into a replacement by the folder's rows and the new ones.
  Result<Commit> WithStoredRows(Commit commit) const {
    SPILE_ASSIGN(const std::vector<Part> files, FilesWithRows());
    PartSeries series(Staging(), commit.schema);
    const auto write = [&](const Batch& batch) { return series.Write(batch); };
    SPILE_TRY(ReadParts(folder_.root(), files, commit.schema, write, {}));
    SPILE_ASSIGN(const std::vector<Part> parts, series.Take());
    commit.parts.insert_range(commit.parts.begin(), parts);
    commit.kind = Commit::Kind::kReplace;
    return commit;
  }

  /// Finishes the last delivery, and writes the file that a commit calls for, if any, as pending.
  Result<FileManifest> Prepare(const Commit& commit, sql::Database& database,
                               const Context& context) const {
    SPILE_TRY(folder_.FinishDelivery(manifest_));
    const bool keeps_rows = commit.kind == Commit::Kind::kAppend && version();
    const int64_t next_version = version().value_or(-1) + 1;
    // The files may hold history that the table has lost.
    if (keeps_rows && salvaged_ && (!manifest_.rows || !unreadable_.empty())) {
      SPILE_ASSIGN(const auto place, folder_.SetAside(next_version));
      if (place) context.progress->Note("the folder's old files are kept in " + *place);
    }
    SPILE_ASSIGN(const bool adds_file, keeps_rows ? CanAddFile(commit, context) : false);
    FileManifest next{.position = commit.position,
                      .fingerprint = Fingerprint(format_),
                      .files = adds_file ? manifest_.files : 0,
                      .bytes = adds_file ? manifest_.bytes : 0,
                      .revision = Revision()};
    if (IsParquet()) next.rows = (keeps_rows ? rows() : 0) + RowsOf(commit.parts);
    if (adds_file && RowsOf(commit.parts) == 0) return next;

    const BatchSource source = [&](const BatchSink& sink) -> Status {
      if (keeps_rows && !adds_file) {
        SPILE_ASSIGN(const std::string stored, Relation({}, database, context));
        SPILE_TRY(database.Query("FROM " + stored, sink, context));
      }
      return ReadParts(*Staging(), commit.parts, commit.schema, sink, context);
    };
    next.revision = next.waiting = RandomUuid();
    next.name = FileName(adds_file ? next_version : 0, ExtensionOf(format_));
    if (!adds_file) next.replaces_before = next_version;
    SPILE_ASSIGN(const int64_t bytes,
                 WriteFile(folder_.root(), folder_.Pending() + "/" + next.waiting, format_,
                           commit.schema, source));
    ++next.files;
    next.bytes += bytes;
    return next;
  }

  /// Otherwise all rows are written anew, since readers need a folder's files to be alike.
  Result<bool> CanAddFile(const Commit& commit, const Context& context) const {
    if (!schema()->Equals(*commit.schema) || manifest_.fingerprint != Fingerprint(format_)) {
      return false;
    }
    SPILE_ASSIGN(const auto files, folder_.Delivered());
    if (manifest_.Matches(files)) return true;
    if (manifest_.rows) SPILE_TRY(FilesWithRows());
    context.progress->Note(
        Format("files in {} were changed or removed, so all rows are written again", Place()));
    return false;
  }

  /// Commits `next` to the hidden table, and the rows too unless the files hold them exactly.
  Result<int64_t> Record(const Commit& commit, const FileManifest& next, bool idle,
                         sql::Database& database, const Context& context) {
    Commit recorded = commit;
    recorded.position = next.ToJson();
    recorded.idle = idle;
    if (next.rows) {
      recorded.kind = Commit::Kind::kReplace;
      recorded.parts.clear();
    }
    auto version = hidden_->Write(recorded, database, context);
    if (version && next.rows) DiscardParts(*Staging(), commit.parts);
    if (!version && version.error().kind != ErrorKind::kOutcomeUnknown && !next.waiting.empty()) {
      std::ignore = folder_.root().Remove(folder_.Pending() + "/" + next.waiting);
    }
    return version;
  }

  /// What this misses is left to a vacuum.
  void RemoveHiddenRows() const {
    std::vector<Part> parts;
    for (const FileInfo& file : Staging()->List("").value_or(std::vector<FileInfo>())) {
      if (IsPartPath(file.path) && !file.path.contains('/')) parts.push_back({file.path});
    }
    DiscardParts(*Staging(), parts);
  }

  Folder folder_;
  FileFormat format_;
  std::unique_ptr<Table> hidden_;
  std::optional<Outside> outside_;
  FileManifest manifest_;
  Names foreign_files_;  ///< Data files that were in the folder before spile's first commit.
  bool salvaged_ = false;
  Names unreadable_;  ///< Files that a salvage has given up.
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(Folder folder, FileFormat format, HiddenTable hidden) {
  const Table& table = *hidden.table;
  const auto stored = table.position();
  SPILE_ASSIGN(FileManifest manifest, stored.value_or("").empty()
                                          ? FileManifest{.position = stored}
                                          : FileManifest::FromJson(*stored));
  // Without its manifest, a salvage must look for the rows in the folder.
  if (stored == "" && table.rows() == 0 && std::holds_alternative<Parquet>(format))
    manifest.rows = 0;
  SPILE_ASSIGN(Names foreign_files,
               table.version() ? Names() : delta::DataFilesIn(*folder.root().Below(folder.path())));
  return std::make_unique<FilesTable>(std::move(folder), std::move(format), std::move(hidden),
                                      std::move(manifest), std::move(foreign_files));
}

}  // namespace spile::files
