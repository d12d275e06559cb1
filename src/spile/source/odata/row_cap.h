#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "spile/source/odata/range_proof.h"

namespace spile::odata {

/// Finds out whether a service stops at so many rows, as `UP TO 100 ROWS` does, before it counts
/// and pages them; and gets round that by ranges of keys. A table may grow into its cap any day, so
/// what is found here lasts only as long as the object. May be shared among threads.
class RowCap {
 public:
  /// Filters that share no row, and that the service answers in full.
  struct Parts {
    Names filters;
    std::optional<int64_t> rows;  ///< Nothing if the service cannot count them.
    bool untested = false;        ///< Ranges of keys could neither show a cap nor rule one out.
  };

  /// `columns` are those of the key that may be tried in a range.
  RowCap(Names columns, Verdicts& verdicts) : columns_(std::move(columns)), verdicts_(verdicts) {}

  /// Divides `scan`, a read of the key that the service says has `count` rows. Fails if a cap hides
  /// rows that no range reaches.
  Result<Parts> Divide(const Scan& scan, std::optional<int64_t> count, const Context& context);

  bool found() const { return found_; }

 private:
  enum class Finding { kNothing, kUntested, kCapsCounts, kCapsRows };

  /// What is known of the requests with a filter, or of those without.
  struct Knowledge {
    int64_t most = 0;  ///< No cap is lower than this.
    Finding finding = Finding::kNothing;
    std::string filter;  ///< That gave so many rows.
  };

  Result<Knowledge> Examine(const Scan& scan, std::optional<int64_t> count, const Context& context);
  Result<std::optional<std::string>> FindHeeded(RangeProof& ranges) const;
  Result<Parts> Bisect(const Scan& scan, int64_t cap, const Context& context);

  Names columns_;
  Verdicts& verdicts_;
  std::mutex mutex_;
  std::array<Knowledge, 2> known_;
  std::atomic<bool> found_ = false;
};

}  // namespace spile::odata
