#include "spile/delta/scan.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include "spile/core/calendar.h"
#include "spile/core/cell.h"
#include "spile/delta/deletion_vector.h"
#include "spile/delta/statistics.h"
#include "spile/sql/parquet_scan.h"
#include "spile/sql/temporary_table.h"
#include "spile/stage/part.h"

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
  FilePruner(const DataFiles& files, const Columns& key)
      : files_(files), key_(key.schema), may_hold_(files.size()) {
    for (const DataFile& file : files) {
      ranges_.push_back(ParseRanges(file.statistics, *key.physical));
    }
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

/// Gives the members of a nested value their logical names.
std::string Renamed(const std::string& value, const arrow::DataType& physical,
                    const arrow::DataType& logical, int depth = 0) {
  if (physical.Equals(logical)) return value;
  if (logical.id() == arrow::Type::STRUCT) {
    Names members;
    for (int i = 0; i < logical.num_fields(); ++i) {
      const std::string member =
          Format("struct_extract({}, {})", value, Quote(physical.field(i)->name()));
      members.push_back(
          Format("{}: {}", Quote(logical.field(i)->name()),
                 Renamed(member, *physical.field(i)->type(), *logical.field(i)->type(), depth)));
    }
    return Format("CASE WHEN {} IS NOT NULL THEN {{{}}} END", value, Join(members, ", "));
  }
  const bool map = logical.id() == arrow::Type::MAP;
  const std::string item = Format("item{}", depth);
  const std::string items =
      Format("list_transform({}, lambda {}: {})", map ? Format("map_entries({})", value) : value,
             item, Renamed(item, *physical.field(0)->type(), *logical.field(0)->type(), depth + 1));
  return map ? Format("map_from_entries({})", items) : items;
}

/// A partition column's values stand in the log, not in the files.
std::string PartitionValue(const std::vector<DataFile>& files, const arrow::Field& physical) {
  Names values;
  for (const DataFile& file : files) {
    const auto found = file.partition.find(physical.name());
    const std::string text = found == file.partition.end() ? "" : found->second.value_or("");
    values.push_back(text.empty() ? "NULL" : Quote(text));
  }
  return Format("cast_to_type([{}]::VARCHAR[], [{}])[_spile_file + 1]", Join(values, ", "),
                sql::Identifier(physical.name()));
}

/// The clause that leaves out deleted rows. Its table lasts as long as the database.
Result<std::string> WithoutDeleted(Storage& storage, const std::vector<DataFile>& files,
                                   sql::Database& database, const Context& context) {
  const std::string name = sql::TemporaryName();
  const Schema schema =
      arrow::schema({{"_spile_file", arrow::int64()}, {"_spile_row", arrow::int64()}});
  std::string clause;
  for (int64_t index = 0; index < std::ssize(files); ++index) {
    SPILE_ASSIGN(std::vector<int64_t> rows, DeletedRows(storage, files[index]));
    const int64_t count = std::ssize(rows);
    if (count == 0) continue;
    const auto column = [&](std::vector<int64_t> values) -> std::shared_ptr<arrow::Array> {
      return std::make_shared<arrow::Int64Array>(count,
                                                 arrow::Buffer::FromVector(std::move(values)));
    };
    const arrow::ArrayVector columns{column(std::vector(count, index)), column(std::move(rows))};
    SPILE_TRY(database.Append(name, arrow::RecordBatch::Make(schema, count, columns), context));
    clause = Format(" ANTI JOIN {} USING (_spile_file, _spile_row)", name);
  }
  return clause;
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

Result<DataFiles> FilesThatMayHold(const DataFiles& files, const Columns& key, Storage& storage,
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
      if (FindField(*key.schema, name)) names.push_back(name);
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
                            sql::TypeSql(*field.type()), sql::Identifier(field.name())));
  }
  if (values.empty()) return files;
  FilePruner pruner(files, key);
  SPILE_TRY(database.Query(
      Format("SELECT {} FROM {}", Join(values, ", "), keys),
      [&](const Batch& batch) { return pruner.Test(batch); }, context));
  return pruner.Kept();
}

Result<std::string> ScanFiles(const Snapshot& table, const std::vector<DataFile>& files,
                              const Names& wanted, sql::Database& database,
                              const Context& context) {
  const Columns read = wanted.empty() ? table.columns : ColumnsNamed(table.columns, wanted);
  std::vector<Part> parts;
  parts.reserve(files.size());
  for (const DataFile& file : files) parts.push_back({file.Path(), file.rows, file.bytes});
  const bool all = read.schema->num_fields() == table.columns.schema->num_fields();
  SPILE_ASSIGN(
      const Names paths,
      LocalColumns(*table.storage, parts, all ? Names() : read.physical->field_names(), context));
  Names columns;
  for (int i = 0; i < read.schema->num_fields(); ++i) {
    const arrow::Field& logical = *read.schema->field(i);
    const arrow::Field& physical = *read.physical->field(i);
    const std::string value =
        Contains(table.metadata.partition_columns, logical.name())
            ? PartitionValue(files, physical)
            : Renamed(sql::Identifier(physical.name()), *physical.type(), *logical.type());
    columns.push_back(value + " AS " + sql::Identifier(logical.name()));
  }
  SPILE_ASSIGN(const std::string clause, WithoutDeleted(*table.storage, files, database, context));
  return Format("(SELECT {}, _spile_file, _spile_row FROM {}{})", Join(columns, ", "),
                sql::ScanParquet(paths, *read.physical, RowsOf(files)), clause);
}

}  // namespace spile::delta
