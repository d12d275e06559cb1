#pragma once

#include <map>

#include "spile/source/odata/sample.h"

namespace spile::odata {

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

}  // namespace spile::odata
