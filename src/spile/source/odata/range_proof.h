#pragma once

#include "spile/source/odata/sample.h"

namespace spile::odata {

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
