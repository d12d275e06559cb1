#include "spile/catalog/catalog.h"

#include <algorithm>
#include <map>
#include <set>

#include <arrow/type.h>

#include "spile/catalog/functions.h"
#include "spile/catalog/needed_scan.h"
#include "spile/catalog/system_functions.h"
#include "spile/commit/schema_change.h"
#include "spile/destination/connection_reuse.h"
#include "spile/sql/confine.h"
#include "spile/sql/pivot.h"
#include "spile/sql/scan_pushdown.h"

namespace spile {
namespace {

using Entry = Catalog::Entry;

bool IsCalled(const TableName& name, const sql::TableReference& reference) {
  return EqualsIgnoringCase(name.job, reference.schema) &&
         EqualsIgnoringCase(name.table, reference.name);
}

bool IsSystemName(const std::string& name) {
  const std::string lower = Lower(name);
  return lower == "information_schema" || lower == "pg_catalog" || lower.starts_with("duckdb_") ||
         lower.starts_with("pragma_") || lower.starts_with("sqlite_");
}

/// Whether a query lists tables, or names them in strings that the parser cannot see into.
bool NeedsEveryTable(std::string_view query, const sql::QueryInputs& inputs) {
  if (inputs.tables.empty() && Lower(query).contains("show")) return true;
  return std::ranges::any_of(
             inputs.tables,
             [](const sql::TableReference& table) {
               return IsSystemName(table.schema.empty() ? table.name : table.schema);
             }) ||
         std::ranges::any_of(inputs.table_functions, [](const std::string& function) {
           return IsSystemName(function) || function == "query" || function == "query_table";
         });
}

/// Whether values of DuckDB's type reach Arrow unchanged, in a type that `CellText` spells.
bool HasCellText(const std::string& type) {
  static const Names plain = {"BOOLEAN",
                              "TINYINT",
                              "SMALLINT",
                              "INTEGER",
                              "BIGINT",
                              "HUGEINT",
                              "UTINYINT",
                              "USMALLINT",
                              "UINTEGER",
                              "UBIGINT",
                              "FLOAT",
                              "DOUBLE",
                              "VARCHAR",
                              "JSON",
                              "UUID",
                              "BLOB",
                              "DATE",
                              "TIMESTAMP",
                              "TIMESTAMP WITH TIME ZONE"};
  return Contains(plain, type) || (type.starts_with("DECIMAL(") && type.ends_with(')'));
}

/// `query`, but with DuckDB's own text for lists, intervals and other types that no table has.
std::string WithPlainTypes(std::string_view query, sql::Database& database,
                           const Context& context) {
  const std::string from = Format("FROM query({})", Quote(query));
  const auto described = database.Rows("DESCRIBE " + from, context);
  // A faulty query is left to fail by itself, so that the message shows it as it was typed.
  if (!described) return std::string(query);
  Names columns;
  bool plain = true;
  for (const sql::Row& column : *described) {
    const bool kept = HasCellText(column[1].value_or(""));
    plain = plain && kept;
    columns.push_back(
        Format("{0}{1} AS {0}", sql::Identifier(column[0].value_or("")), kept ? "" : "::TEXT"));
  }
  return plain ? std::string(query) : Format("SELECT {} {}", Join(columns, ", "), from);
}

class Views {
 public:
  Views(const Catalog& catalog, sql::ScanPushdown pushdown, sql::Database& database,
        const Context& context)
      : catalog_(catalog), pushdown_(std::move(pushdown)), database_(database), context_(context) {}

  Status Add(const sql::TableReference& reference) {
    for (const Entry& entry : catalog_.declared) {
      const bool deleted = IsCalled(entry.name.Deleted(), reference);
      if (!deleted && !IsCalled(entry.name, reference)) continue;
      if (!entry.system.empty()) AddMissing(systems_, Names{entry.system});
      return deleted ? AddDeleted(entry) : AddTable(entry);
    }
    for (const Catalog::Union& all : catalog_.unions) {
      const bool deleted = IsCalled(all.name.Deleted(), reference);
      if (!deleted && !IsCalled(all.name, reference)) continue;
      AddMissing(systems_, all.Systems());
      AddMissing(mixed_systems_, all.Systems());
      return deleted ? AddDeletedUnion(all) : AddUnion(all);
    }
    const bool confined = catalog_.confined_with_cache.has_value();
    if (!confined && IsSystemName(reference.schema)) return {};
    Names known;
    for (const Entry& entry : Everything()) {
      if (IsCalled(entry.name, reference)) return AddTable(entry);
      if (reference.schema.empty() && EqualsIgnoringCase(entry.name.table, reference.name)) {
        return Fail(ErrorKind::kUsage, "a table is written JOB.TABLE; did you mean {}?",
                    entry.name.ToString());
      }
      known.push_back(entry.name.ToString());
    }
    // A bare name may be a file, which DuckDB reads itself.
    if (!confined && reference.schema.empty()) return {};
    const std::string name =
        reference.schema + (reference.schema.empty() ? "" : ".") + reference.name;
    return Fail(ErrorKind::kUsage, "there is no table {}{}", Abbreviate(name),
                DidYouMean(name, known));
  }

  /// Leaves out those that cannot be opened.
  Status AddAll() {
    const ConnectionReuse reuse;
    for (const Entry& entry : Everything()) {
      const Status added = AddTable(entry);
      SPILE_TRY(context_.Check());
      if (!added && added.error().kind != ErrorKind::kNotFound) {
        context_.progress->Note("left out " + added.error().message);
      }
    }
    // A part that is missing has been reported, or has yet to be copied.
    for (const Catalog::Union& all : catalog_.unions) std::ignore = AddUnion(all);
    return {};
  }

  /// Call it once the query's own tables have been added.
  Status AddFunction(const SqlFunction& function) {
    const auto body_of = [&](const std::vector<Entry>& copies) -> Result<std::string> {
      SqlFunction::Copies relations;
      for (const Entry& copy : copies) {
        SPILE_TRY(AddTable(copy));
        relations[Upper(copy.name.table)] = Qualified(copy.name);
      }
      return function.body(relations, database_, context_);
    };
    for (const auto& [job, body] :
         BodiesByJob(function, catalog_, {systems_, mixed_systems_}, body_of)) {
      if (!job.empty()) SPILE_TRY(CreateSchema(job));
      const std::string name = job.empty() ? function.name : Qualified({job, function.name});
      SPILE_TRY(function.Define(name, body, database_, context_));
    }
    return {};
  }

  /// SHOW TABLES looks only along the search path.
  Status SearchAllJobs() {
    Names jobs = {"main"};
    for (const TableName& name : added_) AddMissing(jobs, Names{name.job});
    return database_.Execute("SET search_path = " + Quote(Join(jobs, ",")), context_);
  }

  /// Lets the database read only the files of the tables added so far, and those in `cache`.
  Status Confine(const std::string& cache) {
    folders_.push_back(cache);
    return sql::Confine(database_, folders_, context_);
  }

 private:
  bool IsDeclaredJob(const std::string& job) const {
    return std::ranges::any_of(catalog_.declared, [&](const Entry& entry) {
      return EqualsIgnoringCase(entry.name.job, job);
    });
  }

  std::vector<Entry> Everything() const {
    std::vector<Entry> entries = catalog_.declared;
    for (const Catalog::Place& place : catalog_.places) {
      const auto names = place().and_then([&](const auto& found) { return found->List(context_); });
      if (!names) {
        context_.progress->Note(names.error().message);
        continue;
      }
      for (const TableName& name : *names) {
        // Other projects may share the destination.
        if (catalog_.confined_with_cache && !IsDeclaredJob(name.job)) continue;
        if (!std::ranges::contains(entries, name, &Entry::name)) entries.push_back({name, place});
      }
    }
    return entries;
  }

  struct Found {
    std::string sql;
    Schema schema;
  };

  /// Nothing if the table does not exist.
  Result<std::optional<Found>> Relation(const Entry& entry, bool filtered = true) {
    constexpr int kMaxTries = 4;
    SPILE_ASSIGN(const auto destination, entry.place());
    for (int tries = 1;; ++tries) {
      const auto table = destination->Open(entry.name, context_);
      if (!table) return WithContext(entry.name.ToString(), table.error());
      if (!(*table)->version()) return std::nullopt;
      folders_.append_range((*table)->Folders());
      const Scan scan =
          NeededScan(pushdown_, filtered ? entry.name : TableName(), *(*table)->schema());
      auto relation = (*table)->Relation(scan, database_, context_);
      if (relation) return Found{*std::move(relation), (*table)->schema()};
      // A database keeps no snapshot that a run has since replaced.
      if (relation.error().kind != ErrorKind::kConflict || tries == kMaxTries) {
        return WithContext(entry.name.ToString(), relation.error());
      }
    }
  }

  Status AddTable(const Entry& entry) {
    if (added_.contains(entry.name)) return {};
    SPILE_ASSIGN(const auto relation, Relation(entry));
    if (relation) return Create(entry.name, "SELECT * FROM " + relation->sql);
    return NotCopiedYet(entry.name);
  }

  static std::unexpected<Error> NotCopiedYet(const TableName& name) {
    return Fail(ErrorKind::kNotFound, "{0} has not been copied yet; run `spile run {0}`",
                name.ToString());
  }

  Status AddUnion(const Catalog::Union& all) {
    SPILE_ASSIGN(const Names selects, SelectParts(all, /*deleted=*/false));
    return Create(all.name, Join(selects, " UNION ALL BY NAME "));
  }

  Status AddDeletedUnion(const Catalog::Union& all) {
    SPILE_TRY(AddUnion(all));
    SPILE_ASSIGN(const Names selects, SelectParts(all, /*deleted=*/true));
    return Create(all.name.Deleted(),
                  selects.empty() ? NoneDeleted(all.name) : Join(selects, " UNION ALL BY NAME "));
  }

  /// The query may also name a part, whose view then holds only the rows that it needs there.
  Result<Names> SelectParts(const Catalog::Union& all, bool deleted) {
    Names selects;
    std::map<std::string, Schema> columns;
    for (const auto& [source, entry] : all.parts) {
      const TableName name = deleted ? entry.name.Deleted() : entry.name;
      SPILE_ASSIGN(const auto found, Relation({name, entry.place}, /*filtered=*/false));
      if (!found && deleted) continue;
      if (!found) return NotCopiedYet(name);
      for (const auto& field : found->schema->fields()) {
        if (EqualsIgnoringCase(field->name(), "_source")) {
          return Fail(ErrorKind::kUsage,
                      "{} has a column {}, whose name {} needs to tell the systems apart; give it "
                      "another with `rename`",
                      name.ToString(), field->name(), all.name.ToString());
        }
        // DuckDB would round the values to make them fit.
        Schema& so_far = columns[Lower(field->name())];
        const auto both = ChangeSchema(so_far, arrow::schema({field}));
        if (so_far && !both) {
          return Fail(ErrorKind::kUsage,
                      "{} is {} in {} and {} in another system, and no type holds both exactly; "
                      "give it one with `types`, or query each system's table",
                      field->name(), TypeName(*field->type()), name.ToString(),
                      TypeName(*so_far->field(0)->type()));
        }
        so_far = both ? both->schema : arrow::schema({field});
      }
      selects.push_back(Format("SELECT {} AS _source, * FROM {}", Quote(source), found->sql));
    }
    return selects;
  }

  static std::string NoneDeleted(const TableName& name) {
    return Format("SELECT *, NULL::TIMESTAMPTZ AS _deleted_at FROM {} LIMIT 0", Qualified(name));
  }

  /// Until a row vanishes there is no such table, and the view is empty.
  Status AddDeleted(const Entry& entry) {
    const TableName name = entry.name.Deleted();
    SPILE_ASSIGN(const auto relation, Relation({name, entry.place}));
    if (relation) return Create(name, "SELECT * FROM " + relation->sql);
    SPILE_TRY(AddTable(entry));
    return Create(name, NoneDeleted(entry.name));
  }

  static std::string Qualified(const TableName& name) {
    return "memory." + sql::Identifier(name.job) + "." + sql::Identifier(name.table);
  }

  Status CreateSchema(const std::string& job) {
    return database_.Execute("CREATE SCHEMA IF NOT EXISTS memory." + sql::Identifier(job),
                             context_);
  }

  Status Create(const TableName& name, const std::string& select) {
    if (added_.contains(name)) return {};
    SPILE_TRY(CreateSchema(name.job));
    const Status created =
        database_.Execute(Format("CREATE VIEW {} AS {}", Qualified(name), select), context_);
    if (!created)
      return Fail(ErrorKind::kStorage, "{}: {}", name.ToString(), created.error().message);
    added_.insert(name);
    return {};
  }

  const Catalog& catalog_;
  const sql::ScanPushdown pushdown_;
  sql::Database& database_;
  const Context& context_;
  std::set<TableName> added_;
  Names folders_;
  Names systems_;        ///< Of the tables that the query names.
  Names mixed_systems_;  ///< Those of them whose rows stand in one table with another's.
};

}  // namespace

Names Catalog::Union::Systems() const {
  Names systems;
  for (const auto& [source, entry] : parts) {
    if (!entry.system.empty()) systems.push_back(entry.system);
  }
  return systems;
}

Status QueryCatalog(const Catalog& catalog, std::string_view query, sql::Database& database,
                    const BatchSink& sink, const Context& context) {
  const auto listed = sql::WithPivotsListed(query);
  const bool pivots = listed && !sql::ParseQueryInputs(query) && sql::ParseQueryInputs(*listed);
  SPILE_ASSIGN(const sql::QueryInputs inputs, sql::ParseQueryInputs(pivots ? *listed : query));
  if (catalog.confined_with_cache) SPILE_TRY(sql::RequireOnlyTables(inputs));
  const std::vector<const SqlFunction*> functions = FunctionsIn(query);
  const bool every_table = NeedsEveryTable(query, inputs);
  SPILE_ASSIGN(sql::ScanPushdown pushdown,
               pivots ? sql::ScanPushdown() : sql::ParseScanPushdown(query, catalog.max_rows));
  // In both cases, tables are read in ways that the query does not show.
  if (!functions.empty() || every_table) pushdown = {.rows = pushdown.rows};
  Views views(catalog, std::move(pushdown), database, context);
  for (const sql::TableReference& table : inputs.tables) SPILE_TRY(views.Add(table));
  for (const SqlFunction* function : functions) SPILE_TRY(views.AddFunction(*function));
  if (every_table) {
    SPILE_TRY(views.AddAll());
    if (inputs.tables.empty() && inputs.table_functions.empty()) SPILE_TRY(views.SearchAllJobs());
  }
  if (catalog.confined_with_cache) SPILE_TRY(views.Confine(*catalog.confined_with_cache));
  if (pivots) {
    // Its columns, and so their types, are known only once it has run.
    SPILE_TRY(database.Execute(Format("CREATE TEMP TABLE pivoted AS\n{}", query), context));
    query = "FROM pivoted";
  }
  return database.Query(WithPlainTypes(query, database, context), sink, context);
}

}  // namespace spile
