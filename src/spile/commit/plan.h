#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "spile/commit/load.h"
#include "spile/commit/rows.h"

namespace spile {

/// How a load is to be committed. Its parts are either the load's own or newly staged ones.
struct Plan {
  Commit::Kind kind = Commit::Kind::kAppend;
  std::vector<Part> parts;
  Applied counts;
};

/// Is given a relation of the stored rows that a load is about to remove.
using VanishedSink = std::function<Status(const std::string&)>;

/// For a replace or a plain append, which take the parts as they are unless those hold deletes.
Result<Plan> PlanCopy(const Load& load, const Rows& rows);

Result<Plan> PlanMerge(const Load& load, const Rows& rows, const VanishedSink& vanished);

/// For a table that keeps its vanished rows, and whose columns or key get other names.
Result<Plan> PlanRekeyedMerge(const Load& load, const Rows& rows);

Result<Plan> PlanVersions(const Load& load, const Rows& rows);

/// The key of the stored rows, by the load's names.
Names StoredKey(const Load& load, const Renaming& renaming);

/// The columns by which a stored row is known again in a load: the stored key or else the load's,
/// whichever both sides have. None if neither will do.
Names SharedKey(const Load& load, const Renaming& renaming);

/// The same, for a table whose old rows are to stay. Fails if it has a key that they cannot take.
Result<Names> SharedKeyOfHistory(const Load& load, const Rows& rows);

/// The guard against losing many of a table's `stored` rows at once.
Status CheckLoss(const Load& load, int64_t lost, int64_t stored);

/// Commits a plan that was made from the parts `given`, and returns the table's version.
Result<int64_t> CarryOut(const Plan& plan, const Rows& rows, const Names& key,
                         const std::optional<std::string>& position,
                         const std::vector<Part>& given);

/// Removes the parts that were staged for a plan, beyond those `given`.
void Abandon(const Plan& plan, const Rows& rows, const std::vector<Part>& given);

}  // namespace spile
