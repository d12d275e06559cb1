#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spile/erasure/holder.h"

namespace spile {

/// The rows of one holder that an erasure removes: those that match its condition, and those that
/// have an erased key.
class Matches {
 public:
  /// `where` is not bound, and has the source's names. `latest` are the masks of the table's latest
  /// version. `holder` must outlive this object.
  Matches(const Holder& holder, const Condition& where, const StoredMasks& latest,
          const MaskSettings& masks);

  const Holder& holder() const { return *holder_; }

  struct RowKey {
    Key cells;
    bool matches = false;  ///< Its row matches the condition.
    bool partial = false;  ///< Its nulls may only mean that the row is older than their columns.
    bool shared = false;   ///< It is partial, and nothing has kept other rows from having it too.
  };

  /// Visits the values of `key` in every row.
  Status VisitKeys(const ErasedKey& key, const std::function<void(const RowKey&)>& visit,
                   sql::Database& database, const Context& context) const;

  /// Counts the rows, once `erased` has the keys from every holder. It must outlive this object.
  /// A row that stays, and has one of the hashes in `doubtful`, makes a gap.
  Status Find(const ErasedKeys& erased, const std::set<std::string>& doubtful,
              sql::Database& database, const Context& context);

  /// Why some rows may not be found, such as "it has no column X to test".
  const Names& gaps() const { return gaps_; }

  /// Whether it has neither a key nor a column of the condition in a form that can be tested.
  bool blind() const { return ColumnsOf(where_).empty() && (columns_.empty() || in_doubt_); }

  int64_t rows() const { return rows_; }

  /// Those of them that are not a history's old versions.
  int64_t current_rows() const { return current_rows_; }

  /// Commits the holder without the rows, and with `position`. Without `merges`, it is replaced.
  Status Remove(bool merges, const std::optional<std::string>& position, sql::Database& database,
                const Context& context) const;

 private:
  /// A test that the holder does not allow matches no row.
  Condition BindToHolder(const Condition& condition, const MaskSettings& masks);
  bool IsHistory() const;

  /// Whether each row has a key whose hash is one of `hashes`.
  std::vector<bool> HaveKeys(const arrow::RecordBatch& rows, const auto& hashes) const;
  std::vector<bool> Test(const arrow::RecordBatch& rows) const;
  Result<std::vector<Part>> StageDeletes() const;
  Result<std::vector<Part>> StageOthers(sql::Database& database, const Context& context) const;

  const Holder* holder_;
  Names gaps_;
  Condition where_;  ///< Bound to the holder.
  const ErasedKeys* erased_ = nullptr;
  std::vector<Names> keys_;    ///< The holder's names for each erased key.
  Names columns_;              ///< All that decide whether a row goes.
  std::vector<Batch> values_;  ///< The distinct values that the rows have in those.
  bool in_doubt_ = false;
  int64_t rows_ = 0;
  int64_t current_rows_ = 0;
};

}  // namespace spile
