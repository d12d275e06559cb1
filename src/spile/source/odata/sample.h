#pragma once

#include <unordered_set>

#include <arrow/record_batch.h>

#include "spile/source/odata/scan.h"
#include "spile/source/odata/verdicts.h"

namespace spile::odata {

using RowSet = std::unordered_set<uint64_t>;

/// The first rows of a scan. They are the witnesses of every proof: under a narrower filter, a
/// service must begin with those of them that match it, however many rows the table has.
class Sample {
 public:
  static constexpr int64_t kFewRows = 10;
  static constexpr int64_t kManyRows = 1000;

  /// Nothing if the service refuses, or a row does not fit its columns.
  static Result<std::optional<Sample>> Take(Scan scan, int64_t size, const Context& context);

  const Scan& scan() const { return scan_; }
  const arrow::RecordBatch& rows() const { return *rows_; }
  int64_t size() const { return rows_->num_rows(); }

  /// The first rows under `filter` instead; null if the service fails at that.
  Result<Batch> Ask(const std::string& filter, const Context& context) const;

  /// For each row of the sample, whether `answer` has it.
  std::vector<bool> FoundIn(const arrow::RecordBatch& answer) const;

  /// The verdict on an answer that failed or lacked a row: wrong, unless the rows have changed.
  Result<Verdict> Blame(const Context& context) const;

 private:
  Sample(Scan scan, int64_t top) : scan_(std::move(scan)), top_(top) {}

  Result<Batch> First(const std::string& filter, bool shrinkable, const Context& context) const;

  Scan scan_;
  int64_t top_;
  Batch rows_;
};

/// A hash of each row's key, or of the whole row where `scan` has no key.
Fingerprints IdentitiesOf(const arrow::RecordBatch& rows, const Scan& scan);

/// What a read of a scan gave.
struct Census {
  RowSet keys;  ///< Or whole rows, where there is no key.
  Batch last_page;
};

/// Reads a scan until it ends, or more than `most` rows have come.
Result<Census> TakeCensus(Scan scan, int64_t most, const Context& context);

/// Whether `scan` hides one of the rows that adding `test` to its filter brought. `all` is what it
/// gave before that.
Result<bool> AreHidden(RowSet brought, const Scan& scan, const Census& all, const std::string& test,
                       const Context& context);

/// The service's count of a scan's rows; without one, they are read.
Result<int64_t> Measure(const Scan& scan, const Context& context);

}  // namespace spile::odata
