#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spile/core/condition.h"
#include "spile/source/abap/read_table/rows.h"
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

// The classic function cuts every value to its dictionary length, which leaves no room for a sign,
// a point or half of a RAW. Its conditions see whole values, though, and so can tell what was cut.

/// One column of a page, as the classic function gave it.
struct DamagedColumn {
  const Field& field;
  std::span<std::string_view> cells;
  const Rows& owner;  ///< Keeps the recovered values.

  /// Reads the column again where `also` holds, giving each row's index and cell.
  using Found = std::vector<std::pair<size_t, std::string>>;
  std::function<Result<Found>(const Condition& also)> probe;
};

/// Whether a cell from the classic function may have lost something.
bool MayBeCut(const Field& field, StorageType storage, std::string_view cell);

/// Restores the cells of `suspects`. If that fails or takes too many calls, returns some of the
/// rows that remain cut.
Result<std::vector<size_t>> Recover(const DamagedColumn& column,
                                    const std::vector<size_t>& suspects);

}  // namespace spile::abap
