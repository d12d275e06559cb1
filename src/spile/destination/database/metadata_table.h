#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spile/destination/database/engine.h"
#include "spile/destination/database/record.h"

namespace spile::database {

/// In each schema, the table that holds a row for each of spile's.
inline constexpr char kLedgerTable[] = "_spile_tables";

/// One table's row in its schema's ledger. Every commit changes it, so writers meet there.
class MetadataTable {
 public:
  struct Entry {
    bool exists = false;
    int64_t version = -1;
    std::string token;  ///< Tells which writer made that version.
    Record record;
  };

  MetadataTable(const Dialect& dialect, Address table);

  /// Whether the schema has a ledger, which all but `Enrol` need.
  Result<bool> Exists(Session& session, const Context& context) const;

  Result<Entry> Read(Session& session, const Context& context) const;

  /// Creates the schema, the ledger and a blank row, where they are missing, and commits.
  Status Enrol(Session& session, const Context& context) const;

  /// Takes the row for the open transaction, and steps it from `version` to the next. Fails with
  /// `kConflict` if it has moved on.
  Status Claim(Session& session, int64_t version, const std::string& token,
               const Context& context) const;

  Status Save(Session& session, const Record& record, const Context& context) const;

  /// Waits for the end of any transaction that has claimed the row.
  Status Await(Session& session, const Context& context) const;

  /// A condition that holds while the table is at `version`.
  std::string IsAt(int64_t version) const;

  /// The records in a schema that has a ledger.
  static Result<std::vector<Record>> All(Session& session, const Dialect& dialect,
                                         const std::string& schema, const Context& context);

 private:
  const Dialect& dialect_;
  Address address_;  ///< The ledger's own.
  std::string ledger_;
  std::string name_;  ///< The row's, as a literal.
};

Result<bool> SchemaExists(Session& session, const Dialect& dialect, const std::string& schema,
                          const Context& context);

}  // namespace spile::database
