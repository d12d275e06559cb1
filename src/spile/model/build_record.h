#pragma once

#include <map>
#include <optional>
#include <string>

#include "spile/model/definition.h"
#include "spile/model/input.h"

namespace spile::model {

/// What a model's table was built from. It commits with the rows, as the table's position.
struct BuildRecord {
  std::string definition;  ///< From `DefinitionFingerprint`.
  std::map<std::string, InputVersion> inputs;
  Micros built_at = 0;
  bool varies = false;  ///< It depends on the clock, so it is never up to date.

  std::string ToJson() const;

  /// Nothing if `position` is not a build record. Fails if it has a later format.
  static Result<std::optional<BuildRecord>> FromJson(const std::optional<std::string>& position);
};

/// Covers all that decides a table's rows and checks, but no description or place.
std::string DefinitionFingerprint(const TableSpec& table);

}  // namespace spile::model
