#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spile/sql/database.h"
#include "spile/table/projection.h"

namespace spile {

/// Change rows that correct a table. Their parts are removed with this object, unless released.
class Corrections {
 public:
  Corrections(const Projection& projection, std::shared_ptr<Storage> staging)
      : projection_(projection), staging_(std::move(staging)) {}
  Corrections(const Corrections&) = delete;
  Corrections& operator=(const Corrections&) = delete;
  ~Corrections() { DiscardParts(*staging_, parts_); }

  /// Looks each key up at the source, and stages its row or, if it has none that belongs, a delete.
  /// Returns how many it found.
  Result<int64_t> Refetch(const std::vector<Key>& keys, const Context& context);

  /// Stages a delete for each key that `select` returns under the table's names.
  Status Delete(sql::Database& database, const std::string& select, const Context& context);

  /// Stages each row that `select` returns in the table's columns.
  Status Upsert(sql::Database& database, const std::string& select, const Context& context);

  const std::vector<Part>& parts() const { return parts_; }
  int64_t fetched() const { return fetched_; }

  int64_t compared = 0;  ///< Rows that were compared with the source by value.
  int64_t missed = 0;    ///< Those of them that had changed without the strategy seeing it.

  /// Gives up the parts if the table owns them after `commit`, or may.
  void ReleaseAfter(const Result<Applied>& commit) {
    if (commit || commit.error().kind == ErrorKind::kOutcomeUnknown) parts_.clear();
  }

 private:
  /// Stages what `produce` yields, in the schema of its first batch.
  Status Stage(const std::function<Status(const BatchSink&)>& produce);
  Result<Batch> Deletes(std::vector<Key> keys) const;

  const Projection& projection_;
  std::shared_ptr<Storage> staging_;
  std::vector<Part> parts_;
  int64_t fetched_ = 0;
};

}  // namespace spile
