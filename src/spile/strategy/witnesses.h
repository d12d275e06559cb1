#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/strategy/watermark_column.h"
#include "spile/table/projection.h"

namespace spile {

inline constexpr size_t kMaxWitnesses = 5;

/// A sign that a source has gone back to an earlier state, as after a restore or a system copy.
struct Setback {
  std::string sign;

  /// Otherwise only the very newest rows are gone, as after a plain delete.
  bool certain = false;

  /// If not certain: the value of a row that is still there, and so older than the setback.
  std::string survivor;
};

/// Remembers a few of the newest rows of one watermark. No name that a system gives itself proves
/// that its data has carried on, but these rows do.
struct Witnesses {
  const Projection& projection;
  const WatermarkColumn& watermark;
  const Timing& timing;

  /// The watermark's columns.
  Names Columns() const;

  /// Lets the newest of `rows`, which hold the key and those columns, join `kept`. They go by the
  /// table's names if `renamed`.
  void Offer(const arrow::RecordBatch& rows, std::vector<Witness>& kept,
             bool renamed = false) const;

  /// Checks that the `old` witnesses are still there, and no older. `kept` holds the rows that this
  /// run has seen, which may spare the lookup, and gains those that pass.
  Result<std::optional<Setback>> Check(const std::vector<Witness>& old, std::vector<Witness>& kept,
                                       const Context& context) const;
};

}  // namespace spile
