#pragma once

#include "spile/source/odata/sample.h"

namespace spile::odata {

/// Proves how a service runs ranges of keys. Its order of keys may differ from ours, so these
/// proofs compare none.
class RangeProof {
 public:
  /// `scan` reads the key. Ranges are tried along with its filter.
  RangeProof(Scan scan, Verdicts& verdicts, const Context& context)
      : scan_(std::move(scan)), verdicts_(verdicts), context_(context) {}

  /// With witnesses that are at hand.
  RangeProof(const Sample& sample, Verdicts& verdicts, const Context& context)
      : scan_(sample.scan()), verdicts_(verdicts), context_(context), sample_(sample) {}

  /// Whether asking for the keys after one gives the rows that follow it.
  Result<Verdict> After();

  /// Whether ranges of `columns` that adjoin hold every row once.
  Result<Verdict> Between(const Names& columns);

  /// Whether a lower bound on `column` changes which rows come, if only wrongly.
  Result<bool> Heeds(const std::string& column);

  /// Has the proofs that follow repeated, whatever is remembered.
  void Doubt() { doubts_ = true; }

  /// Null if there are no rows to be had.
  Result<const Sample*> Witnesses();

  Status TakeMoreWitnesses();

 private:
  using Proof = std::function<Result<Verdict>(const Sample&)>;

  Result<Verdict> Settle(std::string_view shape, const Names& columns, const Proof& prove);
  Result<std::vector<bool>> Find(const Sample& sample, const Names& columns, const KeyRange& range);
  Result<Verdict> Partition(const Sample& sample, const Names& columns);

  Scan scan_;
  Verdicts& verdicts_;
  const Context& context_;
  std::optional<Sample> sample_;
  bool doubts_ = false;
};

/// The first row of `rows` that differs from the very first in `columns`, if there is one.
std::optional<int64_t> FirstOther(const arrow::RecordBatch& rows, const Names& columns);

}  // namespace spile::odata
