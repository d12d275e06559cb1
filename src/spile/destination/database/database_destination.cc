#include "spile/destination/database/database_destination.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/destination/database/metadata_table.h"
#include "spile/destination/database/staged.h"
#include "spile/destination/database/table_operations.h"
#include "spile/destination/labelled_table.h"
#include "spile/destination/located_table.h"
#include "spile/sql/temporary_table.h"

namespace spile::database {
namespace {

/// Puts a row into the new table `probe` as a merge would.
Status WriteProbe(Session& session, const Dialect& dialect, const Address& probe,
                  const Context& context) {
  const std::string table = dialect.TableSql(probe);
  SPILE_TRY(ExecuteAll(session, dialect.Create(table, "n BIGINT", "A check by spile"), context));
  const Schema schema = arrow::schema({arrow::field("n", arrow::int64())});
  SPILE_ASSIGN(const auto column, FromArrow(arrow::MakeArrayOfNull(arrow::int64(), 1)));
  const auto row = [&](const BatchSink& sink) {
    return sink(arrow::RecordBatch::Make(schema, 1, {column}));
  };
  SPILE_ASSIGN(const StagingTable staged,
               StagingTable::Load(session, dialect, probe.schema, schema, {}, row, context));
  return session.Execute(
      Format("INSERT INTO {} SELECT {} FROM {}", table, staged.Value("n"), staged.From()), context);
}

/// Tests that tables can be kept in `schema`, or that such a schema can be created.
Status CheckSchema(Session& session, const Dialect& dialect, const std::string& schema,
                   const Context& context) {
  SPILE_ASSIGN(const bool exists, SchemaExists(session, dialect, schema, context));
  const std::string scratch = dialect.Name(sql::TemporaryName());
  const bool undoes = !dialect.traits().ddl_commits;
  // A schema that has to be dropped again must be one that no run can have begun to use.
  const Address probe{exists || undoes ? schema : scratch, scratch};
  const MetadataTable metadata(dialect, probe);
  SPILE_ASSIGN(const bool has_metadata, metadata.Exists(session, context));
  if (has_metadata) SPILE_TRY(metadata.Await(session, context));

  if (undoes) SPILE_TRY(session.Execute("BEGIN", context));
  if (!exists) {
    SPILE_TRY(session.Execute("CREATE SCHEMA " + dialect.SchemaSql(probe.schema), context));
  }
  const Status written = WriteProbe(session, dialect, probe, context);
  if (undoes) return written ? session.Execute("ROLLBACK", context) : written;
  const Status removed =
      session.Execute(exists ? "DROP TABLE IF EXISTS " + dialect.TableSql(probe)
                             : "DROP SCHEMA " + dialect.SchemaSql(scratch) + " CASCADE",
                      {});
  return written ? removed : written;
}

class DatabaseTable final : public Table, public LabelledTable, public LocatedTable {
 public:
  DatabaseTable(Snapshot snapshot, std::shared_ptr<Storage> staging)
      : snapshot_(std::move(snapshot)), staging_(std::move(staging)) {
    if (snapshot_.exists()) record_ = snapshot_.entry.record;
  }

  std::optional<int64_t> version() const override {
    return snapshot_.exists() ? std::optional(snapshot_.entry.version) : std::nullopt;
  }

  Schema schema() const override { return record_.schema; }
  int64_t rows() const override { return snapshot_.rows; }
  std::optional<std::string> position() const override { return record_.position; }
  bool overwritten() const override { return snapshot_.Altered(); }
  Status CheckWritable() const override { return snapshot_.CheckOwnership(); }
  std::shared_ptr<Storage> Staging() const override { return staging_; }

  Labels labels() const override {
    Labels labels = snapshot_.entry.record.comments;
    labels[""] = std::string(Trim(labels[""].substr(0, labels[""].rfind(kOwnerMarker))));
    return labels;
  }

  Result<Location> Locate() const override {
    const Dialect& dialect = snapshot_.dialect();
    Location location{.product = dialect.traits().product,
                      .database = snapshot_.engine->DatabaseName(),
                      .exact_database = dialect.traits().names != Dialect::Case::kUpper,
                      .schema = snapshot_.address.schema,
                      .table = snapshot_.address.table};
    for (const auto& field : record_.schema->fields()) {
      location.columns.push_back({dialect.Name(field->name()), dialect.TypeOf(*field->type())});
    }
    return location;
  }

  std::string Revision() const override {
    return Format("{} {} {}", record_.revision, rows(), overwritten());
  }

  Result<std::string> Relation(const Scan& scan, sql::Database& database,
                               const Context& context) const override {
    if (snapshot_.exists()) return CopyScan(snapshot_, scan, database, context);
    return Fail(ErrorKind::kNotFound, "there is no table {} in {}", snapshot_.name.ToString(),
                snapshot_.engine->Identity());
  }

  Result<int64_t> Write(const Commit& commit, sql::Database& /*database*/,
                        const Context& context) override {
    SPILE_TRY(CheckWritable());
    SPILE_ASSIGN(const int64_t version, WriteCommit(snapshot_, commit, *staging_, context));
    DiscardParts(*staging_, commit.parts);
    return version;
  }

  /// Removes abandoned parts. The database maintains its own files.
  Result<Maintenance> Maintain(const MaintainOptions& options, const Context& context) override {
    SPILE_ASSIGN(const auto expired, ExpiredFiles(*staging_, "", options));
    return RemoveFiles(*staging_, expired, options, {}, context);
  }

  Result<Names> Purge(const Context& context) override {
    SPILE_ASSIGN(const auto staged, staging_->List(""));
    SPILE_TRY(RemoveFiles(*staging_, staged, {}, {}, context));
    SPILE_ASSIGN(const Snapshot latest,
                 TakeSnapshot(snapshot_.engine, snapshot_.name, snapshot_.address, context));
    SPILE_TRY(latest.CheckOwnership());
    return latest.exists() ? latest.engine->Purge(latest.address, context) : Names();
  }

 private:
  Snapshot snapshot_;
  Record record_;  ///< Blank unless the table exists.
  std::shared_ptr<Storage> staging_;
};

class DatabaseDestination final : public Destination {
 public:
  DatabaseDestination(std::shared_ptr<Engine> engine, DatabaseSettings placement)
      : engine_(std::move(engine)), placement_(std::move(placement)) {}

  std::string Identity() const override {
    const std::string& suffix = placement_.schema_suffix;
    return engine_->Identity() + (suffix.empty() ? "" : "/*" + suffix);
  }

  bool Merges() const override { return true; }

  Status Check(const CheckSink& passed, const Context& context) override {
    const auto session = engine_->Connect(Access::kProbe, context);
    if (!session) return WithContext("connect", session.error());
    passed("connect", engine_->Identity());
    for (const std::string& job : placement_.jobs.empty() ? Names{"spile"} : placement_.jobs) {
      const std::string schema = SchemaOfJob(job);
      const Status checked = CheckSchema(**session, engine_->dialect(), schema, context);
      if (!checked) return WithContext("write to the schema " + schema, checked.error());
      passed("write", Format("a trial table for the schema {} was filled and removed", schema));
    }
    return {};
  }

  Result<std::unique_ptr<Table>> Open(const TableName& name, const Context& context) override {
    const Address address{SchemaOfJob(name.job), engine_->dialect().Name(name.table)};
    SPILE_ASSIGN(Snapshot snapshot, TakeSnapshot(engine_, name, address, context));
    return std::make_unique<DatabaseTable>(
        std::move(snapshot), LocalStorage(placement_.staging_folder + "/" + name.ToString()));
  }

  Result<std::vector<TableName>> List(const Context& context) override {
    const Dialect& dialect = engine_->dialect();
    SPILE_ASSIGN(const auto session, engine_->Connect(Access::kRead, context));
    SPILE_ASSIGN(
        const auto tables,
        AllRows(*session, dialect,
                Format("SELECT table_schema, table_name FROM information_schema.tables "
                       "WHERE LEFT(table_name, {}) = {} ORDER BY table_schema, table_name",
                       kMetadataPrefix.size(), dialect.Literal(dialect.Name(kMetadataPrefix))),
                context));
    std::vector<TableName> names;
    for (const sql::Row& row : tables) {
      const std::string schema = row[0].value_or("");
      SPILE_ASSIGN(const auto records,
                   MetadataTable::All(*session, dialect, {schema, row[1].value_or("")}, context));
      for (const Record& record : records) {
        if (!dialect.SameName(schema, SchemaOfJob(record.name.job))) continue;
        const Address address{schema, dialect.Name(record.name.table)};
        SPILE_ASSIGN(const Layout layout, ReadLayout(*session, dialect, address, context));
        if (layout.marked) names.push_back(record.name);
      }
    }
    return names;
  }

 private:
  std::string SchemaOfJob(const std::string& job) const {
    return engine_->dialect().Name(job + placement_.schema_suffix);
  }

  std::shared_ptr<Engine> engine_;
  DatabaseSettings placement_;
};

}  // namespace

std::shared_ptr<Destination> MakeDestination(std::shared_ptr<Engine> engine,
                                             DatabaseSettings placement) {
  return std::make_shared<DatabaseDestination>(std::move(engine), std::move(placement));
}

}  // namespace spile::database
