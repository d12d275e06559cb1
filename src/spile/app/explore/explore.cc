#include "spile/app/explore/explore.h"

#include <algorithm>
#include <ranges>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/app/explore/masked_lookup.h"
#include "spile/catalog/catalog.h"
#include "spile/core/column_builder.h"
#include "spile/project/model_reader.h"
#include "spile/read/lookup.h"
#include "spile/sql/parse.h"

namespace spile::app {
namespace {

/// The table's source if that reads ABAP tables, and otherwise nothing.
std::string AbapSystemOf(const project::Project& project, const TableName& table) {
  const std::string source = project.SourceOf(table).value_or("");
  const auto* kind = project.KindOf(source, project::Pass::kCheck);
  return kind != nullptr && kind->traits.abap_tables ? source : "";
}

/// Each table of a job of several sources, as one.
std::vector<Catalog::Union> UnionsOf(const project::Project& project,
                                     const std::vector<Catalog::Entry>& declared) {
  std::map<TableName, Catalog::Union> unions;
  for (const Catalog::Entry& entry : declared) {
    const project::Landscape* landscape = project.LandscapeOf(entry.name.job);
    if (landscape == nullptr) continue;
    const TableName name{project::SanitizeName(landscape->key), entry.name.table};
    const auto part =
        std::ranges::find(landscape->parts, entry.name.job, &project::Landscape::Part::job);
    unions.try_emplace(name, name).first->second.parts.emplace_back(part->source, entry);
  }
  return std::ranges::to<std::vector>(std::views::values(unions));
}

/// Holds back the first rows until it is known whether `_rescued` is worth showing.
class RescuedHider {
 public:
  RescuedHider(const Description& description, const BatchSink& sink)
      : description_(description), sink_(sink) {}

  Status Write(const Batch& batch) {
    constexpr int64_t kMaxHeld = 10'000;
    held_.push_back(batch);
    rows_ += batch->num_rows();
    if (!show_) {
      const auto rescued = batch->GetColumnByName(kRescuedColumn);
      const bool used = rescued != nullptr && rescued->null_count() < rescued->length();
      const bool possible = description_.capabilities.rescues_any_value || HasDates(*batch);
      if (used || !possible || rows_ > kMaxHeld) show_ = used || possible;
    }
    return show_ ? Flush() : Status();
  }

  Status Flush() {
    for (const Batch& batch : std::exchange(held_, {})) {
      Names names = batch->schema()->field_names();
      if (!show_.value_or(false)) std::erase(names, kRescuedColumn);
      SPILE_TRY(KeepColumns(batch, names).and_then(sink_));
    }
    return {};
  }

 private:
  bool HasDates(const arrow::RecordBatch& batch) const {
    return std::ranges::any_of(description_.columns, [&](const Column& column) {
      const arrow::Type::type id = column.type->id();
      return (column.time_of_day || id == arrow::Type::DATE32 || id == arrow::Type::TIMESTAMP) &&
             batch.schema()->GetFieldIndex(column.name) >= 0;
    });
  }

  const Description& description_;
  const BatchSink& sink_;
  std::vector<Batch> held_;
  int64_t rows_ = 0;
  std::optional<bool> show_;
};

Status YieldCount(SourceObject& object, const sql::Select& select, const BatchSink& sink,
                  const Context& context) {
  SPILE_ASSIGN(const int64_t count, LookUpCount(object, select.where, context));
  ColumnBuilder builder(arrow::int64());
  if (select.limit != 0) builder.AppendText(std::to_string(count));
  SPILE_ASSIGN(const auto column, builder.Finish());
  return sink(arrow::RecordBatch::Make(arrow::schema({arrow::field("count", arrow::int64())}),
                                       column->length(), {column}));
}

ConnectionCheck RecordCheck(const std::string& name, const CheckSink& passed,
                            const std::function<Status(const CheckSink&)>& test) {
  ConnectionCheck check{.name = name};
  check.status = test([&](std::string_view step, std::string_view detail) {
    check.passed.push_back({std::string(step), Redact(detail)});
    passed(step, check.passed.back().detail);
  });
  return check;
}

}  // namespace

ConnectionCheck CheckSource(Workspace& workspace, const std::string& source, Retest retest,
                            const CheckSink& passed, const Context& context) {
  return RecordCheck(source, passed, [&](const CheckSink& record) -> Status {
    SPILE_ASSIGN(const auto opened, workspace.OpenSourceToRetest(source, retest));
    record("settings", "valid");
    return opened->Check(record, context);
  });
}

ConnectionCheck CheckDestination(Workspace& workspace, const std::string& destination,
                                 Retest retest, const CheckSink& passed, const Context& context) {
  return RecordCheck(destination, passed, [&](const CheckSink& record) -> Status {
    SPILE_ASSIGN(const auto opened, workspace.OpenDestinationToRetest(destination, retest));
    record("settings", "valid");
    return opened->Check(record, context);
  });
}

Result<std::vector<Listing>> ListObjects(Workspace& workspace, const std::string& source,
                                         const std::string& pattern, const Context& context) {
  SPILE_ASSIGN(const auto opened, workspace.OpenSource(source));
  return opened->List(pattern, context);
}

Result<std::shared_ptr<SourceObject>> OpenObject(Workspace& workspace, const std::string& source,
                                                 const ObjectSettings& object,
                                                 const Context& context) {
  SPILE_ASSIGN(const auto opened, workspace.OpenSource(source));
  return opened->Open(object, context);
}

Status LookUp(Workspace& workspace, const LookupRequest& request, const BatchSink& sink,
              const Context& context) {
  SPILE_ASSIGN(const sql::Select select, sql::ParseSelect(request.select));
  const ObjectSettings settings{.name = select.object, .parameters = request.parameters};
  SPILE_ASSIGN(const auto object,
               OpenToShow(workspace, request.source, settings, select.where, {}, context));
  if (select.count) return YieldCount(*object, select, sink, context);

  Lookup lookup{.columns = select.columns, .where = select.where, .limit = select.limit};
  for (const auto& [column, descending] : select.order)
    lookup.order.push_back({column, descending});
  if (request.first_row) lookup.limit = std::min<int64_t>(select.limit.value_or(1), 1);
  RescuedHider hider(object->description(), sink);
  SPILE_TRY(
      LookUpRows(*object, lookup, [&](const Batch& batch) { return hider.Write(batch); }, context));
  return hider.Flush();
}

Status QueryLake(Workspace& workspace, const std::string& select, const BatchSink& sink,
                 const Context& context, const QueryOptions& options) {
  Catalog catalog{.max_rows = options.max_rows};
  if (options.confined) catalog.confined_with_cache = workspace.project().CacheFolder();
  std::vector<TableName> tables = workspace.project().Tables();
  tables.append_range(project::ModelTables(workspace.project()));
  for (const TableName& table : tables) {
    catalog.declared.push_back({table, [&, table] { return workspace.DestinationOf(table); },
                                AbapSystemOf(workspace.project(), table)});
  }
  catalog.unions = UnionsOf(workspace.project(), catalog.declared);
  for (const std::string& name : workspace.project().Destinations()) {
    catalog.places.emplace_back([&, name] { return workspace.OpenDestination(name); });
  }
  SPILE_ASSIGN(const auto database,
               sql::Database::Open({.spill_folder = workspace.PrepareState() + "/spill",
                                    .memory_bytes = options.memory_bytes}));
  return QueryCatalog(catalog, select, *database, sink, context);
}

}  // namespace spile::app
