#include <filesystem>

#include <arrow/type.h>

#include "spile/core/credentials.h"
#include "spile/destination/adbc/adbc_destination.h"
#include "spile/destination/adbc/session.h"
#include "spile/destination/connection_reuse.h"
#include "spile/destination/database/database_destination.h"
#include "spile/limits/file_lock.h"
#include "spile/limits/long_wait.h"

namespace spile::adbc {
namespace {

namespace fs = std::filesystem;

/// Under a name of its own, the file cannot be mistaken for a job's schema.
constexpr char kCatalog[] = "_spile_file";

constexpr Micros kMaxWaitForOthers = 5 * kSecond;

class DuckDbDialect final : public database::Dialect {
 public:
  DuckDbDialect()
      : Dialect({.product = "DuckDB",
                 .catalog = Format("{}.", kCatalog),
                 .holds_nested = true,
                 .skips_equal_updates = true,
                 .folds_zeros = true,
                 .slow_updates = true,
                 .excludes_writers = true}) {}

  std::string TypeOf(const arrow::DataType& type) const override { return sql::TypeSql(type); }

  std::string Describe(const database::Address& address) const override {
    return Format(
        "SELECT t.comment, column_name, replace(data_type, 'TIMESTAMP WITH TIME ZONE', "
        "'TIMESTAMPTZ'), c.comment "
        "FROM duckdb_columns() c LEFT JOIN duckdb_tables() t USING (table_oid) "
        "WHERE c.database_name = '{}' AND lower(c.schema_name) = lower({}) AND "
        "lower(c.table_name) = lower({}) ORDER BY column_index",
        kCatalog, Literal(address.schema), Literal(address.table));
  }
};

Error ExplainDuckDb(std::string_view said) {
  const std::string message = Abbreviate(Trim(said), 600);
  if (message.contains("Could not set lock")) {
    return {
        ErrorKind::kTryLater,
        Format("another program has the DuckDB file open; close it there, or try again later. {}",
               message)};
  }
  if (message.starts_with("Dependency Error") || message.contains("index depends")) {
    return {ErrorKind::kRefused,
            Format("DuckDB: {} Nothing was changed. Drop the table's indexes, run again, and "
                   "recreate them",
                   message)};
  }
  return {ErrorKind::kStorage, "DuckDB: " + message};
}

/// A running DuckDB, or null. It outlasts sessions, since starting one takes longer than most of
/// them. Only the holder of the file's lock uses it.
using Instance = std::unique_ptr<sql::DriverConnection>;

/// The file, attached to the instance for as long as this lives.
struct OpenFile {
  FileLock lock;
  std::shared_ptr<Instance> instance;
  std::string scratch_file;  ///< Stands in for a file that a check must not create.

  ~OpenFile() {
    // Ending the instance closes the file too.
    if (*instance && !(*instance)->Execute(Format("DETACH {}", kCatalog), {})) instance->reset();
    std::error_code ignored;
    if (!scratch_file.empty()) fs::remove(scratch_file, ignored);
  }
};

class DuckDbEngine final : public database::Engine {
 public:
  explicit DuckDbEngine(DuckDbSettings settings) : settings_(std::move(settings)) {}

  std::string Identity() const override { return "duckdb:" + settings_.path; }
  const database::Dialect& dialect() const override { return dialect_; }

  std::string DatabaseName() const override { return std::filesystem::path(settings_.path).stem(); }

  Result<std::unique_ptr<database::Session>> Connect(database::Access access,
                                                     const Context& context) override {
    const bool reads = access == database::Access::kRead;
    std::shared_ptr<void> file = ConnectionReuse::Take(reads ? instance_.get() : nullptr);
    if (!file) {
      SPILE_ASSIGN(file, Attach(access, context));
    }
    if (reads) ConnectionReuse::Keep(instance_.get(), file);
    SPILE_ASSIGN(auto connection, (*instance_)->Another());
    return OpenSession(std::move(connection),
                       {.ingest_options = {{"adbc.ingest.temporary", "true"}}, .guard = file},
                       context);
  }

  /// Freed blocks keep their bytes, so a copy of the database takes the file's place.
  Result<Names> Purge(const database::Address& /*table*/, const Context& context) override {
    SPILE_ASSIGN(const auto session, Connect(database::Access::kWrite, context));
    std::error_code ignored;  // The file is open, so it is there.
    const fs::path file = fs::canonical(settings_.path, ignored);
    const auto folder = LocalStorage(file.parent_path());
    const std::string copy = file.filename().string() + ".purge";
    SPILE_TRY(folder->Remove(copy));
    SPILE_TRY(folder->Remove(copy + ".wal"));
    SPILE_TRY(database::ExecuteAll(
        *session,
        {Format("CHECKPOINT {}", kCatalog),
         Format("ATTACH {} AS _spile_copy (TYPE duckdb)", Quote(folder->Locate(copy))),
         Format("COPY FROM DATABASE {} TO _spile_copy", kCatalog), "CHECKPOINT _spile_copy",
         "DETACH _spile_copy"},
        context));
    fs::permissions(folder->Locate(copy), fs::status(file, ignored).permissions(), ignored);
    SPILE_TRY(folder->Copy(copy, file.filename().string()));
    SPILE_TRY(folder->Remove(copy));
    return Names{"backups of the DuckDB file"};
  }

 private:
  Result<Instance> Start(const Context& context) const {
    sql::Driver driver = sql::DuckDbDriver({settings_.spill_folder, 1'000'000'000});
    driver.explain = ExplainDuckDb;
    SPILE_ASSIGN(Instance instance, sql::DriverConnection::Open(driver));
    SPILE_TRY(instance->Execute("SET GLOBAL TimeZone = 'UTC'", context));
    // Run-length encoding takes -0.0 and 0.0 for one value.
    SPILE_TRY(instance->Execute("SET GLOBAL disabled_compression_methods = 'rle'", context));
    return instance;
  }

  Result<std::shared_ptr<OpenFile>> Attach(database::Access access, const Context& context) {
    SPILE_ASSIGN(FileLock lock, AwaitLock(context));
    auto open = std::make_shared<OpenFile>(std::move(lock), instance_);
    std::error_code ignored;  // DuckDB says what is wrong with a path once it needs it.
    const bool absent = fs::status(settings_.path, ignored).type() == fs::file_type::not_found;
    const bool reads = access == database::Access::kRead;
    std::string file = settings_.path;
    if (absent && reads) file = ":memory:";
    if (absent && access == database::Access::kProbe) {
      file = open->scratch_file = file + ".check-" + RandomUuid();
    }
    if (!reads) fs::create_directories(fs::path(file).parent_path(), ignored);
    if (!*instance_) {
      SPILE_ASSIGN(*instance_, Start(context));
    }
    const std::string attach = Format("ATTACH {} AS {} (TYPE duckdb{})", Quote(file), kCatalog,
                                      reads && !absent ? ", READ_ONLY" : "");
    for (const Micros end = Ticks() + kMaxWaitForOthers;;) {
      const Status attached = (*instance_)->Execute(attach, context);
      if (attached) return open;
      if (attached.error().kind != ErrorKind::kTryLater || Ticks() > end) {
        return std::unexpected(attached.error());
      }
      SPILE_TRY(context.Sleep(100 * kMillisecond));
    }
  }

  /// DuckDB's own lock does not keep two threads of one process from opening the file twice.
  Result<FileLock> AwaitLock(const Context& context) const {
    std::error_code ignored;
    const std::string name = fs::weakly_canonical(settings_.path, ignored).filename();
    // A reference may have given the name.
    const std::string path = Format("{}/duckdb-{}", settings_.lock_folder, Digest(name));
    for (LongWait wait(context, "waiting for " + name);; wait.Continue()) {
      SPILE_ASSIGN(auto lock, FileLock::Try(path));
      if (lock) return *std::move(lock);
      SPILE_TRY(context.Sleep(kLockPoll));
    }
  }

  DuckDbSettings settings_;
  DuckDbDialect dialect_;
  std::shared_ptr<Instance> instance_ = std::make_shared<Instance>();
};

}  // namespace

Result<std::shared_ptr<Destination>> MakeDestination(const DuckDbSettings& settings) {
  return database::MakeDestination(std::make_shared<DuckDbEngine>(settings), settings.placement);
}

}  // namespace spile::adbc
