#pragma once

#include <string>

#include "spile/table/projection.h"

namespace spile {

/// How a table's rows name their parent's.
struct ParentJoin {
  std::string name;  ///< Of the parent's table.
  TableSettings settings;
  Projection parent;  ///< With all of its rows, and join columns of the same types as the child's.
  Names columns;      ///< As the child's source spells them,
  Names parent_columns;  ///< and as the parent's does.

  /// Fails if a column is missing, or the source cannot filter by it. Reads no rows.
  static Result<ParentJoin> Open(const Watermark& watermark, const Projection& child,
                                 Source& source, const Context& context);

  /// Such as "VBAK by VBELN=VBELN". Bookmarks of a parent only hold while this stays the same.
  std::string Describe() const;

  /// Fails if a sample of the child's rows mostly has no parent, and one of the parents no rows.
  Status CheckAgainstRows(const Projection& child, const Context& context) const;
};

}  // namespace spile
