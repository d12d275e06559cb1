#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "spile/source/abap/table/dictionary.h"
#include "spile/source/kit/batch_builder.h"

namespace spile::abap {

/// Which fields a page holds, and as what.
struct Layout {
  std::vector<const Field*> fields;
  std::vector<Column> columns;  ///< One for each field.
  Names key;                    ///< Among the columns.
  Schema schema;
};

/// Stored values, in WTF-8.
using Cells = std::span<const std::string_view>;

/// Converts a page's stored values into a batch, column by column.
class PageBuilder {
 public:
  PageBuilder(const Layout& layout, int64_t rows)
      : layout_(layout),
        rows_(rows),
        arrays_(layout.columns.size()),
        batch_(layout.schema, layout.key) {}

  /// Takes every cell of one column. `Finish` reports bad values, when the row's key is known.
  Status Set(size_t column, Cells cells);

  /// Call it once every column is set.
  Result<Batch> Finish() { return batch_.Finish(std::move(arrays_), rows_); }

 private:
  const Layout& layout_;
  int64_t rows_;
  arrow::ArrayVector arrays_;
  BatchBuilder batch_;
};

}  // namespace spile::abap
