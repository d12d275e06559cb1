#include "spile/source/odata/sample.h"

#include "spile/source/odata/filter.h"
#include "spile/source/odata/paging.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

bool IsCausedByRequest(const Error& error) {
  return Declined(error) || MayBeUnknown(error) || error.kind == ErrorKind::kData;
}

}  // namespace

Result<std::optional<Sample>> Sample::Take(Scan scan, int64_t size) {
  size = std::min(size, std::max(scan.page_size, kFewRows));
  Sample sample(std::move(scan), size);
  auto rows = sample.ReadFirst(sample.scan_.filter, true);
  if (!rows && Declined(rows.error())) {
    sample.scan_.order.clear();
    sample.scan_.selected.clear();
    rows = sample.ReadFirst(sample.scan_.filter, true);
  }
  if (!rows && IsCausedByRequest(rows.error())) return std::nullopt;
  SPILE_ASSIGN(sample.rows_, rows);
  return sample;
}

Result<Batch> Sample::ReadFirst(const std::string& filter, bool shrinkable) const {
  const auto top = scan_.resource().topable ? std::optional(top_) : std::nullopt;
  Batch rows;
  const auto until_any = [&](const Reply& reply) {
    rows = reply.rows->Slice(0, top_);
    return rows->num_rows() == 0;
  };
  SPILE_TRY(scan_.endpoint().Follow(scan_.Target({filter, scan_.order, top}), scan_.layout,
                                    {.shrinkable = shrinkable}, until_any, *scan_.context));
  return rows;
}

std::optional<int64_t> Sample::FirstDifferent(const Names& columns) const {
  const KeyColumns values(*rows_, columns);
  for (int64_t row = 1; row < size(); ++row) {
    if (values.At(row) != values.At(0)) return row;
  }
  return std::nullopt;
}

Result<Batch> Sample::Ask(const std::string& filter) const {
  auto rows = ReadFirst(filter, false);
  // If the whole service is down, `ConfirmFault` finds that out.
  if (!rows && (IsCausedByRequest(rows.error()) || rows.error().kind == ErrorKind::kUnavailable)) {
    return Batch();
  }
  return rows;
}

std::vector<bool> Sample::FoundIn(const arrow::RecordBatch& answer) const {
  const RowSet sent(std::from_range, HashRows(answer));
  std::vector<bool> found;
  for (const uint64_t row : HashRows(*rows_)) found.push_back(sent.contains(row));
  return found;
}

Result<Verdict> Sample::ConfirmFault() const {
  SPILE_ASSIGN(const Batch again, ReadFirst(scan_.filter, false));
  return HashRows(*again) == HashRows(*rows_) ? Verdict::kWrong : Verdict::kUnproven;
}

bool HasAll(const RowSet& rows, const RowSet& some) {
  return std::ranges::all_of(some, [&](uint64_t row) { return rows.contains(row); });
}

Result<RowSet> ReadRowSet(Scan scan, int64_t max_rows, const PageSink& sink) {
  scan.by_key = false;
  RowSet all;
  const PageSink add = [&](Page page) -> Result<bool> {
    std::vector<bool> fresh;
    for (const uint64_t row : HashRows(*page.rows, scan.layout.key)) {
      fresh.push_back(all.insert(row).second);
    }
    if (!sink) return std::ssize(all) <= max_rows;
    SPILE_ASSIGN(page.rows, KeepRows(page.rows, fresh));
    SPILE_ASSIGN(const bool more, sink(std::move(page)));
    return more && std::ssize(all) <= max_rows;
  };
  SPILE_TRY(ReadPages(scan, {.counted = true}, add));
  return all;
}

Result<bool> HidesAny(const Scan& scan, const RowSet& all, const std::string& term, RowSet found) {
  std::erase_if(found, [&](uint64_t row) { return all.contains(row); });
  if (!found.empty() && !scan.filter.empty()) {
    // A service that runs only one side of an AND sends rows from outside the filter. It does not
    // send them once the sides are swapped.
    SPILE_ASSIGN(const RowSet swapped,
                 ReadRowSet(scan.With(AllFilters({term, scan.filter})), std::ssize(all)));
    std::erase_if(found, [&](uint64_t row) { return !swapped.contains(row); });
  }
  if (found.empty()) return false;
  SPILE_ASSIGN(const RowSet again, ReadRowSet(scan, std::ssize(all)));
  return again.size() == all.size() && !HasAll(again, found);
}

Result<int64_t> CountRows(const Scan& scan) {
  SPILE_ASSIGN(const auto count, scan.Count());
  if (count) return *count;
  SPILE_ASSIGN(const RowSet rows, ReadRowSet(scan));
  return std::ssize(rows);
}

}  // namespace spile::odata
