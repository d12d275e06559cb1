#include "spile/model/build.h"

#include <algorithm>

#include <arrow/type.h>

#include "spile/commit/pending_write.h"
#include "spile/core/allocator.h"
#include "spile/core/remedy.h"
#include "spile/model/amounts.h"
#include "spile/model/checks.h"
#include "spile/model/dependencies.h"
#include "spile/model/staging.h"
#include "spile/sql/parquet_scan.h"

namespace spile::model {
namespace {

Result<BuildRecord> RecordOf(Session& session, const TableSpec& table, const Context& context) {
  BuildRecord record{.definition = DefinitionFingerprint(table), .built_at = Now()};
  for (const std::string& name : NeedsOf(session.model(), table, session.known())) {
    const auto input = session.Source(name, context);
    if (!input) return WithContext(name, input.error());
    record.inputs[name] = (*input)->version();
  }
  return record;
}

Status Verdict(const Diagnostics& diagnostics) {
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

Result<Query> CompileSound(Session& session, const TableSpec& table, Diagnostics& diagnostics,
                           const Context& context) {
  SPILE_ASSIGN(auto query, Query::Compile(session, table, diagnostics, context));
  if (query) SPILE_TRY(CheckDoubles(*query, diagnostics));
  SPILE_TRY(Verdict(diagnostics));
  if (!query) return Fail(ErrorKind::kData, "not built, because one of its sources is at fault");
  return *std::move(query);
}

/// If joins can only add rows and nothing else changes their number, that number checks the joins.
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
  SPILE_ASSIGN(auto parts,
               StageSelect(query.session(), query.Select() + limit, *target.Staging(), context));
  if (!expected || RowsOf(parts) <= *expected) return parts;
  DiscardParts(*target.Staging(), parts);
  return Fail(ErrorKind::kUsage, "a join multiplies rows");
}

Result<std::vector<Part>> StageChecked(Query& query, const Table& target,
                                       Diagnostics& diagnostics) {
  query.context().progress->Step("checking");
  SPILE_ASSIGN(const auto expected, ExpectedRows(query));
  SPILE_TRY(CheckCasts(query, Depth::kErrors, diagnostics));
  if (!expected || diagnostics.errors() > 0)
    SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  SPILE_TRY(Verdict(diagnostics));
  auto parts = StageRows(query, expected, target);
  if (parts || parts.error().kind != ErrorKind::kUsage) return parts;
  if (expected) SPILE_TRY(CheckJoins(query, Depth::kErrors, diagnostics));
  if (diagnostics.errors() == 0) SPILE_TRY(diagnostics.AddRefusal(query.table(), parts.error()));
  return std::unexpected(Verdict(diagnostics).error());
}

Status CheckStaged(const Query& query, const Load& load, const BuildRecord& record,
                   const Table& target, Diagnostics& diagnostics) {
  query.context().progress->Step("checking keys");
  SPILE_ASSIGN(const Names paths, LocalCopies(*target.Staging(), load.parts));
  const std::string rows = sql::ScanParquet(paths, *load.schema, RowsOf(load.parts));
  SPILE_TRY(CheckKey(query, rows, diagnostics));
  SPILE_TRY(CheckRelationships(query, rows, Depth::kErrors, diagnostics));
  for (const auto& [name, version] : record.inputs) {
    SPILE_ASSIGN(Input* const input, query.session().Source(name, query.context()));
    SPILE_TRY(input->CheckUnchanged());
  }
  return Verdict(diagnostics);
}

}  // namespace

Result<std::string> WhyBuild(Session& session, const TableSpec& table, const Table& stored,
                             const Context& context) {
  SPILE_ASSIGN(const auto last, BuildRecord::FromJson(stored.position()));
  SPILE_ASSIGN(const BuildRecord now, RecordOf(session, table, context));
  if (!stored.version()) return "it has never been built";
  if (!last || stored.overwritten()) return "something else wrote its rows";
  if (last->definition != now.definition) return "its definition has changed";
  Names changed;
  for (const auto& [name, version] : now.inputs) {
    const auto old = last->inputs.find(name);
    if (old == last->inputs.end() || old->second != version) changed.push_back(name);
  }
  if (!changed.empty()) return Join(changed, ", ") + " changed";
  if (last->inputs.size() != now.inputs.size()) return "one of its inputs is gone";
  return last->varies ? kVaries : "";
}

Status CheckBuildable(Session& session, const TableSpec& table, const Context& context) {
  Diagnostics diagnostics(table);
  SPILE_TRY(CompileSound(session, table, diagnostics, context));
  return {};
}

Result<Built> Build(Session& session, const TableSpec& table, Destination& destination,
                    const BuildOptions& options, const Context& context) {
  const TableName name{session.model().name, table.name};
  SPILE_ASSIGN(const auto target, destination.Open(name, context));
  SPILE_TRY(target->CheckWritable());
  SPILE_TRY(target->Salvage(context));  // It keeps no history, so a build loses nothing.
  SPILE_ASSIGN(const std::string why, WhyBuild(session, table, *target, context));
  WarnOfAmounts(session, table, context);
  if (why.empty() && !options.force) {
    if (destination.Merges()) return Built{true, {.version = target->version().value_or(0)}};
    // A folder of files takes this occasion to mend them, and commits nothing if they are in order.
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
  SPILE_ASSIGN(Query query, CompileSound(session, table, diagnostics, context));
  SPILE_ASSIGN(BuildRecord record, RecordOf(session, table, context));
  record.varies = query.varies();
  // A new filter may well mean fewer rows.
  const bool redefined = !last || last->definition != record.definition;
  Load load{.schema = query.schema(),
            .allow_mass_delete = options.allow_mass_delete || redefined,
            .position = record.ToJson()};
  for (const std::string& key : table.key) load.key.push_back(Named(table.columns, key)->name);
  const BufferReuse reuse;
  SPILE_ASSIGN(load.parts, StageChecked(query, *target, diagnostics));
  const auto applied = CheckStaged(query, load, record, *target, diagnostics).and_then([&] {
    context.progress->Step("committing");
    return Apply(load, destination, name, *target, session.database(), context);
  });
  if (applied) return Built{.applied = *applied};
  if (applied.error().kind != ErrorKind::kOutcomeUnknown)
    DiscardParts(*target->Staging(), load.parts);
  return std::unexpected(applied.error());
}

}  // namespace spile::model
