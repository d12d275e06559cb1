#pragma once

#include <memory>
#include <string>
#include <vector>

#include "spile/table/erased_keys.h"
#include "spile/table/table_settings.h"

namespace spile {

/// A stored table that may hold rows of a job's table: the table itself, its `_deleted` table or a
/// child, at its latest version or at a tag.
struct Holder {
  enum class Kind { kTable, kDeleted, kChild };

  Kind kind;
  TableName name;
  std::string tag;  ///< Empty for the latest version.
  std::unique_ptr<Table> table;
  // Those of the job's table, at that tag.
  StoredSettings settings;
  StoredMasks masks;

  /// Such as "sales.orders at the tag close-2025-12".
  std::string Describe() const;

  /// The columns that hold the values of the source's column `source`. A `_deleted` table has
  /// several if their type has changed.
  std::vector<Column> ColumnsFrom(const std::string& source) const;

  /// Its names for the columns of `key`. That of a column which it lacks, or holds in another
  /// form, is empty.
  Names NamesFor(const ErasedKey& key) const;

  /// A test of the source's column as one of what is stored under its mask. A hash needs no key.
  Result<Condition> Masked(Condition test, const MaskSettings& declared) const;
};

/// The holders that exist. The job's own table comes last, and must exist. Fails if one of them
/// could not be read or written.
Result<std::vector<Holder>> OpenHolders(const TableJob& job, const Context& context);

}  // namespace spile
