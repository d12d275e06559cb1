#pragma once

#include <map>
#include <optional>
#include <string>

#include "spile/commit/load.h"
#include "spile/model/definition.h"
#include "spile/model/input.h"
#include "spile/model/session.h"

namespace spile::model {

/// What the versions of a model's table have read of one input, under any definition.
struct Lineage {
  Names columns;
  InputMasks masks;  ///< All that the input had at the last build.
};

/// What a model's table was built from. It commits with the rows, as the table's position.
struct BuildRecord {
  std::string definition;  ///< A fingerprint.
  std::map<std::string, InputVersion> inputs;
  Micros built_at = 0;
  bool varies = false;   ///< It depends on the clock, so it is never up to date.
  bool orphans = false;  ///< An erasure built it in spite of a relationship.

  std::map<std::string, Lineage> lineage;  ///< Also of former inputs.

  std::string masks;       ///< Is drawn anew whenever the masks of an input have changed.
  bool purge_due = false;  ///< Older versions may hold values from before that.

  std::string ToJson() const;

  /// Nothing if `position` is not a build record. Fails if it has a later format.
  static Result<std::optional<BuildRecord>> FromJson(const std::optional<std::string>& position);
};

struct BuildOptions {
  bool force = false;      ///< Builds even a table that is up to date.
  bool take_over = false;  ///< Replaces even a table that no model wrote.
  bool allow_mass_delete = false;
  bool allow_orphans = false;  ///< Leaves a broken relationship for the next build to report.

  /// A history that was last built before then loses every version of the keys whose rows change.
  Micros erased_at = 0;
};

struct Built {
  bool unchanged = false;
  Applied applied;
};

/// The reason for building a table that is otherwise up to date.
inline constexpr char kVaries[] = "it depends on the clock or on chance";

/// Why `stored` has to be built from `table`; empty if it is up to date. Reads no rows.
Result<std::string> WhyBuild(Session& session, const TableSpec& table, const Table& stored,
                             const Context& context);

/// Whether `stored` was built from this definition, and from these versions of its inputs.
Result<bool> IsReproducible(Session& session, const TableSpec& table, const Table& stored,
                            const Context& context);

/// Fails as `Build` would for faults that show without reading rows.
Status CheckBuildable(Session& session, const TableSpec& table, const Context& context);

/// Replaces the table's rows in one commit, unless it is up to date. The caller holds its lock, and
/// has built the tables that it needs. If any check finds an error, this fails with `kData`, naming
/// each, and commits nothing.
Result<Built> Build(Session& session, const TableSpec& table, Destination& destination,
                    const BuildOptions& options, const Context& context);

}  // namespace spile::model
