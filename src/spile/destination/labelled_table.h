#pragma once

#include <map>
#include <string>

#include "spile/destination/destination.h"

namespace spile {

/// The comments of a table's columns, by their names in lower case. The table's has no name.
using Labels = std::map<std::string, std::string>;

/// Besides `Table`, for one whose comments can be read back.
class LabelledTable {
 public:
  virtual ~LabelledTable() = default;

  virtual Labels labels() const = 0;
};

inline Labels LabelsOf(const Table& table) {
  const auto* labelled = dynamic_cast<const LabelledTable*>(&table);
  return labelled != nullptr ? labelled->labels() : Labels();
}

}  // namespace spile
