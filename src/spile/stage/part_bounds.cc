#include <cmath>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/cell.h"
#include "spile/stage/part_footer.h"

namespace spile {
namespace {

template <typename Stored, typename Value>
void Include(const Value& value, ColumnRange& range) {
  if (!range.min || value < std::get<Stored>(*range.min)) range.min = Stored(value);
  if (!range.max || value > std::get<Stored>(*range.max)) range.max = Stored(value);
}

/// Widens `range` to cover text or floats. Returns false on meeting NaN, which no range covers.
bool Cover(const arrow::Array& column, ColumnRange& range) {
  for (int64_t row = 0; row < column.length(); ++row) {
    if (column.IsNull(row)) continue;
    if (column.type_id() == arrow::Type::STRING) {
      Include<std::string>(CellBytes(column, row), range);
    } else if (const double value = CellFloat(column, row); !std::isnan(value)) {
      Include<double>(value, range);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

Status MeasureBounds(Storage& storage, const Part& part, PartFooter& footer) {
  Names names;
  std::vector<ColumnRange*> ranges;
  for (int i = 0; i < footer.schema->num_fields(); ++i) {
    const arrow::Type::type id = footer.schema->field(i)->type()->id();
    ColumnRange& range = footer.ranges[i];
    if (id != arrow::Type::STRING && !arrow::is_floating(id)) continue;
    if (range.min || range.nulls == footer.rows) continue;
    names.push_back(footer.schema->field(i)->name());
    ranges.push_back(&range);
  }
  if (names.empty()) return {};
  SPILE_ASSIGN(const Names copies, LocalColumns(storage, {part}, names, {}));
  return ReadPart(*LocalStorage("/"), {copies.front().substr(1)}, names, [&](const Batch& batch) {
    for (size_t i = 0; i < names.size(); ++i) {
      if (ranges[i] == nullptr || Cover(*batch->GetColumnByName(names[i]), *ranges[i])) continue;
      ranges[i]->min.reset();
      ranges[i]->max.reset();
      ranges[i] = nullptr;
    }
    return Status();
  });
}

}  // namespace spile
