#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <set>

#include "spile/source/odata/shape_proof.h"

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

}  // namespace spile::odata
