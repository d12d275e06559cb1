#pragma once

#include <map>

#include "spile/source/odata/sample.h"

namespace spile::odata {

/// Proves how a service runs conditions, by trials on samples of one scan.
class ShapeProof {
 public:
  /// `scan` reads every column that is to be tested, and its filter goes with every request.
  /// `resource` says what may be sent.
  ShapeProof(Scan scan, const Resource& resource, bool c4c, Verdicts& verdicts,
             const Context& context)
      : scan_(std::move(scan)),
        resource_(resource),
        c4c_(c4c),
        verdicts_(verdicts),
        context_(context) {}

  /// The scan's filter and `condition`.
  std::string FilterFor(const Condition& condition) const;

  /// The first rows that the service gives for `condition`; null if it refuses.
  Result<const Sample*> SampleOf(const Condition& condition, int64_t size);

  /// The verdict on the shape of `condition`, which takes trials for every mistake.
  Result<Verdict> Prove(const Condition& condition);

  /// The same for an AND whose operands are proven, which takes only the trials that a sample has.
  Result<Verdict> ProveTogether(const std::vector<Condition>& operands);

  /// Withdraws what `rows` disprove of the verdicts.
  static void Witness(const arrow::RecordBatch& rows, Verdicts& verdicts);

 private:
  Result<Verdict> Settle(const Condition& condition, bool thorough);
  Result<Verdict> HoldTrials(const Condition& condition, bool thorough);
  Result<Verdict> Hold(const Condition& trial, const Sample& sample) const;
  Result<Condition> WithoutIdleTests(Condition condition);
  Result<Verdict> ProveAlwaysSet(const std::string& column) const;

  Scan scan_;
  const Resource& resource_;
  bool c4c_;
  Verdicts& verdicts_;
  const Context& context_;
  std::map<std::pair<std::string, int64_t>, std::optional<Sample>> samples_;
};

}  // namespace spile::odata
