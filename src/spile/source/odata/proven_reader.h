#pragma once

#include <atomic>
#include <mutex>
#include <set>

#include "spile/source/odata/proven_filters.h"
#include "spile/source/odata/row_cap.h"

namespace spile::odata {

/// Counts, splits and reads a resource in the ways that its service is proven to honour. The scans
/// that it is given have no filter yet. May be shared among threads.
class ProvenReader {
 public:
  /// `probe` makes scans of `unconverted` that raw options neither sort nor cut. `verdicts` must
  /// outlive this.
  ProvenReader(const Resource& resource, const Resource& unconverted, const Names& key, bool c4c,
               RawQuery raw, Verdicts& verdicts, ProvenFilters::ScanFor probe);

  const ProvenFilters& filters() const { return filters_; }

  /// Filters that share no row, and together match at least the rows of `where`.
  Result<Names> FiltersFor(const Condition& where, const Context& context);

  /// Nothing if the service gives no count that can be relied on.
  Result<std::optional<int64_t>> Count(const Scan& scan, const Condition& where,
                                       const Context& context);

  Result<std::vector<Slice>> Split(const Scan& scan, const Condition& where, int64_t rows,
                                   int wanted, const Context& context);

  Result<ReadEnd> Read(Scan scan, const Query& query, ReadOptions options, const PageSink& sink,
                       const Context& context);

 private:
  Result<ReadEnd> ReadUnder(const Names& filters, Scan scan, const Query& query,
                            ReadOptions options, const PageSink& sink, const Context& context);
  Status ReadAll(const Scan& scan, const PageSink& sink, const Context& context);
  Status CheckRoundTotal(const std::string& filter, int64_t rows, const Context& context);
  Result<bool> RunsRanges(const Names& filters, const Context& context);
  Result<RowCap::Parts> Divide(const std::string& filter, std::optional<int64_t> count,
                               const Context& context);

  bool trusted_;
  Resource tried_;
  bool c4c_;
  RawQuery raw_;
  Verdicts& verdicts_;
  ProvenFilters::ScanFor probe_;
  ProvenFilters filters_;
  RowCap cap_;
  Names search_columns_;
  std::mutex mutex_;
  std::set<std::pair<std::string, int64_t>> searched_;  ///< Filters, with their round totals.
  std::atomic<bool> counts_ = false;                    ///< The service has given a count.
};

}  // namespace spile::odata
