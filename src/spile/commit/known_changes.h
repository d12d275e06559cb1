#pragma once

#include <string>
#include <vector>

#include "spile/commit/write_mode.h"

namespace spile {

/// A merge whose caller already has the stored rows that it bears on, and so need not seek them.
class KnownChanges final : public WriteMode {
 public:
  /// Stages what makes `after` of `before`. Both have the table's columns, and each key once. No
  /// other stored row may have a key of `after`. The parts are for a load of this mode.
  Result<std::vector<Part>> Stage(const std::string& before, const std::string& after,
                                  const Names& key, const Rows& rows);

  Result<WritePlan> Plan(const Load& load, const Rows& rows) const override;
  bool Merges() const override { return true; }

 private:
  Applied counts_;
};

}  // namespace spile
