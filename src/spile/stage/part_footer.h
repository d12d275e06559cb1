#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spile/core/decimal.h"
#include "spile/stage/part.h"

namespace spile {

/// Without this in its footer, Spark refuses to read a file's dates before 1582 and timestamps
/// before 1900.
inline constexpr char kSparkVersionKey[] = "org.apache.spark.version";
inline constexpr char kSparkVersion[] = "3.5.0";

/// A `CellNumber`, `CellBytes` or `CellFloat`. Bounds of one column order as its values do.
using Bound = std::variant<Int128, std::string, double>;

/// What is known of a column's values in one file.
struct ColumnRange {
  std::optional<Bound> min;
  std::optional<Bound> max;
  std::optional<int64_t> nulls;
};

struct PartFooter {
  Schema schema;
  int64_t rows = 0;

  /// One for each column. Floats have no bounds, since Parquet's leave out NaN.
  std::vector<ColumnRange> ranges;
};

Result<PartFooter> ReadFooter(Storage& storage, const std::string& path);

/// Reads `part` to find the bounds that its footer lacks: those of long text, and of floats without
/// a NaN.
Status MeasureBounds(Storage& storage, const Part& part, PartFooter& footer);

}  // namespace spile
