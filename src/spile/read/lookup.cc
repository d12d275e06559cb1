#include "spile/read/lookup.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/read/completeness.h"
#include "spile/read/deduplicator.h"
#include "spile/table/projection.h"

namespace spile {
namespace {

Result<Projection> ProjectLookup(SourceObject& object, const Names& columns,
                                 const Condition& where) {
  const Description& description = object.description();
  Projection projection{.object = {std::shared_ptr<void>(), &object}};
  SPILE_ASSIGN(const auto selected, SelectColumns(description.columns, columns));
  AddMissing(projection.columns, NamesOf(columns.empty() ? description.columns : selected));
  SPILE_ASSIGN(projection.where, Bind(where, description.columns));
  return projection;
}

/// Exposes a source that ignores the order. Text is exempt: the source may collate it differently.
Status CheckOrder(const arrow::RecordBatch& rows, const Ordering& ordering) {
  const auto cells = rows.GetColumnByName(ordering.column);
  const arrow::Type::type id = cells->type_id();
  if (!IsExactNumber(*cells->type()) && id != arrow::Type::DATE32 && id != arrow::Type::TIMESTAMP) {
    return {};
  }
  std::vector<Int128> values;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    if (cells->IsValid(row))
      values.push_back(CellNumber(*cells, row) * (ordering.descending ? -1 : 1));
  }
  if (std::ranges::is_sorted(values)) return {};
  return Fail(ErrorKind::kData, "the source ignores the order by {}", ordering.column);
}

/// Collects the first `limit` rows. Answers whether there were so many.
Result<bool> ReadFirst(const Projection& projection, Query query, int64_t limit,
                       std::vector<Batch>& batches, const Context& context) {
  // Enough rows to tell whether they are in order.
  query.limit = query.order.empty() ? limit : std::max<int64_t>(limit, 10);
  Deduplicator repeats(projection.key());
  const PageSink collect = [&](const Page& page) -> Result<bool> {
    SPILE_ASSIGN(const std::vector<bool> fresh, repeats.Fresh(*page.rows));
    SPILE_ASSIGN(Batch rows, KeepRows(page.rows, fresh));
    if (!query.order.empty()) SPILE_TRY(CheckOrder(*rows, query.order.front()));
    SPILE_ASSIGN(rows, KeepRows(rows, projection.Belong(*rows)));
    batches.push_back(rows->Slice(0, limit));
    limit -= batches.back()->num_rows();
    return limit > 0;
  };
  if (limit > 0) SPILE_TRY(projection.object->Read(query, {}, {.counted = true}, collect, context));
  return limit == 0;
}

bool IsNumericStamp(const arrow::DataType& type) {
  const std::string name = TypeName(type);
  return name == "decimal(15,0)" || name == "decimal(14,0)" || name == "decimal(21,7)";
}

bool Mentions(const Column& column, const Names& words) {
  const std::string text = ReplaceAll(Lower(column.name + " " + column.label), "exchang", "");
  return std::ranges::any_of(words, [&](const std::string& word) { return text.contains(word); });
}

}  // namespace

Status LookUpRows(SourceObject& object, const Lookup& lookup, const BatchSink& sink,
                  const Context& context) {
  SPILE_ASSIGN(const Projection projection, ProjectLookup(object, lookup.columns, lookup.where));
  Query query = projection.QueryFor();
  for (const auto& [name, descending] : lookup.order) {
    SPILE_ASSIGN(const Column* column, FindColumn(object.description().columns, name));
    query.order.push_back({column->name, descending});
    AddMissing(query.columns, {&column->name, 1});
  }
  std::vector<Batch> first;
  bool enough = false;
  if (lookup.limit) {
    SPILE_ASSIGN(enough, ReadFirst(projection, query, *lookup.limit, first, context));
  }
  int64_t room = lookup.limit.value_or(INT64_MAX);
  bool any = false;
  const BatchSink show = [&](const Batch& page) -> Status {
    if (!query.order.empty()) SPILE_TRY(CheckOrder(*page, query.order.front()));
    SPILE_ASSIGN(Batch rows, KeepRows(projection.Shape(*page), projection.Belong(*page)));
    rows = rows->Slice(0, room);
    room -= rows->num_rows();
    any = true;
    return sink(rows);
  };
  // A read that ended before the limit must be complete, so it is repeated and checked.
  if (!enough) first.clear();
  if (!enough) SPILE_TRY(ReadCompletely(object, query, show, context));
  for (const Batch& rows : first) SPILE_TRY(show(rows));
  if (any) return {};
  SPILE_ASSIGN(const Batch none,
               FromArrow(arrow::RecordBatch::MakeEmpty(projection.TableSchema())));
  return sink(none);
}

Result<int64_t> LookUpCount(SourceObject& object, const Condition& where, const Context& context) {
  SPILE_ASSIGN(const Projection all, ProjectLookup(object, {}, where));
  const Projection projection = all.Narrowed();
  const Query query = projection.QueryFor();
  if (object.CanPushDownExactly(query.where)) {
    SPILE_ASSIGN(const auto count, object.Count(query, context));
    // Counting may have shown that the source does not run it exactly after all.
    if (count && object.CanPushDownExactly(query.where)) {
      if (query.where.MatchesAll()) return *count;
      // If the condition makes no difference, the source may be ignoring it.
      const auto total = object.Count({.columns = query.columns}, context);
      if (total && count < *total) return *count;
      SPILE_TRY(context.Check());
    }
  }
  int64_t rows = 0;
  const BatchSink count = [&](const Batch& page) -> Status {
    rows += std::ranges::count(projection.Belong(*page), true);
    return {};
  };
  SPILE_TRY(ReadCompletely(object, query, count, context));
  return rows;
}

Names UsableWatermarks(const Description& description) {
  Names changes;
  Names creations;  // These miss updates.
  Names others;
  for (const Column& column : description.columns) {
    if (!column.filterable || column.change_marker) continue;
    const arrow::Type::type id = column.type->id();
    const bool counter = id == arrow::Type::INT64 || id == arrow::Type::INT32;
    const bool created = Mentions(column, {"creat", "erdat"});
    const bool moves = created || Mentions(column, {"chang", "modif", "updat", "stamp", "aedat"});
    Names& likely = created ? creations : changes;
    if (id == arrow::Type::DATE32 && moves) {
      const auto time = FindColumn(description.columns, ReplaceAll(column.name, "Date", "Time"));
      if (time && (*time)->time_of_day) {
        likely.push_back(Format("{{date: {}, time: {}}}", column.name, (*time)->name));
      }
    }
    if (id == arrow::Type::TIMESTAMP || IsNumericStamp(*column.type) ||
        (moves && (id == arrow::Type::DATE32 || counter))) {
      (moves ? likely : others).push_back(column.name);
    }
  }
  changes.append_range(creations);
  changes.append_range(others);
  return changes;
}

}  // namespace spile
