#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "spile/erasure/matches.h"

namespace spile {

/// The removal of some rows from a table and from all else that holds them. The caller has locked
/// the table, and afterwards purges each holder.
///
/// Every erasure also removes the rows of all earlier ones, so it finishes one that was killed.
class Erasure {
 public:
  /// Finds the rows that match `where`, and all other rows with their keys. `where` is not bound,
  /// and has the table's names; without it, only earlier erasures count. Writes nothing, and does
  /// not use the job's source. With `keeps_out`, no later run copies these rows again.
  static Result<std::unique_ptr<Erasure>> Plan(const TableJob& job,
                                               const std::optional<Condition>& where,
                                               bool keeps_out, const Context& context);

  explicit Erasure(const TableJob& job) : job_(job) {}

  /// One for each holder. The table's latest version is the last.
  const std::vector<Matches>& matches() const { return matches_; }

  /// The columns by which runs will recognise the rows, and whether they are the table's key.
  const Names& columns() const { return columns_; }
  bool keyed() const { return keyed_; }

  /// How many values of those columns match, and the first few.
  int64_t keys() const { return keys_; }
  const std::vector<Key>& examples() const { return examples_; }

  /// Whether it removes rows that no earlier erasure has named.
  bool IsNew() const;

  /// When the latest erasure that was new began to remove rows.
  Micros latest() const { return erased_.latest; }

  /// Records the keys, and then commits each holder without their rows.
  Status Remove(const Context& context);

 private:
  Status Open(bool has_condition, const Context& context);
  Status Search(const Condition& where, const Context& context);
  Status VisitKeys(const ErasedKey& key, const Context& context,
                   const std::function<void(const Matches::RowKey&)>& visit) const;
  Status CollectKeys(const Context& context);
  Result<std::optional<std::string>> PositionAfter(const Matches& matches) const;

  const TableJob& job_;
  bool keeps_out_ = false;
  std::unique_ptr<sql::Database> database_;
  std::vector<Holder> holders_;
  std::vector<Matches> matches_;
  Position position_;
  ErasedKeys erased_;
  Names added_;                     ///< The hashes that the record lacks.
  std::set<std::string> doubtful_;  ///< The hashes of `KeyLinks::doubtful`.
  Names columns_;
  bool keyed_ = false;
  int64_t keys_ = 0;
  std::vector<Key> examples_;
};

}  // namespace spile
