#include "spile/source/odata/sample.h"

#include <algorithm>

#include "spile/source/odata/filter.h"
#include "spile/source/odata/link_chain.h"
#include "spile/source/odata/pager.h"
#include "spile/source/refusal.h"

namespace spile::odata {
namespace {

bool IsAboutTheQuestion(const Error& error) {
  return Declined(error) || MayBeUnknown(error) || error.kind == ErrorKind::kData;
}

Fingerprints WholeRows(const arrow::RecordBatch& rows) {
  return FingerprintsOf(rows, rows.schema()->field_names());
}

}  // namespace

Result<std::optional<Sample>> Sample::Take(Scan scan, int64_t size, const Context& context) {
  size = std::min(size, std::max(scan.page_size, kFewRows));
  Sample sample(std::move(scan), size);
  auto rows = sample.First(sample.scan_.filter, true, context);
  if (!rows && Declined(rows.error())) {
    sample.scan_.order.clear();
    sample.scan_.selected.clear();
    rows = sample.First(sample.scan_.filter, true, context);
  }
  if (!rows && IsAboutTheQuestion(rows.error())) return std::nullopt;
  if (!rows) return std::unexpected(rows.error());
  sample.rows_ = *rows;
  return sample;
}

Result<Batch> Sample::First(const std::string& filter, bool shrinkable,
                            const Context& context) const {
  const Resource& resource = scan_.resource();
  std::string target =
      scan_.endpoint->Target(resource, scan_.selected,
                             {.filter = filter,
                              .order = scan_.order,
                              .top = resource.topable ? std::optional(top_) : std::nullopt});
  for (LinkChain chain;;) {
    SPILE_ASSIGN(Reply reply,
                 scan_.endpoint->Fetch(target, scan_.layout, {.shrinkable = shrinkable}, context));
    SPILE_TRY(chain.Advance(reply));
    SPILE_TRY(DropTombstones(reply));
    if (reply.rows->num_rows() > 0 || reply.next.empty()) return reply.rows->Slice(0, top_);
    target = reply.next;
  }
}

Result<Batch> Sample::Ask(const std::string& filter, const Context& context) const {
  auto rows = First(filter, false, context);
  // If the whole service is down, `Blame` finds that out.
  if (!rows && (IsAboutTheQuestion(rows.error()) || rows.error().kind == ErrorKind::kUnavailable)) {
    return Batch();
  }
  return rows;
}

std::vector<bool> Sample::FoundIn(const arrow::RecordBatch& answer) const {
  const Fingerprints prints = WholeRows(answer);
  const RowSet sent(prints.begin(), prints.end());
  std::vector<bool> found;
  for (const uint64_t print : WholeRows(*rows_)) found.push_back(sent.contains(print));
  return found;
}

Result<Verdict> Sample::Blame(const Context& context) const {
  SPILE_ASSIGN(const Batch again, First(scan_.filter, false, context));
  return WholeRows(*again) == WholeRows(*rows_) ? Verdict::kWrong : Verdict::kUnproven;
}

Fingerprints IdentitiesOf(const arrow::RecordBatch& rows, const Scan& scan) {
  return scan.layout.key.empty() ? WholeRows(rows) : FingerprintsOf(rows, scan.layout.key);
}

Result<Census> TakeCensus(Scan scan, int64_t most, const Context& context) {
  scan.by_key = false;
  Census census;
  const PageSink enter = [&](const Page& page) -> Result<bool> {
    census.keys.insert_range(IdentitiesOf(*page.rows, scan));
    if (page.rows->num_rows() > 0) census.last_page = page.rows;
    return std::ssize(census.keys) <= most;
  };
  SPILE_TRY(ReadPages(scan, {.counted = true}, enter, context));
  return census;
}

Result<bool> AreHidden(RowSet brought, const Scan& scan, const Census& all, const std::string& test,
                       const Context& context) {
  std::erase_if(brought, [&](uint64_t key) { return all.keys.contains(key); });
  if (brought.empty()) return false;
  const int64_t most = std::ssize(all.keys);
  if (!scan.filter.empty()) {
    // A service that runs one side of an AND brings rows from outside the filter, in one order.
    SPILE_ASSIGN(const Census swapped,
                 TakeCensus(scan.With(AllFilters({test, scan.filter})), most, context));
    std::erase_if(brought, [&](uint64_t key) { return !swapped.keys.contains(key); });
    if (brought.empty()) return false;
  }
  SPILE_ASSIGN(const Census again, TakeCensus(scan, most, context));
  return std::ssize(again.keys) == most &&
         !std::ranges::all_of(brought, [&](uint64_t key) { return again.keys.contains(key); });
}

Result<int64_t> Measure(const Scan& scan, const Context& context) {
  if (scan.resource().countable) {
    SPILE_ASSIGN(const auto count, scan.Count(context));
    if (count) return *count;
  }
  SPILE_ASSIGN(const Census census, TakeCensus(scan, INT64_MAX, context));
  return std::ssize(census.keys);
}

}  // namespace spile::odata
