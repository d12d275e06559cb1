#include "spile/table/batch_transform.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "spile/commit/write_mode.h"

namespace spile {
namespace {

class LoadedAt final : public BatchTransform {
 public:
  explicit LoadedAt(const Clock& clock) : clock_(clock) {}

  Schema SchemaAfter(const Schema& before) const override {
    return arrow::schema(write_modes::kAppendVersions->Fields(*before));
  }

  Batch Apply(const Batch& rows) const override {
    const arrow::TimestampScalar now(clock_.Now(), TimestampType());
    const auto times = arrow::MakeArrayFromScalar(now, rows->num_rows()).ValueOrDie();
    return rows->AddColumn(rows->num_columns(), kLoadedAtColumn, times).ValueOrDie();
  }

 private:
  const Clock& clock_;
};

}  // namespace

std::shared_ptr<const BatchTransform> AddLoadedAt(const Clock& clock) {
  return std::make_shared<LoadedAt>(clock);
}

}  // namespace spile
