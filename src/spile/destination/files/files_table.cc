#include <algorithm>
#include <ranges>

#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/destination/delta/delta_destination.h"
#include "spile/destination/files/files_destination.h"
#include "spile/sql/parquet_scan.h"

namespace spile::files {
namespace {

constexpr std::string_view kFilePrefix = "part-";
constexpr size_t kFileDigits = 10;
constexpr int kManifestVersion = 1;

/// What a table's folder should hold. It is committed with the rows, before the folder is touched.
struct FileManifest {
  std::optional<std::string> position;
  std::string fingerprint;  ///< Of the files' format.
  int64_t files = 0;
  int64_t bytes = 0;

  /// The latest file's name while it is pending, and its name once delivered.
  std::string waiting;
  std::string name;

  /// If that file replaces all others: the version of its commit.
  std::optional<int64_t> replaces_before;

  std::string ToJson() const;
  static Result<FileManifest> FromJson(const std::string& text);
};

std::string FileManifest::ToJson() const {
  nlohmann::json json = {
      {"version", kManifestVersion}, {"format", fingerprint}, {"files", files}, {"bytes", bytes},
      {"waiting", waiting},          {"name", name}};
  if (position) json["position"] = *position;
  if (replaces_before) json["replaces_before"] = *replaces_before;
  return json.dump();
}

Result<FileManifest> FileManifest::FromJson(const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at("version") != kManifestVersion) {
    return Fail(ErrorKind::kMalformed, "a later version of spile wrote this folder; upgrade");
  }
  FileManifest manifest{.fingerprint = json.at("format"),
                        .files = json.at("files"),
                        .bytes = json.at("bytes"),
                        .waiting = json.at("waiting"),
                        .name = json.at("name")};
  if (json.contains("position")) manifest.position = json.at("position").get<std::string>();
  if (json.contains("replaces_before"))
    manifest.replaces_before = json.at("replaces_before").get<int64_t>();
  return manifest;
} catch (const nlohmann::json::exception& error) {
  return Fail(ErrorKind::kMalformed, "the record of the folder's files is damaged: {}",
              error.what());
}

/// The number in the name of a file that spile delivered; nothing for any other file.
std::optional<int64_t> NumberOf(std::string_view name) {
  if (!name.starts_with(kFilePrefix)) return std::nullopt;
  const Names pieces = Split(name.substr(kFilePrefix.size()), '.');
  const bool ours = pieces.size() == 2 && pieces[0].size() == kFileDigits &&
                    (pieces[1] == "csv" || pieces[1] == "parquet");
  return ours ? ParseInteger(pieces[0]) : std::nullopt;
}

class FilesTable final : public Table {
 public:
  FilesTable(std::shared_ptr<Storage> root, const TableName& name, FileFormat format,
             std::unique_ptr<Table> hidden, FileManifest manifest, Names foreign_files)
      : root_(std::move(root)),
        name_(name.ToString()),
        folder_(Format("{}/{}/", name.job, name.table)),
        pending_folder_(Format("{}/{}_waiting/", kHiddenFolder, folder_)),
        format_(std::move(format)),
        hidden_(std::move(hidden)),
        manifest_(std::move(manifest)),
        foreign_files_(std::move(foreign_files)) {}

  std::optional<int64_t> version() const override { return hidden_->version(); }
  Schema schema() const override { return hidden_->schema(); }
  int64_t rows() const override { return rows_; }
  std::string Revision() const override { return hidden_->Revision(); }
  std::optional<std::string> position() const override { return manifest_.position; }
  bool overwritten() const override { return hidden_->overwritten(); }
  std::shared_ptr<Storage> Staging() const override { return hidden_->Staging(); }
  Result<Names> Advice(const Context& context) const override { return hidden_->Advice(context); }

  Status CheckWritable() const override {
    if (foreign_files_.empty()) return hidden_->CheckWritable();
    return delta::ForeignTable(
        *Folder(), Format("files such as {}", Abbreviate(foreign_files_.front())), CanAdopt());
  }

  bool Adopt() override { return CanAdopt() && !std::exchange(foreign_files_, {}).empty(); }

  Status CheckIntact(const Context& context) const override {
    return hidden_->CheckIntact(context);
  }

  Status CheckDelivered() const override {
    SPILE_ASSIGN(const bool lacks_files, LacksFiles());
    if (!lacks_files) return {};
    return Fail(ErrorKind::kData, "files of {} are missing or changed; a run writes them again",
                name_);
  }

  Result<bool> Salvage(const Context& context) override {
    // Parquet files hold the rows exactly, so while they are all there, nothing is lost.
    const bool can_fall_back = manifest_.fingerprint == Fingerprint(Parquet()) && CheckDelivered();
    SPILE_ASSIGN(const bool salvaged,
                 hidden_->Salvage(can_fall_back ? Context{context.stop} : context));
    if (salvaged && can_fall_back) {
      context.progress->Note(
          "the hidden table has lost files, so its rows are read from the folder");
      SPILE_ASSIGN(const auto files, DeliveredFiles());
      for (const FileInfo& file : files) fallback_.push_back({file.path, 0, file.bytes});
      return true;
    }
    rows_ = hidden_->rows();
    if (manifest_.position == "") manifest_.position.reset();
    if (salvaged) manifest_.fingerprint.clear();  // So that all rows are written anew.
    salvaged_ = salvaged_ || salvaged;
    return salvaged;
  }

  Result<std::string> Relation(const Scan& scan, sql::Database& database,
                               const Context& context) const override {
    if (fallback_.empty()) return hidden_->Relation(scan, database, context);
    SPILE_ASSIGN(const Names paths, LocalCopies(*Folder(), fallback_));
    return Format("(SELECT * EXCLUDE (_spile_file, _spile_row) FROM {})",
                  sql::ScanParquet(paths, *schema(), rows_));
  }

  Result<int64_t> Write(const Commit& commit, sql::Database& database,
                        const Context& context) override {
    if (commit.kind == Commit::Kind::kMerge) {
      return Fail(ErrorKind::kUsage, "a folder of Parquet or CSV files cannot merge");
    }
    SPILE_TRY(CheckWritable());
    SPILE_TRY(FinishDelivery());
    if (!fallback_.empty() && commit.kind == Commit::Kind::kAppend) {
      SPILE_ASSIGN(const Commit whole, WithFallback(commit));
      return Write(whole, database, context);
    }
    if (salvaged_ && commit.kind == Commit::Kind::kAppend) SPILE_TRY(SetFilesAside(context));
    SPILE_ASSIGN(FileManifest next, Prepare(commit, database, context));
    if (next.waiting.empty() && commit.parts.empty() && commit.position == position() &&
        !overwritten()) {
      return *version();
    }
    next.position = commit.position;
    Commit recorded = commit;
    recorded.position = next.ToJson();
    recorded.idle = commit.idle && next.waiting.empty();
    auto version = hidden_->Write(recorded, database, context);
    if (!version && version.error().kind != ErrorKind::kOutcomeUnknown && !next.waiting.empty()) {
      std::ignore = root_->Remove(pending_folder_ + next.waiting);
    }
    if (const Status delivered = version ? Deliver(next) : Status(); !delivered) {
      return Fail(ErrorKind::kOutcomeUnknown,
                  "{}; the rows are safe, and the next run delivers them",
                  delivered.error().message);
    }
    return version;
  }

  Result<Maintenance> Maintain(const MaintainOptions& options, const Context& context) override {
    if (!options.dry_run) SPILE_TRY(FinishDelivery());
    SPILE_ASSIGN(const Maintenance report, hidden_->Maintain(options, context));
    SPILE_ASSIGN(const auto expired, ExpiredFiles(*root_, pending_folder_, options));
    return RemoveFiles(*root_, expired, options, report, context);
  }

  Result<Names> Purge(const Context& context) override {
    SPILE_TRY(FinishDelivery());
    SPILE_ASSIGN(Names beyond_reach, hidden_->Purge(context));
    SPILE_ASSIGN(auto files, Staging()->List(""));
    std::erase_if(files, [](const FileInfo& file) {
      return !file.path.starts_with("_waiting/") && !file.path.starts_with("_before_version_");
    });
    SPILE_TRY(RemoveFiles(*Staging(), files, {}, {}, context));
    return beyond_reach;
  }

 private:
  Result<bool> LacksFiles() const {
    SPILE_ASSIGN(const auto files, DeliveredFiles());
    int64_t bytes = 0;
    for (const FileInfo& file : files) bytes += file.bytes;
    return std::ssize(files) != manifest_.files || bytes != manifest_.bytes;
  }

  std::shared_ptr<Storage> Folder() const {
    return root_->Below(folder_.substr(0, folder_.size() - 1));
  }

  /// Other files stay beside spile's, unless they have its names.
  bool CanAdopt() const {
    return std::ranges::none_of(foreign_files_,
                                [](const std::string& name) { return NumberOf(name).has_value(); });
  }

  /// Turns an append into a replacement by the folder's rows and the new ones.
  Result<Commit> WithFallback(Commit commit) const {
    PartSeries series(Staging(), commit.schema);
    const auto write = [&](const Batch& batch) { return series.Write(batch); };
    SPILE_TRY(ReadParts(*Folder(), fallback_, commit.schema, write, {}));
    SPILE_ASSIGN(const std::vector<Part> parts, series.Take());
    commit.parts.insert_range(commit.parts.begin(), parts);
    commit.kind = Commit::Kind::kReplace;
    return commit;
  }

  /// Backs up the folder before it is rewritten, since it may hold history that the table has lost.
  Status SetFilesAside(const Context& context) const {
    const std::string place =
        Format("{}/{}_before_version_{}/", kHiddenFolder, folder_, *version() + 1);
    SPILE_ASSIGN(const auto files, DeliveredFiles());
    for (const FileInfo& file : files)
      SPILE_TRY(root_->Copy(folder_ + file.path, place + file.path));
    if (!files.empty())
      context.progress->Note("the folder's old files are kept in " + root_->Locate(place));
    return {};
  }

  /// Writes the file that a commit calls for, if any, into the pending folder.
  Result<FileManifest> Prepare(const Commit& commit, sql::Database& database,
                               const Context& context) const {
    const bool keeps_rows = commit.kind == Commit::Kind::kAppend && version();
    SPILE_ASSIGN(const bool adds_file, keeps_rows ? CanAddFile(commit, context) : false);
    FileManifest next{.fingerprint = Fingerprint(format_),
                      .files = adds_file ? manifest_.files : 0,
                      .bytes = adds_file ? manifest_.bytes : 0};
    if (adds_file && RowsOf(commit.parts) == 0) return next;

    const BatchSource rows = [&](const BatchSink& sink) -> Status {
      if (keeps_rows && !adds_file) {
        SPILE_ASSIGN(const std::string stored, Relation({}, database, context));
        SPILE_TRY(database.Query("FROM " + stored, sink, context));
      }
      return ReadParts(*Staging(), commit.parts, commit.schema, sink, context);
    };
    const int64_t next_version = version().value_or(-1) + 1;
    next.waiting = RandomUuid();
    next.name = Format("{}{:0{}}{}", kFilePrefix, adds_file ? next_version : 0, kFileDigits,
                       ExtensionOf(format_));
    if (!adds_file) next.replaces_before = next_version;
    SPILE_ASSIGN(const int64_t bytes,
                 WriteFile(*root_, pending_folder_ + next.waiting, format_, commit.schema, rows));
    ++next.files;
    next.bytes += bytes;
    return next;
  }

  /// Otherwise all rows are written anew, since readers need a folder's files to be alike.
  Result<bool> CanAddFile(const Commit& commit, const Context& context) const {
    if (!schema()->Equals(*commit.schema) || manifest_.fingerprint != Fingerprint(format_)) {
      return false;
    }
    SPILE_ASSIGN(const bool lacks_files, LacksFiles());
    if (!lacks_files) return true;
    context.progress->Note(
        Format("files in {} were changed or removed, so all rows are written again",
               root_->Locate(folder_)));
    return false;
  }

  Result<std::vector<FileInfo>> DeliveredFiles() const {
    SPILE_ASSIGN(auto files, Folder()->List(""));
    std::erase_if(files, [](const FileInfo& file) { return !NumberOf(file.path); });
    return files;
  }

  /// Delivers the last commit's file, if that is still pending.
  Status FinishDelivery() const {
    if (manifest_.waiting.empty()) return {};
    const auto waits = [&] {
      return root_->List(pending_folder_).transform([&](const std::vector<FileInfo>& files) {
        return std::ranges::contains(files, pending_folder_ + manifest_.waiting, &FileInfo::path);
      });
    };
    SPILE_ASSIGN(const bool pending, waits());
    const Status delivered = pending ? Deliver(manifest_) : Status();
    // The run that committed it may have been at work still.
    return delivered || waits().value_or(true) ? delivered : Status();
  }

  /// May be repeated until it has succeeded.
  Status Deliver(const FileManifest& manifest) const {
    if (manifest.waiting.empty()) return {};
    const std::string waiting = pending_folder_ + manifest.waiting;
    SPILE_TRY(RemoveReplaced(manifest));
    SPILE_TRY(root_->Copy(waiting, folder_ + manifest.name));
    return root_->Remove(waiting);
  }

  /// Latest first, so that the folder always shows a table that there once was.
  Status RemoveReplaced(const FileManifest& manifest) const {
    if (!manifest.replaces_before) return {};
    SPILE_ASSIGN(const auto files, DeliveredFiles());
    for (const FileInfo& file : files | std::views::reverse) {
      // A higher number is a racing run's, or else is left from a hidden table that was removed.
      const bool old =
          NumberOf(file.path) < manifest.replaces_before || manifest.replaces_before == 0;
      if (old && file.path != manifest.name) SPILE_TRY(root_->Remove(folder_ + file.path));
    }
    return {};
  }

  std::shared_ptr<Storage> root_;
  std::string name_;
  std::string folder_;
  std::string pending_folder_;
  FileFormat format_;
  std::unique_ptr<Table> hidden_;
  FileManifest manifest_;
  Names foreign_files_;  ///< Data files that were in the folder before spile's first commit.
  int64_t rows_ = hidden_->rows();
  bool salvaged_ = false;
  std::vector<Part> fallback_;  ///< The folder's files, if they stand in for lost ones.
};

}  // namespace

Result<std::unique_ptr<Table>> OpenTable(std::shared_ptr<Storage> root, const TableName& name,
                                         FileFormat format, std::unique_ptr<Table> hidden) {
  const auto stored = hidden->position();
  SPILE_ASSIGN(FileManifest manifest, stored.value_or("").empty()
                                          ? FileManifest{.position = stored}
                                          : FileManifest::FromJson(*stored));
  SPILE_ASSIGN(
      Names foreign_files,
      hidden->version() ? Names() : delta::DataFilesIn(*root->Below(name.job + "/" + name.table)));
  return std::make_unique<FilesTable>(std::move(root), name, std::move(format), std::move(hidden),
                                      std::move(manifest), std::move(foreign_files));
}

}  // namespace spile::files
