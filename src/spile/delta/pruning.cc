#include "spile/delta/pruning.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/calendar.h"
#include "spile/core/cell.h"
#include "spile/delta/statistics.h"

namespace spile::delta {
namespace {

using Op = Condition::Op;

/// The values of one key column in one batch.
class Values {
 public:
  explicit Values(const arrow::Array& column) : has_null_(column.null_count() > 0) {
    const bool bytes = arrow::is_binary_like(column.type_id());
    const bool floating = arrow::is_floating(column.type_id());  // Never has bounds.
    for (int64_t row = 0; row < column.length(); ++row) {
      if (column.IsNull(row)) continue;
      sorted_.push_back(bytes ? Bound(std::string(CellBytes(column, row)))
                              : Bound(floating ? 0 : CellNumber(column, row)));
    }
    std::ranges::sort(sorted_);
  }

  bool MayBeIn(const ColumnRange& range) const {
    if (has_null_ && range.nulls != 0) return true;
    const auto first = range.min ? std::ranges::lower_bound(sorted_, *range.min) : sorted_.begin();
    return first != sorted_.end() && (!range.max || *first <= *range.max);
  }

 private:
  bool has_null_;
  std::vector<Bound> sorted_;
};

/// Finds the files that may hold any of the keys that it is given.
class FilePruner {
 public:
  /// `key` has the names that the statistics use.
  FilePruner(const DataFiles& files, Schema key)
      : files_(files), key_(std::move(key)), may_hold_(files.size()) {
    for (const DataFile& file : files) ranges_.push_back(ParseRanges(file.statistics, *key_));
  }

  Status Test(const Batch& batch) {
    if (!std::ranges::contains(may_hold_, false)) return {};
    SPILE_ASSIGN(const Batch keys, Conform(batch, key_));
    std::vector<Values> values;
    for (const auto& column : keys->columns()) values.emplace_back(*column);
    for (size_t i = 0; i < files_.size(); ++i) {
      may_hold_[i] = may_hold_[i] || std::ranges::equal(values, ranges_[i], &Values::MayBeIn);
    }
    return {};
  }

  DataFiles Kept() const {
    DataFiles kept;
    for (size_t i = 0; i < files_.size(); ++i) {
      if (may_hold_[i]) kept.push_back(files_[i]);
    }
    return kept;
  }

 private:
  const DataFiles& files_;
  Schema key_;
  std::vector<std::vector<ColumnRange>> ranges_;
  std::vector<bool> may_hold_;
};

/// Bounds between which a leaf's constant lies, or every text that its pattern matches.
ColumnRange AroundConstant(const Condition& leaf, const arrow::DataType& type) {
  if (type.id() == arrow::Type::STRING) {
    if (leaf.op != Op::kLike) return {leaf.value, leaf.value};
    const std::string prefix = leaf.value.substr(0, leaf.value.find_first_of("%_\\"));
    return {prefix, prefix + '\xFF'};
  }
  if (IsExactNumber(type)) {
    const auto number = ParseScaled(leaf.value, ScaleOf(type));
    if (!number) return {};
    return {number->value, number->value + (number->exact ? 0 : 1)};
  }
  const ParsedTime moment = ParseTimestamp(leaf.value);
  if (moment.state != ParsedTime::State::kValid) return {};
  const Int128 value = type.id() == arrow::Type::DATE32 ? DayOf(moment.micros) : moment.micros;
  return {value, value};
}

/// `ranges` are those of `columns` in a file of `rows` rows.
bool MayMatch(const Condition& condition, const arrow::Schema& columns,
              const std::vector<ColumnRange>& ranges, std::optional<int64_t> rows) {
  const auto may = [&](const Condition& part) { return MayMatch(part, columns, ranges, rows); };
  if (condition.op == Op::kAnd) return std::ranges::all_of(condition.operands, may);
  if (condition.op == Op::kOr) return std::ranges::any_of(condition.operands, may);
  const int index = columns.GetFieldIndex(condition.column);
  if (index < 0) return true;
  const ColumnRange& range = ranges[index];
  if (condition.op == Op::kIsNull) return range.nulls != 0;
  if (rows && range.nulls == rows) return false;
  if (!range.min && !range.max) return true;

  const ColumnRange constant = AroundConstant(condition, *columns.field(index)->type());
  const bool below = !range.min || !constant.max || *range.min <= *constant.max;
  const bool above = !range.max || !constant.min || *range.max >= *constant.min;
  switch (condition.op) {
    case Op::kEqual:
    case Op::kLike:
      return below && above;
    case Op::kLess:
    case Op::kLessEqual:
      return below;
    case Op::kGreater:
    case Op::kGreaterEqual:
      return above;
    default:
      return true;
  }
}

}  // namespace

DataFiles FilesThatMayMatch(const Snapshot& table, const Condition& where) {
  if (where.MatchesAll()) return table.files;
  const Columns read = ColumnsNamed(table.columns, ColumnsOf(where));
  DataFiles kept;
  for (const DataFile& file : table.files) {
    const auto ranges = ParseRanges(file.statistics, *read.physical);
    if (MayMatch(where, *read.schema, ranges, RowsIn(file.statistics))) kept.push_back(file);
  }
  return kept;
}

Result<DataFiles> FilesThatMayHold(const DataFiles& files, const Schema& key, Storage& storage,
                                   const std::vector<Part>& parts, const Context& context) {
  FilePruner pruner(files, key);
  const auto test = [&](const Batch& batch) -> Status {
    SPILE_TRY(pruner.Test(batch));
    return context.Check();
  };
  for (const Part& part : parts) {
    SPILE_ASSIGN(const Schema schema, PartSchema(storage, part));
    Names names;
    for (const std::string& name : schema->field_names()) {
      if (FindField(*key, name)) names.push_back(name);
    }
    SPILE_TRY(ReadPart(storage, part, names, test));
  }
  return pruner.Kept();
}

Result<DataFiles> FilesThatMayHold(const DataFiles& files, const Columns& key,
                                   const std::string& keys, sql::Database& database,
                                   const Context& context) {
  // No file has a value that its type cannot hold, so a failed or rounded cast loses nothing.
  Names values;
  for (int i = 0; i < key.schema->num_fields(); ++i) {
    const arrow::Field& field = *key.schema->field(i);
    if (field.type()->num_fields() > 0) return files;
    values.push_back(Format("TRY_CAST({} AS {}) AS {}", sql::Identifier(field.name()),
                            sql::TypeSql(*field.type()),
                            sql::Identifier(key.physical->field(i)->name())));
  }
  if (values.empty()) return files;
  FilePruner pruner(files, key.physical);
  SPILE_TRY(database.Query(
      Format("SELECT {} FROM {}", Join(values, ", "), keys),
      [&](const Batch& batch) { return pruner.Test(batch); }, context));
  return pruner.Kept();
}

}  // namespace spile::delta
