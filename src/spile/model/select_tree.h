#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "spile/sql/database.h"

namespace spile::model {

using Tree = nlohmann::json;

/// What DuckDB's parser makes of a SELECT of one expression. Fails with `kUsage` for other SQL.
Result<Tree> SelectTree(const std::string& select, sql::Database& database);

}  // namespace spile::model
