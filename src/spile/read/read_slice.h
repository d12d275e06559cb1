#pragma once

#include <optional>
#include <string>

#include "spile/sql/row_sums.h"
#include "spile/stage/stage.h"
#include "spile/table/projection.h"

namespace spile {

struct SliceTask {
  std::string name;  ///< Of its manifest.
  Query query;
  Slice slice;
  bool counted = false;
  std::optional<int64_t> max_rows;  ///< The slice is done once it has staged so many.
  int64_t digest_rows = 0;          ///< As in `ReadOptions`.
  std::optional<RowDigest> known_digest;
  bool checksums = false;        ///< Asks for `SliceProgress::checksum`.
  sql::RowSums* sums = nullptr;  ///< Takes the rows that are staged.
};

/// Reads a slice into the stage, from wherever `manifest` stands, until it is done. Rows that are
/// staged already are not staged again. Whatever was read before a failure is kept.
Status ReadSlice(const Projection& projection, const SliceTask& task, const Stage& stage,
                 Manifest& manifest, const Context& context);

}  // namespace spile
