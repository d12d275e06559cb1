#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spile/importer/work.h"

namespace spile::importer {

struct MappedColumn {
  std::string source;
  std::string sink;
  std::string type;  ///< Empty if the source's stays.
};

/// The columns that a copy's `translator` chooses, in the sink's order; none if it takes all. Those
/// that read one of the `added` columns are left out.
std::vector<MappedColumn> ReadMapping(const Value& translator, const Names& added, Work& work);

}  // namespace spile::importer
