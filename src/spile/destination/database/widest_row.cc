#include "spile/destination/database/widest_row.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/cell.h"

namespace spile::database {
namespace {

// PostgreSQL keeps short values in the row, and a pointer to each of the others.
constexpr int64_t kMaxInRow = 24;
constexpr int64_t kPointerBytes = 18;

int64_t BytesInRow(const arrow::Array& column, int64_t row) {
  if (column.IsNull(row)) return 0;
  if (!arrow::is_binary_like(column.type_id())) {
    const int width = column.type()->byte_width();
    return width < 0 ? kPointerBytes : std::max(width, 1);
  }
  const int64_t bytes = std::ssize(CellBytes(column, row)) + 1;
  return bytes > kMaxInRow ? kPointerBytes : bytes;
}

}  // namespace

Result<std::string> WidestRow(const Commit& commit, Storage& staging) {
  const Names key = commit.key.empty() ? Names{commit.schema->field(0)->name()} : commit.key;
  std::string widest;
  int64_t most = -1;
  const auto measure = [&](const Batch& staged) -> Status {
    SPILE_ASSIGN(const Batch batch, Conform(staged, commit.schema));
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      int64_t bytes = 0;
      for (const auto& column : batch->columns()) bytes += BytesInRow(*column, row);
      if (bytes <= most) continue;
      most = bytes;
      widest = DescribeKey(key, KeyColumns(*batch, key).At(row));
    }
    return {};
  };
  for (const Part& part : commit.parts) SPILE_TRY(ReadPart(staging, part, {}, measure));
  return widest;
}

}  // namespace spile::database
