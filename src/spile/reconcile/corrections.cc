#include "spile/reconcile/corrections.h"

#include <set>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/source/key_lookup.h"

namespace spile {

Status Corrections::Stage(const std::function<Status(const BatchSink&)>& produce) {
  std::optional<PartSeries> series;
  SPILE_TRY(produce([&](const Batch& rows) {
    if (!series) series.emplace(staging_, rows->schema());
    return series->Write(rows);
  }));
  if (!series) return {};
  SPILE_ASSIGN(const std::vector<Part> parts, series->Take());
  parts_.append_range(parts);
  return {};
}

Result<Batch> Corrections::Deletes(std::vector<Key> keys) const {
  std::vector<Column> columns = projection_.Narrowed().TableColumns();
  columns.push_back({kDeleteColumn, arrow::boolean()});
  for (Key& key : keys) key.emplace_back("true");
  return BatchOfKeys(columns, keys);
}

Result<int64_t> Corrections::Refetch(const std::vector<Key>& keys, const Context& context) {
  std::set<Key> absent(keys.begin(), keys.end());
  const auto wanted = std::ssize(absent);
  SPILE_TRY(Stage([&](const BatchSink& sink) {
    const PageSink take = [&](const Page& page) -> Result<bool> {
      SPILE_ASSIGN(Batch rows, KeepRows(page.rows, projection_.Belong(*page.rows)));
      std::vector<bool> kept = projection_.Erased(*rows);
      kept.flip();
      SPILE_ASSIGN(rows, KeepRows(rows, kept));
      const KeyColumns found(*rows, projection_.key());
      for (int64_t row = 0; row < rows->num_rows(); ++row) absent.erase(found.At(row));
      SPILE_TRY(sink(projection_.Shape(*rows)));
      return true;
    };
    return ReadByValues(*projection_.object, projection_.QueryFor(), projection_.key(), keys, take,
                        context);
  }));
  SPILE_TRY(Stage([&](const BatchSink& sink) {
    return Deletes({absent.begin(), absent.end()}).and_then(sink);
  }));
  fetched_ += wanted - std::ssize(absent);
  return wanted - std::ssize(absent);
}

Status Corrections::Delete(sql::Database& database, const std::string& select,
                           const Context& context) {
  return Upsert(database, Format("SELECT *, true AS {} FROM ({})", kDeleteColumn, select), context);
}

Status Corrections::Upsert(sql::Database& database, const std::string& select,
                           const Context& context) {
  return Stage([&](const BatchSink& sink) { return database.Query(select, sink, context); });
}

}  // namespace spile
