#include "spile/delta/file_search.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/core/arrow_result.h"
#include "spile/delta/statistics.h"
#include "spile/storage/remote_storage.h"

namespace spile::delta {

Result<DataFiles> FileSearch::FilesThatHold(const Snapshot& table, DataFiles files,
                                            const Names& key, const std::string& keys,
                                            sql::Database& database, const Context& context) {
  constexpr int64_t kMaxKeys = 200'000;  // So many lie in most files anyway.
  const Columns columns =
      ColumnsNamed(table.columns, Except(key, table.metadata.partition_columns));
  if (columns.schema->num_fields() == 0 || files.size() < 2) return files;
  std::vector<Batch> batches;
  const auto keep = [&](const Batch& batch) {
    batches.push_back(batch);
    return Status();
  };
  SPILE_TRY(database.Query(Format("SELECT {} FROM {} LIMIT {}",
                                  sql::Identifiers(columns.schema->field_names()), keys, kMaxKeys),
                           keep, context));
  SPILE_ASSIGN(const Batch all, FromArrow(arrow::ConcatenateRecordBatches(batches)));
  if (all->num_rows() == kMaxKeys) return files;
  return Sift(table, std::move(files), columns, KeySearch(*columns.physical, *all), context);
}

Result<DataFiles> FileSearch::Sift(const Snapshot& table, DataFiles files, const Columns& key,
                                   const KeySearch& search, const Context& context) {
  const auto holds_key = [&](const DataFile& file) -> Result<bool> {
    SPILE_TRY(context.Check());
    if (!search.MayBeIn(ParseRanges(file.statistics, *key.physical))) return false;
    if (RemoteStorage::Of(*table.storage) != nullptr) return true;
    return search.IsIn(*table.storage, file.Path());
  };
  std::unique_lock lock(mutex_);
  Answers& answers = answers_[search.Fingerprint()];
  // Two threads that ask at once start at opposite ends, and so share the work.
  const bool backwards = answers.askers++ % 2 == 1;
  for (size_t step = 0; step < files.size(); ++step) {
    const DataFile& file = files[backwards ? files.size() - 1 - step : step];
    if (answers.holds_key.contains(file.Path())) continue;
    lock.unlock();
    SPILE_ASSIGN(const bool holds, holds_key(file));
    lock.lock();
    answers.holds_key[file.Path()] = holds;
  }
  std::erase_if(files, [&](const DataFile& file) { return !answers.holds_key.at(file.Path()); });
  return files;
}

}  // namespace spile::delta
