#include "spile/erasure/matches.h"

#include <algorithm>
#include <set>

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include "spile/commit/history_table.h"
#include "spile/core/arrow_result.h"

namespace spile {
namespace {

/// Yields the columns of `scan`, or all, in the table's types.
Status ReadHolder(const Table& table, const Scan& scan, const BatchSink& sink,
                  sql::Database& database, const Context& context) {
  const Names names = scan.columns.empty() ? table.schema()->field_names() : scan.columns;
  arrow::FieldVector fields;
  for (const std::string& name : names) fields.push_back(table.schema()->GetFieldByName(name));
  const Schema schema = arrow::schema(std::move(fields));
  SPILE_ASSIGN(const std::string rows, table.Relation(scan, database, context));
  return database.Query(
      Format("SELECT {} FROM {}", sql::Identifiers(names), rows),
      [&](const Batch& batch) { return Conform(batch, schema).and_then(sink); }, context);
}

Names Present(const Names& names) { return Except(names, {""}); }

/// The key of each row, with null for a column whose name is empty.
std::vector<Key> KeysOfRows(const arrow::RecordBatch& rows, const Names& names) {
  const KeyColumns columns(rows, Present(names));
  std::vector<Key> keys;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    Key& key = keys.emplace_back(columns.At(row));
    for (int64_t i = 0; i < std::ssize(names); ++i) {
      if (names[i].empty()) key.emplace(key.begin() + i);
    }
  }
  return keys;
}

}  // namespace

Matches::Matches(const Holder& holder, const Condition& where, const StoredMasks& latest,
                 const MaskSettings& masks)
    : holder_(&holder) {
  // A child's column may have the name of one of its parent's, and another meaning.
  where_ = holder.kind == Holder::Kind::kChild ? AnyOf({}) : BindToHolder(where, masks);
  for (const std::string& column : ColumnsOf(where)) {
    if (holder.masks.contains(column) && latest.contains(column) &&
        holder.masks.at(column) != latest.at(column)) {
      AddMissing(gaps_, Names{Format("it has {} under another mask", column)});
    }
  }
}

Condition Matches::BindToHolder(const Condition& condition, const MaskSettings& masks) {
  std::vector<Condition> operands;
  operands.reserve(condition.operands.size());
  for (const Condition& operand : condition.operands) {
    operands.push_back(BindToHolder(operand, masks));
  }
  if (condition.op == Condition::Op::kAnd) return AllOf(std::move(operands));
  if (condition.op == Condition::Op::kOr) return AnyOf(std::move(operands));
  auto test = holder_->Masked(condition, masks);
  if (!test) {
    AddMissing(gaps_, Names{Format("it has {} under another mask", condition.column)});
    return AnyOf({});
  }
  for (const Column& column : holder_->ColumnsFrom(condition.column)) {
    test->column = column.name;
    if (auto bound = Bind(*test, std::span(&column, 1))) operands.push_back(*std::move(bound));
  }
  if (operands.empty()) {
    AddMissing(gaps_, Names{Format("it has no column {} to test", condition.column)});
    return AnyOf({});
  }
  return condition.op == Condition::Op::kIsNull ? AllOf(std::move(operands))
                                                : AnyOf(std::move(operands));
}

Status Matches::VisitKeys(const ErasedKey& key, const std::function<void(const RowKey&)>& visit,
                          sql::Database& database, const Context& context) const {
  const Names names = holder_->NamesFor(key);
  Scan scan{.columns = Present(names)};
  if (scan.columns.empty()) return {};
  AddMissing(scan.columns, ColumnsOf(where_));
  if (IsHistory()) AddMissing(scan.columns, Names{kValidToColumn});
  // A history refuses a key under which the versions of different rows would overlap.
  const bool unchecked = holder_->kind == Holder::Kind::kDeleted || Contains(names, "");
  const auto collect = [&](const Batch& rows) -> Status {
    const std::vector<bool> matching = Evaluate(where_, *rows);
    const auto ends = rows->GetColumnByName(kValidToColumn);
    std::vector<Key> keys = KeysOfRows(*rows, names);
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      const bool partial = std::ranges::contains(keys[row], std::optional<std::string>()) &&
                           (unchecked || (ends && ends->IsValid(row)));
      visit({std::move(keys[row]), matching[row], partial, partial && unchecked});
    }
    return {};
  };
  return ReadHolder(*holder_->table, scan, collect, database, context);
}

bool Matches::IsHistory() const {
  return holder_->table->schema()->GetFieldByName(kValidToColumn) != nullptr;
}

std::vector<bool> Matches::HaveKeys(const arrow::RecordBatch& rows, const auto& hashes) const {
  std::vector<bool> found(rows.num_rows());
  for (size_t key = 0; key < keys_.size() && !hashes.empty(); ++key) {
    if (Present(keys_[key]).empty()) continue;
    const std::vector<Key> cells = KeysOfRows(rows, keys_[key]);
    for (size_t row = 0; row < cells.size(); ++row) {
      found[row] = found[row] || hashes.contains(erased_->HashOf(key, cells[row]));
    }
  }
  return found;
}

std::vector<bool> Matches::Test(const arrow::RecordBatch& rows) const {
  std::vector<bool> going = HaveKeys(rows, erased_->hashes);
  std::ranges::transform(going, Evaluate(where_, rows), going.begin(), std::logical_or());
  return going;
}

Status Matches::Find(const ErasedKeys& erased, const std::set<std::string>& doubtful,
                     sql::Database& database, const Context& context) {
  erased_ = &erased;
  for (const ErasedKey& key : erased.keys) {
    const Names present = Present(keys_.emplace_back(holder_->NamesFor(key)));
    AddMissing(columns_, present);
    if (!present.empty()) continue;
    gaps_.push_back(Format("it does not hold the key ({}) as the table did",
                           JoinEach(key, ", ", std::mem_fn(&ErasedColumn::source))));
  }
  AddMissing(columns_, ColumnsOf(where_));
  if (columns_.empty()) return {};
  Scan scan{.columns = columns_};
  if (IsHistory()) AddMissing(scan.columns, Names{kValidToColumn});
  std::set<Int128> seen;
  const auto collect = [&](const Batch& rows) -> Status {
    std::vector<bool> fresh = Test(*rows);
    const KeyColumns cells(*rows, columns_);
    const auto ends = rows->GetColumnByName(kValidToColumn);
    const std::vector<bool> in_doubt = HaveKeys(*rows, doubtful);
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      in_doubt_ = in_doubt_ || (in_doubt[row] && !fresh[row]);
      if (!fresh[row]) continue;
      ++rows_;
      if (!ends || ends->IsNull(row)) ++current_rows_;
      fresh[row] = seen.insert(cells.Hash(row)).second;
    }
    if (!std::ranges::contains(fresh, true)) return {};
    SPILE_ASSIGN(const Batch kept, KeepRows(rows, fresh));
    SPILE_ASSIGN(values_.emplace_back(), KeepColumns(kept, columns_));
    return {};
  };
  SPILE_TRY(ReadHolder(*holder_->table, scan, collect, database, context));
  if (in_doubt_) gaps_.emplace_back("some hold too little of the key to tell whose they are");
  return {};
}

Result<std::vector<Part>> Matches::StageDeletes() const {
  std::optional<PartSeries> series;
  for (const Batch& values : values_) {
    SPILE_ASSIGN(const auto flags, FromArrow(arrow::MakeArrayFromScalar(arrow::BooleanScalar(true),
                                                                        values->num_rows())));
    SPILE_ASSIGN(const Batch deletes,
                 FromArrow(values->AddColumn(values->num_columns(), kDeleteColumn, flags)));
    if (!series) series.emplace(holder_->table->Staging(), deletes->schema());
    SPILE_TRY(series->Write(deletes));
  }
  return series->Take();
}

Result<std::vector<Part>> Matches::StageOthers(sql::Database& database,
                                               const Context& context) const {
  const Table& table = *holder_->table;
  PartSeries series(table.Staging(), table.schema());
  const auto stage = [&](const Batch& rows) -> Status {
    std::vector<bool> kept = Test(*rows);
    kept.flip();
    SPILE_ASSIGN(const Batch others, KeepRows(rows, kept));
    return series.Write(others);
  };
  SPILE_TRY(ReadHolder(table, {}, stage, database, context));
  return series.Take();
}

Status Matches::Remove(bool merges, const std::optional<std::string>& position,
                       sql::Database& database, const Context& context) const {
  Table& table = *holder_->table;
  if (rows_ == 0 && position == table.position()) return {};
  Commit commit{.schema = table.schema(), .position = position};
  if (rows_ > 0 && merges) {
    commit.kind = Commit::Kind::kMerge;
    commit.key = columns_;
    commit.erases = true;
    SPILE_ASSIGN(commit.parts, StageDeletes());
  } else if (rows_ > 0) {
    commit.kind = Commit::Kind::kReplace;
    SPILE_ASSIGN(commit.parts, StageOthers(database, context));
  }
  const auto version = table.Write(commit, database, context);
  if (version) return {};
  if (version.error().kind != ErrorKind::kOutcomeUnknown) {
    DiscardParts(*table.Staging(), commit.parts);
  }
  return WithContext(holder_->Describe(), version.error());
}

}  // namespace spile
