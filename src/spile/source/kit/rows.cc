#include "spile/source/kit/rows.h"

#include <ranges>

#include <arrow/array/array_primitive.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "spile/core/arrow_result.h"
#include "spile/core/cell.h"
#include "spile/core/column_builder.h"

namespace spile::inline kit {

Result<Batch> WithDeletes(const Batch& rows, const std::vector<bool>& deletes) {
  ColumnBuilder flags(arrow::boolean());
  for (const bool flag : deletes) flags.AppendText(flag ? "1" : "0");
  SPILE_ASSIGN(const auto column, flags.Finish());
  return FromArrow(rows->AddColumn(rows->num_columns(), kDeleteColumn, column));
}

Result<Batch> SortRows(arrow::RecordBatchVector pages, const std::vector<Ordering>& order,
                       Nulls nulls) {
  SPILE_ASSIGN(const Batch rows, FromArrow(arrow::ConcatenateRecordBatches(pages)));
  pages.clear();
  std::vector ranks(std::from_range, std::views::iota(int64_t{0}, rows->num_rows()));
  for (const Ordering& by : std::views::reverse(order)) {
    const auto cells = rows->GetColumnByName(by.column);
    std::ranges::stable_sort(ranks, [&](int64_t left, int64_t right) {
      if (nulls == Nulls::kLast && cells->IsNull(left) != cells->IsNull(right)) {
        return cells->IsNull(right);
      }
      const auto rank = CompareCells(*cells, left, *cells, right);
      return by.descending ? rank > 0 : rank < 0;
    });
  }
  const auto indices =
      std::make_shared<arrow::Int64Array>(rows->num_rows(), arrow::Buffer::Wrap(ranks));
  SPILE_ASSIGN(const arrow::Datum sorted, FromArrow(arrow::compute::Take(rows, indices)));
  return sorted.record_batch();
}

}  // namespace spile::inline kit
