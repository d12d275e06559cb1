#pragma once

#include <memory>
#include <optional>
#include <string>

#include "spile/copy/position.h"
#include "spile/copy/projection.h"
#include "spile/copy/run_options.h"
#include "spile/copy/watermarks.h"

namespace spile {

/// What a run of one table is going to do.
struct Intent {
  std::unique_ptr<Table> table;
  Projection projection;
  std::optional<Watermarks> watermarks;

  /// The stored position under the present origin, settings and columns. A whole read has no marks.
  Position position;

  bool whole = true;
  std::string why;  ///< Why a table that could be kept current is read whole.
  Load::Method method = Load::Method::kReplace;
  StoredRows stored;
  std::optional<Changes> changes;
  Names schema_changes;

  /// "full", "incremental" or "changes".
  std::string How() const {
    return whole ? "full" : changes && !projection.metered() ? "changes" : "incremental";
  }
};

/// Opens both ends of a table and compares them with its stored position and schema. Reads no rows
/// and writes nothing. Fails if a run would lose changes or values. `open` is as for `Project`.
Result<Intent> Decide(const TableJob& job, RunOptions options, const Context& context,
                      const std::shared_ptr<SourceObject>& open = nullptr);

}  // namespace spile
