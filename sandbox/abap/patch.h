#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "sandbox/abap/table.h"

namespace sandbox::abap {

/// Changes that are laid over a table whose rows are derived, and so cannot be written to.
class Patch {
 public:
  void Set(const Row& row, const std::string& field, std::string_view text);
  void Remove(const Row& row);
  /// Makes `table` show the changes so far.
  void Apply(Table& table) const;

 private:
  using RowId = std::pair<int, int>;

  std::map<std::string, std::map<RowId, std::string>> cells_;  // By field.
  std::set<RowId> removed_;
};

}  // namespace sandbox::abap
