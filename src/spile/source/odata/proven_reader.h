#pragma once

#include <atomic>

#include "spile/source/odata/proven_filters.h"
#include "spile/source/odata/row_cap.h"

namespace spile::odata {

/// Counts, splits and reads a resource in the ways that its service is proven to support. Its
/// methods take scans that have no filter yet. Thread-safe.
class ProvenReader {
 public:
  explicit ProvenReader(const BoundResource& bound)
      : filters_(bound, std::bind_front(&ProvenReader::ReadThoroughly, this)), cap_(bound) {}

  ProvenFilters& filters() { return filters_; }
  const ProvenFilters& filters() const { return filters_; }

  /// Nothing if the service gives no reliable count.
  Result<std::optional<int64_t>> Count(const Scan& scan, const Condition& where);

  /// Splits about `rows` rows at keys that the service itself names, so that its own order decides.
  /// Gives one slice if the service does not support ranges.
  Result<std::vector<Slice>> Split(const Scan& scan, const Condition& where, int64_t rows,
                                   int wanted);

  Result<ReadEnd> Read(const Scan& scan, const Query& query, ReadOptions options,
                       const PageSink& sink);

 private:
  Result<ReadEnd> ReadUnder(const Names& filters, Scan scan, const Query& query,
                            const ReadOptions& options, const PageSink& sink);
  Status ReadThoroughly(const Scan& scan, const PageSink& sink);
  Result<bool> SupportsRanges(const Scan& scan, const Names& filters) const;

  ProvenFilters filters_;
  RowCap cap_;
  std::atomic<bool> has_counted_ = false;
};

}  // namespace spile::odata
