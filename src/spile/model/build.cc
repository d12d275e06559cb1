#include "spile/model/build.h"

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/file.h>
#include <arrow/type.h>
#include <nlohmann/json.hpp>

#include "spile/commit/history_table.h"
#include "spile/commit/pending_write.h"
#include "spile/core/allocator.h"
#include "spile/core/arrow_result.h"
#include "spile/core/calendar.h"
#include "spile/core/parallel.h"
#include "spile/core/remedy.h"
#include "spile/model/amounts.h"
#include "spile/model/checks.h"
#include "spile/model/dependencies.h"
#include "spile/model/forget_versions.h"
#include "spile/model/mask_change.h"
#include "spile/sql/parquet_scan.h"
#include "spile/stage/part.h"
#include "spile/stage/part_footer.h"

namespace spile::model {
namespace {

using Record = nlohmann::ordered_json;

constexpr int kRecordFormat = 1;

std::string Dump(const Record& record) {
  return record.dump(-1, ' ', false, Record::error_handler_t::replace);
}

/// Covers all that decides a table's rows and checks, but no description or place.
std::string DefinitionFingerprint(const TableSpec& table) {
  Record all = Record::array({table.from, table.alias, table.where, table.aggregate, table.key});
  for (const JoinSpec& join : table.joins) {
    all.push_back(Record::array({join.alias, join.table, join.using_fields, join.on, join.first,
                                 join.inner, join.allow_multiply, join.allow_drop}));
    if (join.all_versions) all.push_back("all versions");
  }
  for (const ColumnSpec& column : table.columns) {
    all.push_back(Record::array({column.name, column.value, column.type, column.allow_double}));
  }
  for (const Relationship& relationship : table.relationships) {
    all.push_back(Record::array({relationship.table, relationship.columns, relationship.enforce}));
  }
  if (table.all_versions) all.push_back("from all versions");
  if (table.writes_history) all.push_back("history");
  return Fingerprint(Dump(all));
}

Result<Part> Upload(const std::string& file, int64_t rows, Storage& staging) {
  constexpr int64_t kPieceBytes = 4 << 20;
  Part part{NewPartPath(staging), rows};
  SPILE_ASSIGN(const auto from, FromArrow(arrow::io::ReadableFile::Open(file)));
  SPILE_ASSIGN(const auto to, staging.Create(part.path));
  for (int64_t size = 1; size > 0; part.bytes += size) {
    SPILE_ASSIGN(const auto piece, FromArrow(from->Read(kPieceBytes)));
    SPILE_TRY(FromArrow(to->Write(piece)));
    size = piece->size();
  }
  SPILE_TRY(FromArrow(to->Close()));
  return part;
}

/// Adds the rows of `select` to `parts`, in no order. DuckDB writes the parts itself, which takes a
/// third less time than handing its rows to a `PartWriter`.
Status WriteAndUpload(Session& session, const std::string& select, Storage& staging,
                      std::vector<Part>& parts, const Context& context) {
  const std::string copy = Format(
      "COPY ({}\n) TO {} (FORMAT parquet, COMPRESSION {}, PER_THREAD_OUTPUT, ROW_GROUP_SIZE {}, "
      "ROW_GROUPS_PER_FILE {}, WRITE_BLOOM_FILTER false, KV_METADATA {{'{}': '{}'}}, RETURN_STATS)",
      select, Quote(session.scratch_folder()), staging.compression, kRowsPerGroup,
      kRowsPerPart / kRowsPerGroup, kSparkVersionKey, kSparkVersion);
  SPILE_ASSIGN(const auto files, session.database().Rows(copy, context));
  constexpr size_t kUploadsAtOnce = 4;
  std::mutex mutex;
  return ForEachParallel(
      files.size(), kUploadsAtOnce, context, [&](size_t index, const Context&) -> Status {
        const int64_t rows = files[index].at(1).and_then(ParseInteger).value();
        if (rows == 0) return {};
        SPILE_ASSIGN(Part part, Upload(files[index].at(0).value(), rows, staging));
        context.progress->Advance(rows);
        const std::scoped_lock lock(mutex);
        parts.push_back(std::move(part));
        return {};
      });
}

Result<BuildRecord> RecordOf(Session& session, const TableSpec& table, const Context& context) {
  BuildRecord record{.definition = DefinitionFingerprint(table), .built_at = Now()};
  for (const std::string& name : NeedsOf(session.model(), table, session.known())) {
    const auto input = session.Source(name, context);
    if (!input) return WithContext(name, input.error());
    record.inputs[name] = (*input)->version();
  }
  return record;
}

Status FailOnErrors(const Diagnostics& diagnostics) {
  Names errors;
  for (const Problem& problem : diagnostics.problems()) {
    if (problem.IsError()) errors.push_back(problem.ToString());
  }
  if (errors.empty()) return {};
  return Fail(ErrorKind::kData, "not built, because it would be wrong:\n  {}",
              Join(errors, "\n  "));
}

void WarnOfAmounts(Session& session, const TableSpec& table, const Context& context) {
  Diagnostics diagnostics(table);
  CheckAmounts(session, table, diagnostics, context);
  for (const Problem& problem : diagnostics.problems()) {
    context.progress->Note("warning: " + problem.ToString());
  }
}

Result<Query> CompileChecked(Session& session, const TableSpec& table, Diagnostics& diagnostics,
                             const Context& context) {
  SPILE_ASSIGN(auto query, Query::Compile(session, table, diagnostics, context));
  if (query) SPILE_TRY(CheckDoubles(*query, diagnostics));
  SPILE_TRY(FailOnErrors(diagnostics));
  if (!query) return Fail(ErrorKind::kData, "not built, because one of its sources is at fault");
  return *std::move(query);
}

/// The primary source's row count, if only a faulty join could change it. That is a cheap check.
Result<std::optional<int64_t>> ExpectedRows(const Query& query) {
  const TableSpec& table = query.table();
  const auto may_change = [](const JoinSpec& join) { return join.inner || join.allow_multiply; };
  if (!table.where.empty() || table.aggregate || std::ranges::any_of(table.joins, may_change) ||
      table.joins.empty()) {
    return std::nullopt;
  }
  return query.Integer("SELECT count(*) FROM " + query.sources().front().view);
}

Result<std::vector<Part>> StageRows(const Query& query, std::optional<int64_t> expected,
                                    const Table& target) {
  const Context& context = query.context();
  context.progress->Step("building");
  context.progress->Expect(expected.value_or(0));
  // One row too many shows a join that multiplies, which might otherwise fill the disk.
  const std::string limit = expected ? Format("\nLIMIT {}", *expected + 1) : "";
  std::vector<Part> parts;
  const Status staged =
      WriteAndUpload(query.session(), query.Select() + limit, *target.Staging(), parts, context);
  std::error_code ignored;
  std::filesystem::remove_all(query.session().scratch_folder(), ignored);
  if (staged && (!expected || RowsOf(parts) <= *expected)) return parts;
  DiscardParts(*target.Staging(), parts);
  SPILE_TRY(staged);
  return Fail(ErrorKind::kUsage, "a join multiplies rows");
}

Result<std::vector<Part>> StageChecked(Query& query, const Table& target,
                                       Diagnostics& diagnostics) {
  query.context().progress->Step("checking");
  SPILE_ASSIGN(const auto expected, ExpectedRows(query));
  SPILE_TRY(CheckCasts(query, Depth::kErrors, diagnostics));
  if (!expected || diagnostics.errors() > 0)
    SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  SPILE_TRY(FailOnErrors(diagnostics));
  auto parts = StageRows(query, expected, target);
  if (parts || parts.error().kind != ErrorKind::kUsage) return parts;
  if (expected) SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  if (diagnostics.errors() == 0) SPILE_TRY(diagnostics.AddSqlError(query.table(), parts.error()));
  return std::unexpected(FailOnErrors(diagnostics).error());
}

/// Completes the load's position.
Status CheckStaged(const Query& query, Load& load, BuildRecord& record, const Table& target,
                   const BuildOptions& options, Diagnostics& diagnostics) {
  query.context().progress->Step("checking keys");
  SPILE_ASSIGN(const Names paths, LocalCopies(*target.Staging(), load.parts));
  const std::string rows = sql::ScanParquet(paths, *load.schema, RowsOf(load.parts));
  SPILE_TRY(CheckKey(query, rows, diagnostics));
  Diagnostics allowed(query.table());
  SPILE_TRY(CheckRelationships(query, rows, Depth::kErrors,
                               options.allow_orphans ? allowed : diagnostics));
  record.orphans = allowed.errors() > 0;
  if (record.orphans) {
    query.context().progress->Note(
        Format("rows of {} refer to keys that are gone; erase them too, or its next build fails",
               FullName(query.session().model(), query.table())));
  }
  load.position = record.ToJson();
  for (const auto& [name, version] : record.inputs) {
    SPILE_ASSIGN(Input* const input, query.session().Source(name, query.context()));
    SPILE_TRY(input->CheckUnchanged());
  }
  return FailOnErrors(diagnostics);
}

Result<std::unique_ptr<Table>> OpenTarget(const TableName& name, const TableSpec& table,
                                          Destination& destination, const BuildOptions& options,
                                          const Context& context) {
  if (table.writes_history && !destination.Merges()) {
    return Fail(ErrorKind::kUsage,
                "a folder of Parquet or CSV files cannot keep `write: history`; use a Delta or "
                "database destination");
  }
  SPILE_ASSIGN(auto target, destination.Open(name, context));
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(target->position()));
  HistoryOptions history{.wanted = table.writes_history};
  if (last) history.read_at = last->built_at;
  SPILE_ASSIGN(target, HistoryTable::Wrap(std::move(target), history, context));
  SPILE_TRY(target->CheckWritable());
  // A build brings back all that a lost file held, except old versions.
  if (table.writes_history && !options.force) SPILE_TRY(target->CheckIntact(context));
  SPILE_TRY(target->Salvage(context));
  return target;
}

}  // namespace

std::string BuildRecord::ToJson() const {
  Record versions = Record::object();
  for (const auto& [name, version] : inputs) {
    versions[name]["fingerprint"] = version.fingerprint;
    if (version.number) versions[name]["version"] = *version.number;
  }
  Record json = {{"model_format", kRecordFormat},
                 {"definition", definition},
                 {"inputs", versions},
                 {"built_at", FormatTimestamp(built_at)},
                 {"varies", varies}};
  for (const auto& [name, read] : lineage) {
    json["lineage"][name] = {{"columns", read.columns}, {"input_masks", read.masks}};
  }
  if (orphans) json["orphans"] = true;
  if (!masks.empty()) json["masks"] = masks;
  if (purge_due) json["purge_due"] = true;
  return Dump(json);
}

Result<std::optional<BuildRecord>> BuildRecord::FromJson(
    const std::optional<std::string>& position) try {
  const Record json = Record::parse(position.value_or(""), nullptr, /*allow_exceptions=*/false);
  if (!json.contains("model_format")) return std::nullopt;
  if (json["model_format"] != kRecordFormat) {
    return Fail(ErrorKind::kRefused, "a later version of spile built this table; use that one");
  }
  BuildRecord record{.definition = json.at("definition"),
                     .built_at = ParseTimestamp(json.at("built_at").get<std::string>()).micros,
                     .varies = json.at("varies"),
                     .orphans = json.value("orphans", false),
                     .masks = json.value("masks", ""),
                     .purge_due = json.value("purge_due", false)};
  for (const auto& [name, input] : json.at("inputs").items()) {
    record.inputs[name].fingerprint = input.at("fingerprint");
    if (input.contains("version")) record.inputs[name].number = input["version"].get<int64_t>();
    record.lineage[name].columns = {kAnyColumn};  // Unless the record tells.
  }
  const Record lineage = json.value("lineage", Record::object());
  for (const auto& [name, read] : lineage.items()) {
    record.lineage[name] = {read.at("columns"), read.at("input_masks")};
  }
  return record;
} catch (const Record::exception&) {
  return std::nullopt;
}

Result<std::string> WhyBuild(Session& session, const TableSpec& table, const Table& stored,
                             const Context& context) {
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(stored.position()));
  SPILE_ASSIGN(const BuildRecord now, RecordOf(session, table, context));
  if (!stored.version()) return "it has never been built";
  if (!last || stored.edited()) return "something else wrote its rows";
  if (last->definition != now.definition) return "its definition has changed";
  SPILE_ASSIGN(const auto lineage, WithPresentMasks(session, *last, now, context));
  if (last->purge_due || MasksDiffer(last->lineage, lineage)) {
    return "it may still hold values from before a change of masks";
  }
  if (last->orphans) return "an erasure broke one of its relationships";
  Names changed;
  for (const auto& [name, version] : now.inputs) {
    const auto old = last->inputs.find(name);
    if (old == last->inputs.end() || old->second.fingerprint != version.fingerprint) {
      changed.push_back(name);
    }
  }
  if (!changed.empty()) return Join(changed, ", ") + " changed";
  if (last->inputs.size() != now.inputs.size()) return "one of its inputs is gone";
  return last->varies ? kVaries : "";
}

Result<bool> IsReproducible(Session& session, const TableSpec& table, const Table& stored,
                            const Context& context) {
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(stored.position()));
  SPILE_ASSIGN(const BuildRecord now, RecordOf(session, table, context));
  if (!last || last->varies || last->definition != now.definition) return false;
  return std::ranges::equal(last->inputs, now.inputs, [](const auto& then, const auto& input) {
    // An erasure gives a tagged input other files, but not another number.
    return then.first == input.first &&
           (then.second.fingerprint == input.second.fingerprint ||
            (then.second.number && then.second.number == input.second.number));
  });
}

Status CheckBuildable(Session& session, const TableSpec& table, const Context& context) {
  Diagnostics diagnostics(table);
  SPILE_TRY(CompileChecked(session, table, diagnostics, context));
  return {};
}

Result<Built> Build(Session& session, const TableSpec& table, Destination& destination,
                    const BuildOptions& options, const Context& context) {
  const TableName name{session.model().name, table.name};
  SPILE_ASSIGN(auto target, OpenTarget(name, table, destination, options, context));
  SPILE_ASSIGN(const std::string why, WhyBuild(session, table, *target, context));
  WarnOfAmounts(session, table, context);
  if (why.empty() && !options.force) {
    if (destination.Merges()) return Built{true, {.version = target->version().value_or(0)}};
    // A folder of files is repaired by this empty write, which commits nothing if it is intact.
    SPILE_ASSIGN(const int64_t version,
                 target->Write({.schema = target->schema(), .position = target->position()},
                               session.database(), context));
    return Built{true, {.version = version}};
  }
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(target->position()));
  if (!last && target->rows() > 0 && !options.take_over) {
    return Fail(ErrorKind::kData, Remedy::kReload,
                "a table of this name exists, and no model built it; rename the model, or replace "
                "the table");
  }

  Diagnostics diagnostics(table);
  SPILE_ASSIGN(Query query, CompileChecked(session, table, diagnostics, context));
  SPILE_ASSIGN(BuildRecord record, RecordOf(session, table, context));
  record.varies = query.varies();
  SPILE_ASSIGN(const bool remasked, FollowMasks(last.value_or(BuildRecord()), query, record));
  if (remasked) SPILE_TRY(CheckMayForget(*target, options));
  // A new filter may well mean fewer rows.
  const bool redefined = !last || last->definition != record.definition;
  Load load{.schema = query.schema(),
            .max_delete = {.rows = 100},
            .allow_mass_delete = options.allow_mass_delete || redefined};
  for (const std::string& key : table.key) load.key.push_back(Named(table.columns, key)->name);
  const BufferReuse reuse;
  SPILE_ASSIGN(load.parts, StageChecked(query, *target, diagnostics));
  const auto applied =
      CheckStaged(query, load, record, *target, options, diagnostics)
          .and_then([&]() -> Result<Applied> {
            context.progress->Step("committing");
            HistoryTable* const history = HistoryTable::Of(*target);
            if (history != nullptr && last && (remasked || last->built_at < options.erased_at)) {
              SPILE_TRY(remasked ? ForgetAllVersions(*history, load, session.database(), context)
                                 : ForgetChangedKeys(*history, load, record.varies,
                                                     session.database(), context));
              SPILE_ASSIGN(target, OpenTarget(name, table, destination, options, context));
            }
            return Apply(load, destination, name, *target, session.database(), context);
          });
  if (applied && record.purge_due) {
    return PurgeBuilt(name, destination, *applied, session.database(), context);
  }
  if (applied) return Built{.applied = *applied};
  if (applied.error().kind != ErrorKind::kOutcomeUnknown)
    DiscardParts(*target->Staging(), load.parts);
  return std::unexpected(applied.error());
}

}  // namespace spile::model
