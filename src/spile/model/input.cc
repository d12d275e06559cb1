#include "spile/model/input.h"

#include <algorithm>
#include <filesystem>
#include <mutex>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/commit/history_table.h"
#include "spile/model/stored_versions.h"
#include "spile/sql/parquet_scan.h"

namespace spile::model {
namespace {

/// Both a copy's position and a model's build record have this entry.
InputMasks MasksIn(const std::string& position) {
  if (!position.contains(R"("masks")")) return {};
  auto json = nlohmann::json::parse(position, nullptr, /*allow_exceptions=*/false);
  if (!json.contains("masks")) return {};
  if (json["masks"].is_string()) return {{kAnyColumn, json["masks"]}};
  InputMasks masks = json["masks"];
  // A copy names them as its source does. A child table has no settings, and other names.
  if (!json.contains("settings")) return {{kAnyColumn, Fingerprint(json["masks"].dump())}};
  for (const auto& [name, source] : json["settings"]["sources"].items()) {
    for (const auto& [masked, mask] : json["masks"].items()) {
      if (IsWithin(masked, source.get<std::string>())) masks[name] += mask.get<std::string>();
    }
  }
  return masks;
}

class StoredTable final : public Input {
 public:
  explicit StoredTable(std::shared_ptr<Table> table,
                       std::shared_ptr<std::mutex> mutex = std::make_shared<std::mutex>())
      : table_(std::move(table)), mutex_(std::move(mutex)) {}

  InputVersion version() const override {
    return {table_->version(), Fingerprint(table_->Revision()),
            MasksIn(table_->position().value_or(""))};
  }

  Result<Schema> Columns(sql::Database& /*database*/, const Context& /*context*/) override {
    return table_->schema();
  }

  Result<std::string> Relation(const Names& columns, sql::Database& database,
                               const Context& context) override {
    if (columns.empty()) return sql::ScanParquet({}, *table_->schema(), 0);
    // A sparse scan leaves out the other columns, which would slow the planning of each statement.
    return Search({.columns = columns, .sparse = true}, database, context);
  }

  Result<std::string> Search(const Scan& scan, sql::Database& database,
                             const Context& context) override {
    std::unique_lock lock(*mutex_, std::defer_lock);
    if (Versioned() == nullptr) lock.lock();  // It may hold a connection, and not just list files.
    return table_->Relation(scan, database, context);
  }

  bool IsShareable() const override { return true; }

  std::optional<int64_t> rows() const override { return table_->rows(); }

  std::optional<ChangedFiles> Since(const InputVersion& earlier, const Names& columns,
                                    sql::Database& database,
                                    const Context& context) const override {
    const HistoryTable* const history = HistoryTable::Of(*table_);
    const VersionedTable* const stored = Versioned();
    if (stored == nullptr || !earlier.number) return std::nullopt;
    Names read = columns;
    read.emplace_back(kValidToColumn);
    auto files = stored->Since(*earlier.number, read, database, context);
    // A table that was made anew has the same numbers.
    if (!files || Fingerprint(files->old_revision) != earlier.fingerprint) return std::nullopt;
    for (std::string* rows : {&files->removed, &files->added}) {
      if (history != nullptr) *rows = Format("(FROM {} WHERE {} IS NULL)", *rows, kValidToColumn);
    }
    return *std::move(files);
  }

  std::shared_ptr<Input> AllVersions() const override {
    const HistoryTable* const history = HistoryTable::Of(*table_);
    if (history == nullptr) return nullptr;
    return std::make_shared<StoredTable>(std::shared_ptr<Table>(table_, &history->versions()),
                                         mutex_);
  }

 private:
  const VersionedTable* Versioned() const { return VersionedTable::Of(AsStored(*table_)); }

  std::shared_ptr<Table> table_;
  std::shared_ptr<std::mutex> mutex_;
};

/// Spark and similar engines leave such files beside the data. A folder like `_x=1` is a partition.
bool IsHiddenFile(std::string_view path) {
  return std::ranges::any_of(Split(path, '/'), [](const std::string& name) {
    return name.starts_with('.') || (name.starts_with('_') && !name.contains('='));
  });
}

class PlainFiles final : public Input {
 public:
  PlainFiles(FileSettings settings, const std::string& project_folder)
      : settings_(std::move(settings)), place_(settings_.store.path) {
    if (place_.starts_with(project_folder + "/")) place_.erase(0, project_folder.size() + 1);
    // Such files may be overwritten, so copies of them cannot be kept.
    settings_.store.cache_folder += "/inputs-" + RandomUuid();
  }
  PlainFiles(const PlainFiles&) = delete;
  PlainFiles& operator=(const PlainFiles&) = delete;

  ~PlainFiles() override {
    std::error_code ignored;
    std::filesystem::remove_all(settings_.store.cache_folder, ignored);
  }

  Status Find() {
    Store parent = settings_.store;
    const size_t slash = parent.path.rfind('/');
    const bool is_root = slash == 0 || parent.path.substr(0, slash).ends_with(":/");
    if (!is_root) {
      name_ = parent.path.substr(slash + 1);
      parent.path.resize(slash);
    }
    SPILE_ASSIGN(storage_, OpenStorage(parent));
    SPILE_ASSIGN(files_, List());
    if (!files_.empty()) return {};
    return Fail(ErrorKind::kNotFound, "there is no file with data at {}", settings_.store.path);
  }

  InputVersion version() const override { return VersionOf(files_); }

  Status CheckUnchanged() override {
    SPILE_ASSIGN(const auto now, List());
    if (VersionOf(now).fingerprint == version().fingerprint) return {};
    return Fail(ErrorKind::kTryLater, "{} changed while it was read; run again",
                settings_.store.path);
  }

  Result<Schema> Columns(sql::Database& database, const Context& context) override {
    SPILE_ASSIGN(const std::string empty, Relation({}, database, context));
    Schema schema;
    const auto keep = [&](const Batch& batch) {
      schema = batch->schema();
      return Status();
    };
    SPILE_TRY(database.Query("FROM " + empty, keep, context));
    return schema;
  }

  Result<std::string> Relation(const Names& columns, sql::Database& database,
                               const Context& context) override {
    if (relation_.empty()) {
      SPILE_ASSIGN(relation_, settings_.kind == FileSettings::Kind::kCsv
                                  ? LoadCsv(database, context)
                                  : ScanParquetFiles(database, context));
    }
    return columns.empty() ? Format("(FROM {} LIMIT 0)", relation_) : relation_;
  }

  const CsvInput* csv() const override { return csv_ ? &*csv_ : nullptr; }

 private:
  Result<std::vector<FileInfo>> List() const {
    auto files = storage_->List(name_);
    if (!files || files->empty()) {
      const auto file = storage_->Stat(name_);
      // An empty folder has a size too, but could be listed.
      const bool folder = files && !settings_.store.access;
      if (file && file->bytes > 0 && !folder)
        return std::vector{FileInfo{name_, file->bytes, file->modified}};
      return file ? std::vector<FileInfo>() : files;
    }
    const size_t prefix = name_.empty() ? 0 : name_.size() + 1;
    const auto is_log = [&](const FileInfo& file) {
      return file.path.substr(prefix).starts_with("_delta_log/");
    };
    if (std::ranges::any_of(*files, is_log)) {
      return Fail(ErrorKind::kUsage,
                  "{} is a Delta table, whose files also hold old rows; write "
                  "`type: delta`",
                  settings_.store.path);
    }
    std::erase_if(*files, [&](const FileInfo& file) {
      return file.bytes == 0 || IsHiddenFile(file.path.substr(prefix));
    });
    return files;
  }

  InputVersion VersionOf(const std::vector<FileInfo>& files) const {
    // Parquet's text is fixed, since tables have recorded its fingerprint.
    std::string text =
        Format("{} {}", place_,
               settings_.kind == FileSettings::Kind::kCsv ? settings_.csv.ToString() : " utf-8 ");
    for (const FileInfo& file : files) {
      text += Format("\n{} {} {}", file.path, file.bytes, file.modified);
    }
    return {.fingerprint = Fingerprint(text)};
  }

  Result<std::string> ScanParquetFiles(sql::Database& database, const Context& context) const {
    Names paths;
    Names globs;
    for (const FileInfo& file : files_) {
      SPILE_TRY(context.Check());
      SPILE_ASSIGN(paths.emplace_back(), storage_->LocalCopy(file.path));
      globs.push_back(sql::MatchOnly(paths.back()));
    }
    // DuckDB would round a column whose files need over 38 digits between them.
    SPILE_ASSIGN(const auto mixed,
                 database.Rows(Format("SELECT any_value(name) FROM parquet_schema([{}]) GROUP BY "
                                      "lower(name) HAVING max(precision - scale) + max(scale) > 38",
                                      Join(globs, ", ")),
                               context));
    if (mixed.empty()) return sql::ScanParquet(paths);
    return Fail(ErrorKind::kData, "its files give {} decimal types that no one type holds",
                Abbreviate(mixed[0][0].value_or("")));
  }

  Result<std::string> LoadCsv(sql::Database& database, const Context& context) {
    CsvInput input(settings_.csv);
    for (const FileInfo& file : files_) {
      SPILE_TRY(context.Check());
      SPILE_ASSIGN(const std::string path, storage_->LocalCopy(file.path));
      const Status loaded = input.Load(path, file.path, database, context);
      if (!loaded) return WithContext(file.path, loaded.error());
    }
    return csv_.emplace(std::move(input)).table();
  }

  FileSettings settings_;
  std::string place_;                 ///< The path, relative to the project if it lies in there.
  std::shared_ptr<Storage> storage_;  ///< Of the folder above, where there is one.
  std::string name_;
  std::vector<FileInfo> files_;
  std::string relation_;
  std::optional<CsvInput> csv_;
};

}  // namespace

std::string Fingerprint(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return Format("{:016x}", hash);
}

Result<std::shared_ptr<Input>> TableInput(std::unique_ptr<Table> table, const Context& context) {
  SPILE_ASSIGN(table, HistoryTable::Wrap(std::move(table), {}, context));
  return std::make_shared<StoredTable>(std::move(table));
}

Result<std::shared_ptr<Input>> FileInput(const FileSettings& settings,
                                         const std::string& project_folder) {
  auto files = std::make_shared<PlainFiles>(settings, project_folder);
  SPILE_TRY(files->Find());
  return files;
}

std::string Provenance::NameOf(const std::string& field) const {
  for (const auto& [from, to] : renames) {
    if (EqualsIgnoringCase(from, field)) return to;
  }
  return field;
}

void Provenance::AssumeCommonAmounts() {
  const bool purchasing = Lower(object).starts_with("ek");
  const std::vector<std::pair<StoredAmount, Names>> common = {
      {purchasing ? StoredAmount{"EKKO", "WAERS"} : StoredAmount{"", "WAERK"},
       {"NETWR", "NETPR", "BRTWR", "EFFWR", "MWSBK", "MWSBP", "WAVWR", "KWERT", "KZWI1", "KZWI2",
        "KZWI3", "KZWI4", "KZWI5", "KZWI6"}},
      {{"T001", "WAERS"}, {"DMBTR", "MWSTS", "HSL", "HSLVT", "SALK3", "STPRS", "VERPR"}},
      {{"BKPF", "WAERS"}, {"WRBTR", "WMWST"}},
      {{"RBKP", "WAERS"}, {"RMWWR"}},
      {{"", "RWCUR"}, {"WSL"}},
      {{"", "RTCUR"}, {"TSL", "TSLVT"}},
      {{"", "RKCUR"}, {"KSL"}},
      {{"", "UWAER"}, {"UMSA1"}}};
  for (const auto& [amount, fields] : common) {
    for (const std::string& field : fields) amounts[NameOf(field)] = amount;
  }
}

}  // namespace spile::model
