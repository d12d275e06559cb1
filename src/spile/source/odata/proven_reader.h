#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "spile/source/odata/proofs.h"
#include "spile/source/odata/row_cap.h"

namespace spile::odata {

/// The operands of a condition's outermost AND.
using Terms = std::vector<Condition>;

/// The terms to send to a service.
struct FilterPlan {
  Terms terms;
  std::set<size_t> split;  ///< The indices of lists that take one read for each value.
  bool complete = true;    ///< No term was left out.

  /// Splits the term at `index`, if it is a list and that takes few enough reads.
  bool Split(size_t index);

  FilterPlan With(const Terms& more) const;

  /// The terms of each read, with one value of every split list.
  std::vector<Terms> Reads() const;
};

/// Reads a scan in every way that may bring more of its rows, such as past a cap.
using ThoroughRead = std::function<Status(const Scan&, const PageSink&)>;

/// Adds to `plan` those of `terms` without which the service hides rows. A service may have a
/// default for a column that no filter names, such as the current year. Only rows that match
/// `wanted` count. Fails if rows are lost with and without the terms.
Status OverrideDefaults(const Scan& unfiltered, const Terms& terms, const Condition& wanted,
                        ShapeProof& proof, const ThoroughRead& read_thoroughly, FilterPlan& plan);

/// Chooses the filters to send for a condition: those that the service is proven to run, and those
/// that it requires. Services that customers code often do only part of what they are asked, and
/// their metadata says little about that. Thread-safe.
class ProvenFilters {
 public:
  ProvenFilters(const BoundResource& bound, ThoroughRead read_thoroughly)
      : bound_(bound), read_thoroughly_(std::move(read_thoroughly)) {}

  /// Filters that share no row, and together match at least the rows of `where` and the raw query.
  Result<Names> For(const Scan& scan, const Condition& where);

  /// False if the filters are known to match other rows as well.
  bool AreExact(const Condition& where) const;

  /// Whether `where` has a list that is known to take a request for each value, or to be ignored.
  bool FailsAtList(const Condition& where) const;

  /// Whether the service had no row for any filter that was tried, or without one.
  bool found_nothing() const { return found_nothing_; }

 private:
  Result<FilterPlan> Plan(const Scan& scan, const Condition& where);
  Status CheckRequiredFilter(const Terms& terms) const;
  bool IsInexact(const Condition& condition) const;

  const BoundResource& bound_;
  ThoroughRead read_thoroughly_;
  std::mutex mutex_;
  std::map<std::string, Names> chosen_;  ///< Remembered, so that a read and its count agree.
  std::atomic<bool> found_nothing_ = false;
};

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
