#pragma once

#include <map>
#include <string>

#include "spile/core/column.h"

namespace spile {

/// The source's name for each column of a table that calls it otherwise.
using ColumnSources = std::map<std::string, std::string>;

std::string SourceOf(const ColumnSources& sources, const std::string& column);

/// A table's stored columns, under the names that a load gives to the same columns of the source.
struct Renaming {
  Schema schema;    ///< Null for a table that does not exist.
  Names old_names;  ///< In the order of `schema`.
  ColumnSources sources;

  bool Changes() const;

  /// Leaves out those that the table lacks.
  Names NewNames(const Names& stored) const;
};

/// A column that the load lacks keeps its name, or gains `_old` if the load has another use for it.
Renaming FollowNames(const Schema& stored, const ColumnSources& stored_sources,
                     const arrow::Schema& loaded, const ColumnSources& loaded_sources);

}  // namespace spile
