#pragma once

#include <optional>
#include <vector>

#include "spile/source/abap/read_table/table_function.h"
#include "spile/source/abap/table/reader.h"

namespace spile::abap {

/// Reads a scan's columns in as many calls as the function's width demands, joins them by key, and
/// recovers what the function cut. Thread-safe.
class ColumnGroups {
 public:
  /// Fails if a column cannot be read at all. Both arguments must outlive the result.
  static Result<ColumnGroups> Make(TableFunction& function, const Scan& scan,
                                   const Context& context);

  /// At most `limit` keys of the rows that match `where`, in no order.
  Result<std::vector<StoredKey>> Keys(const Condition& where, int64_t limit,
                                      const Context& context) const;

  /// The rows that match `where`; nothing if there are more than `limit`, or they keep changing.
  Result<std::optional<Batch>> Read(const Condition& where, int64_t limit,
                                    const Context& context) const;

 private:
  class Join;

  /// Its fields begin with the scan's key.
  struct Group {
    FieldList fields;
    bool delimited = false;
  };

  ColumnGroups(TableFunction& function, const Scan& scan) : function_(&function), scan_(&scan) {}

  Result<Rows> Select(const Group& group, const Condition& where, int64_t limit,
                      const Context& context) const;

  TableFunction* function_;
  const Scan* scan_;
  Group key_;
  std::vector<Group> groups_;
};

}  // namespace spile::abap
