#include "spile/source/abap/sorted_rows.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>

#include "spile/core/arrow_result.h"
#include "spile/core/cell_order.h"

namespace spile::abap {
namespace {

constexpr int64_t kMaxCells = 20'000'000;

}  // namespace

Result<Batch> ReadSorted(Reader& reader, const Scan& scan, const std::vector<Ordering>& order,
                         const Context& context) {
  arrow::RecordBatchVector pages;
  int64_t cells = 0;
  const RowSink collect = [&](Batch page, const std::optional<StoredKey>&) -> Result<bool> {
    cells += page->num_rows() * std::ssize(scan.layout.columns);
    pages.push_back(std::move(page));
    if (cells <= kMaxCells) return true;
    return Fail(ErrorKind::kTooLarge,
                "SAP cannot sort this read, and it has over {} cells; narrow it with WHERE or "
                "fewer columns, or copy the table",
                FormatCount(kMaxCells));
  };
  SPILE_TRY(reader.Read(scan, collect, context));
  SPILE_ASSIGN(const Batch rows, FromArrow(arrow::ConcatenateRecordBatches(pages)));
  pages.clear();

  std::vector<int64_t> ranks(rows->num_rows());
  std::iota(ranks.begin(), ranks.end(), 0);
  for (const Ordering& by : std::views::reverse(order)) {
    const auto column = rows->GetColumnByName(by.column);
    std::ranges::stable_sort(ranks, [&](int64_t left, int64_t right) {
      const auto rank = CompareCells(*column, left, *column, right);
      return by.descending ? rank > 0 : rank < 0;
    });
  }
  const auto indices = std::make_shared<arrow::Int64Array>(
      rows->num_rows(), arrow::Buffer::FromVector(std::move(ranks)));
  SPILE_ASSIGN(const arrow::Datum sorted, FromArrow(arrow::compute::Take(rows, indices)));
  return sorted.record_batch();
}

}  // namespace spile::abap
