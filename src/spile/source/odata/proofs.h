#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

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

/// Whether a condition gives one value to each of its columns.
bool IsEquality(const Condition& condition);

/// Whether it is an OR of equalities on the same columns.
bool IsList(const Condition& condition);

/// The equality that a `>=` or `<=` includes.
std::optional<Condition> AtBound(Condition test);

bool AllMatch(const Condition& condition, const arrow::RecordBatch& rows);

/// A condition without its constants, such as `Plant = ? AND Day >= ?`. A service's code treats all
/// conditions of one shape alike.
std::string ShapeOf(const Condition& condition);

/// A condition whose constants are chosen so that known rows expose mistakes in running it.
struct TestCase {
  Condition condition;

  /// A flag for each way in which a service might lose rows of this shape, such as by taking `>=`
  /// for `=`. It is set if this test case, or one before it, would show that.
  std::vector<bool> exposes;
};

/// The test case in the shape of `condition` that adds most to `exposed`, which is empty at first.
/// Nothing if the rows of `sample` allow none that adds anything.
std::optional<TestCase> NextTestCase(const Condition& condition, const arrow::RecordBatch& sample,
                                     const std::vector<bool>& exposed);

/// Proves how a service runs conditions, by test cases on samples of one scan.
class ShapeProof {
 public:
  /// `scan` reads every column that is to be tested. Its filter goes with every request.
  explicit ShapeProof(Scan scan) : scan_(std::move(scan)) {}

  const Scan& scan() const { return scan_; }

  /// The first rows that the service gives for `condition`; null if it refuses.
  Result<const Sample*> SampleOf(const Condition& condition = {}, int64_t size = Sample::kFewRows);

  /// The verdict on the shape of `condition`. A `thorough` proof needs a test case for every
  /// mistake. Otherwise those that one sample allows will do, as for an AND of proven terms.
  Result<Verdict> Prove(const Condition& condition, bool thorough = true);

  /// Withdraws the verdict "is always set" from each column in which `rows` have a null.
  static void NoteNulls(const arrow::RecordBatch& rows, Verdicts& verdicts);

 private:
  Result<Verdict> RunTestCases(const Condition& condition, bool thorough);
  Result<Verdict> Run(const Condition& test_case, const Sample& sample) const;
  Result<Condition> WithoutNeedlessNullTests(Condition condition);
  Result<Verdict> ProveAlwaysSet(const std::string& column) const;

  Scan scan_;
  std::map<std::pair<std::string, int64_t>, std::optional<Sample>> samples_;
};

/// Proves how a service runs ranges of keys. Its order of keys may differ from ours, so these
/// proofs never compare keys themselves.
class RangeProof {
 public:
  /// `scan` reads the key. Ranges are tried along with its filter.
  explicit RangeProof(Scan scan, std::optional<Sample> sample = std::nullopt)
      : scan_(std::move(scan)), sample_(std::move(sample)) {}

  /// Whether asking for the keys after one gives the rows that follow it.
  Result<Verdict> After();

  /// Whether adjacent ranges of `columns` hold every row once.
  Result<Verdict> Between(const Names& columns);

  /// Whether a lower bound on `column` changes which rows come, rightly or wrongly.
  Result<bool> Filters(const std::string& column);

  /// Makes the following proofs run again, even if they have a stored verdict.
  void IgnoreStored() { ignores_stored_ = true; }

  /// Takes a sample of `size` rows, unless there is one and `size` is the default. Null if the
  /// service sends no rows.
  Result<const Sample*> GetSample(int64_t size = Sample::kFewRows);

 private:
  using Proof = std::function<Result<Verdict>(const Sample&)>;

  Result<Verdict> GetOrProve(std::string_view shape, const Names& columns, const Proof& prove);
  Result<std::vector<bool>> Find(const Sample& sample, const Names& columns, const KeyRange& range);

  Scan scan_;
  std::optional<Sample> sample_;
  bool ignores_stored_ = false;
};

}  // namespace spile::odata
