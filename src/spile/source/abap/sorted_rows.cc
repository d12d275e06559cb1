#include "spile/source/abap/sorted_rows.h"

#include <arrow/record_batch.h>

#include "spile/source/kit/rows.h"

namespace spile::abap {

Result<Batch> ReadSorted(Reader& reader, const Scan& scan, const std::vector<Ordering>& order,
                         const Context& context) {
  constexpr int64_t kMaxCells = 20'000'000;
  arrow::RecordBatchVector pages;
  int64_t cells = 0;
  const RowSink collect = [&](ScanPage page) -> Result<bool> {
    cells += page.rows->num_rows() * std::ssize(scan.layout.columns);
    pages.push_back(std::move(page.rows));
    if (cells <= kMaxCells) return true;
    return Fail(ErrorKind::kTooLarge,
                "SAP cannot sort this read, and it has over {} cells; narrow it with WHERE or "
                "fewer columns, or copy the table",
                FormatCount(kMaxCells));
  };
  SPILE_TRY(reader.Read(scan, collect, context));
  return SortRows(std::move(pages), order, Nulls::kSmallest);
}

}  // namespace spile::abap
