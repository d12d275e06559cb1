#pragma once

#include <memory>
#include <string>

#include "spile/model/session.h"
#include "spile/sql/temporary_table.h"

namespace spile::model {

/// With fewer rows, reading them all takes less time than finding some of them.
inline constexpr int64_t kFewRows = 10'000;

/// The old and new values of a source's rows that differ, in some fields, from an earlier version.
class ChangedRows {
 public:
  /// Null if they cannot be told, or are more than `limit`.
  static Result<std::unique_ptr<ChangedRows>> Find(Session& session, const std::string& source,
                                                   const Names& fields, const InputVersion& earlier,
                                                   int64_t limit, const Context& context);

  explicit ChangedRows(sql::Database& database) : table_(database) {}

  /// A table of those fields, and of nothing else that matters.
  const std::string& rows() const { return table_.name(); }
  int64_t count() const { return count_; }

  /// Whether `rows` are just what has been added to the earlier version, each as often as it was.
  bool are_additions() const { return are_additions_; }

 private:
  sql::TemporaryTable table_;
  int64_t count_ = 0;
  bool are_additions_ = true;
};

}  // namespace spile::model
