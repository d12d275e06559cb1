#pragma once

#include <memory>
#include <string>

#include "spile/reconcile/reconciler.h"
#include "spile/sql/temporary_table.h"
#include "spile/sql/unlike_rows.h"

namespace spile {

/// The keys that a table is going to have, once its staged rows and corrections are merged.
class TableKeys {
 public:
  static Result<std::unique_ptr<TableKeys>> Make(const StagedTable& table,
                                                 const Corrections& corrections,
                                                 const Context& context);

  /// The same without `all`, for which a remote table has to send every key.
  static Result<std::unique_ptr<TableKeys>> MakeWritten(const StagedTable& table,
                                                        const Corrections& corrections,
                                                        const Context& context);

  TableKeys(const StagedTable& table, const Context& context);

  /// The key's columns, under the table's names.
  const Names& names() const { return names_; }

  /// A relation of the keys that the run writes or deletes.
  const std::string& written() const { return written_.name(); }

  /// A relation of all the keys.
  const std::string& all() const { return all_; }

  Result<int64_t> Count() const;

  /// `all` on the left and the keys of `theirs` on the right, less most of those that they share.
  Result<std::unique_ptr<sql::UnlikeRows>> Beside(const std::string& theirs) const;

  /// A relation of the keys in `left` that `right` lacks.
  std::string Without(const std::string& left, const std::string& right) const;

  /// At most `limit` keys of a relation, in order.
  Result<std::vector<Key>> First(const std::string& keys, int64_t limit) const;

 private:
  const StagedTable& table_;
  const Context& context_;
  Names names_;
  sql::TemporaryTable written_;
  std::string stored_;
  std::string all_;
};

}  // namespace spile
