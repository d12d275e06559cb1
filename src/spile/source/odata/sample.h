#pragma once

#include <unordered_set>

#include <arrow/record_batch.h>

#include "spile/source/odata/scan.h"

namespace spile::odata {

/// The first rows of a scan, on which every proof rests. Under a narrower filter, a correct service
/// must begin with those of them that match it, however many rows the table has.
class Sample {
 public:
  static constexpr int64_t kFewRows = 10;
  static constexpr int64_t kManyRows = 1000;

  /// Nothing if the service refuses, or a row does not fit its columns.
  static Result<std::optional<Sample>> Take(Scan scan, int64_t size);

  const Scan& scan() const { return scan_; }
  const arrow::RecordBatch& rows() const { return *rows_; }
  int64_t size() const { return rows_->num_rows(); }

  /// The first row that differs from row 0 in `columns`, if there is one.
  std::optional<int64_t> FirstDifferent(const Names& columns) const;

  /// Reads the first rows under `filter` instead. Null if the service fails at that.
  Result<Batch> Ask(const std::string& filter) const;

  /// For each row of the sample, whether `answer` has it.
  std::vector<bool> FoundIn(const arrow::RecordBatch& answer) const;

  /// Judges an answer that failed or lacked a row, by reading the sample again. The service is
  /// wrong unless the sample has changed meanwhile.
  Result<Verdict> ConfirmFault() const;

 private:
  Sample(Scan scan, int64_t top) : scan_(std::move(scan)), top_(top) {}

  Result<Batch> ReadFirst(const std::string& filter, bool shrinkable) const;

  Scan scan_;
  int64_t top_;
  Batch rows_;
};

/// Hashes of keys, or of whole rows where there is no key.
using RowSet = std::unordered_set<uint64_t>;

bool HasAll(const RowSet& rows, const RowSet& some);

/// Reads a scan without relying on ranges of keys, until it ends or more than `max_rows` have come.
/// `sink`, if given, gets each row once.
Result<RowSet> ReadRowSet(Scan scan, int64_t max_rows = INT64_MAX, const PageSink& sink = nullptr);

/// Whether `scan`, which gave `all`, hides one of the rows `found` by adding `term` to its filter.
Result<bool> HidesAny(const Scan& scan, const RowSet& all, const std::string& term, RowSet found);

/// The service's count of a scan's rows. Without one, the rows are read and counted.
Result<int64_t> CountRows(const Scan& scan);

}  // namespace spile::odata
