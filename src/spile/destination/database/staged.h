#pragma once

#include <string>

#include "spile/destination/database/engine.h"

namespace spile::database {

/// `schema` with the names C0, C1 and so on, which no driver mistakes.
Schema Numbered(const arrow::Schema& schema);

/// Rows in a temporary table of a session.
class StagingTable {
 public:
  /// Loads batches of `schema`, and checks that all rows arrived. `key` is what they will be
  /// joined by, and `stored_schema` is one that exists in the database.
  static Result<StagingTable> Load(Session& session, const Dialect& dialect,
                                   const std::string& stored_schema, const Schema& schema,
                                   const Names& key, const BatchSource& source,
                                   const Context& context);

  /// For a FROM clause, in which it is called `l`.
  std::string From() const { return table_ + " AS l"; }

  /// One of its columns, in the type that a table holds.
  std::string Value(const std::string& column) const;

  /// The condition that its key is that of the row `s`. Nulls match each other.
  std::string SameKey() const;

 private:
  StagingTable(const Dialect& dialect, Schema schema, Names key);

  const Dialect* dialect_;
  Schema schema_;
  Names key_;
  Names key_with_nulls_;
  std::string table_;
};

}  // namespace spile::database
