#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <set>

#include "spile/source/odata/proofs.h"

namespace spile::odata {

/// Detects a service that stops at some number of rows before it counts and pages them, as with
/// `UP TO 100 ROWS`, and reads past that cap by ranges of keys. A table may grow into its cap any
/// day, so findings last only as long as this object. Thread-safe.
class RowCap {
 public:
  /// Filters that share no row, and that the service answers in full.
  struct Parts {
    Names filters;
    std::optional<int64_t> rows;  ///< Nothing if the service cannot count them.
    bool untested = false;        ///< Ranges of keys could neither show a cap nor rule one out.
  };

  explicit RowCap(const BoundResource& bound);

  /// Splits the rows under the filter of `scan`, which the service counts as `count`. Fails if a
  /// cap hides rows that no range reaches.
  Result<Parts> Split(const Scan& scan, std::optional<int64_t> count);

  /// For `untested` parts: if the scan's total is a typical cap, tries a few filters for more rows.
  /// Fails if one finds any, and otherwise leaves a note.
  Status CheckRoundTotal(const Scan& scan, int64_t rows);

  bool found() const { return found_; }

 private:
  enum class Cap { kNone, kUntested, kOnCounts, kOnRows };

  struct Finding {
    int64_t rows = 0;  ///< No cap is lower than this.
    Cap cap = Cap::kNone;
    std::string filter;  ///< The filter that gave those rows.
  };

  /// `evidence` is empty, or a clause that says what showed the cap.
  static std::unexpected<Error> Unreachable(int64_t cap, std::string_view evidence = "");

  Result<Parts> FindParts(const Scan& keys, std::optional<int64_t> count);
  Result<Finding> Examine(const Scan& keys, std::optional<int64_t> count) const;
  Result<Parts> Bisect(const Scan& keys, int64_t cap) const;

  Names columns_;  ///< The key columns that may be tried in a range.
  std::mutex mutex_;
  std::array<Finding, 2> findings_;                     ///< Without a filter, and with one.
  std::set<std::pair<std::string, int64_t>> searched_;  ///< Filters, with their round totals.
  std::atomic<bool> found_ = false;
};

}  // namespace spile::odata
