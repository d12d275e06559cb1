#include "spile/table/projection.h"

#include <algorithm>
#include <set>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/core/column_builder.h"
#include "spile/table/erased_keys.h"

namespace spile {
namespace {

Result<Names> Resolve(std::string_view setting, const Description& description,
                      const Names& names) {
  const auto columns = SelectColumns(description.columns, names);
  if (!columns) return WithContext(setting, columns.error());
  return NamesOf(*columns);
}

bool FollowsDataFactory(const TableSettings& settings) {
  return settings.object.type_mapping == TypeMapping::kDataFactory;
}

/// Data Factory leaves a table's filter to ABAP, where `POSNR = '10'` finds `000010`.
void PadDigits(Condition& condition, const Description& description) {
  for (Condition& operand : condition.operands) PadDigits(operand, description);
  const auto column = FindColumn(description.columns, condition.column);
  const bool compares =
      condition.op >= Condition::Op::kEqual && condition.op <= Condition::Op::kGreaterEqual;
  if (!compares || !column || !std::ranges::all_of(condition.value, IsDigit)) return;
  const std::string_view type = (*column)->source_type;
  if (!type.starts_with("NUMC(") || (*column)->type->id() != arrow::Type::STRING) return;
  const int64_t length = ParseInteger(type.substr(5, type.size() - 6)).value_or(0);
  condition.value.insert(0, std::max<int64_t>(0, length - std::ssize(condition.value)), '0');
}

Result<Names> KeptColumns(const TableSettings& settings, const Description& description,
                          bool follows_feed) {
  SPILE_ASSIGN(Names chosen, Resolve("columns", description, settings.columns));
  if (chosen.empty()) chosen = description.chosen;
  const bool log = follows_feed && settings.write == Write::kAppend;
  const bool all = chosen.empty();
  for (const Column& column : description.columns) {
    const bool wanted = column.change_marker ? log || (all && !follows_feed) : all;
    if (wanted) chosen.push_back(column.name);
  }
  // Readers of what Data Factory wrote may go by position, so there the key is added at the end.
  Names kept = FollowsDataFactory(settings) ? Names() : description.key;
  std::erase_if(kept, [&](const std::string& name) { return Contains(chosen, name); });
  AddMissing(kept, chosen);
  AddMissing(kept, description.key);
  for (const Watermark& watermark : settings.watermarks) {
    Names names = watermark.parent ? watermark.join : Names{watermark.column, watermark.time};
    std::erase(names, "");
    SPILE_ASSIGN(names, Resolve("watermark", description, names));
    AddMissing(kept, names);
  }
  return kept;
}

Status CheckNames(const TableSettings& settings, const Projection& projection) {
  std::set<std::string> taken = {kRescuedColumn, kDeleteColumn};
  if (settings.write == Write::kAppend) taken.insert(kLoadedAtColumn);
  if (settings.write == Write::kHistory) taken.insert_range(kValidityColumns);
  for (const std::string& column : projection.columns) {
    const std::string name = projection.NameOf(column);
    if (taken.insert(Lower(name)).second) continue;
    return Fail(ErrorKind::kUsage,
                "the column name {} is taken, if letter case is ignored; use `rename: {{{}: ...}}`",
                name, column);
  }
  return {};
}

}  // namespace

std::string Projection::NameOf(const std::string& column) const {
  const auto renamed = renames.find(column);
  return renamed == renames.end() ? column : renamed->second;
}

Names Projection::NamesOf(const Names& source_names) const {
  Names names;
  for (const std::string& name : source_names) names.push_back(NameOf(name));
  return names;
}

std::optional<Condition> Projection::InTable(Condition condition) const {
  if (!condition.IsJunction()) {
    if (!Contains(columns, condition.column)) return std::nullopt;
    condition.column = NameOf(condition.column);
  }
  for (Condition& operand : condition.operands) {
    auto renamed = InTable(std::move(operand));
    if (!renamed) return std::nullopt;
    operand = *std::move(renamed);
  }
  return condition;
}

std::vector<Column> Projection::TableColumns() const {
  std::vector<Column> kept = SelectColumns(description().columns, columns).value();
  for (Column& column : kept) column.name = NameOf(column.name);
  return kept;
}

StoredAmounts Projection::Amounts() const {
  StoredAmounts kept;
  for (const auto& [name, amount] : description().amounts) {
    if (Contains(columns, name)) kept[NameOf(name)] = amount;
  }
  return kept;
}

Schema Projection::TableSchema() const { return SchemaOf(TableColumns()); }

Schema Projection::StoredSchema() const {
  arrow::FieldVector fields = TableSchema()->fields();
  std::erase_if(fields, [&](const auto& field) {
    return lists_apart && field->type()->id() == arrow::Type::LIST;
  });
  Schema schema = arrow::schema(std::move(fields));
  for (const auto& transform : transforms) schema = transform->SchemaAfter(schema);
  return schema;
}

Query Projection::QueryFor(const Condition& also) const {
  // Of two tests on a column that takes only one, a source runs the first.
  Query query{.columns = columns, .where = AllOf({also, where})};
  AddMissing(query.columns, key());
  AddMissing(query.columns, ColumnsOf(AllOf({where, description().implied})));
  if (erased) AddMissing(query.columns, erased->Columns());
  return query;
}

std::vector<bool> Projection::Erased(const arrow::RecordBatch& page) const {
  return erased ? erased->Find(page) : std::vector<bool>(page.num_rows());
}

std::vector<bool> Projection::Belong(const arrow::RecordBatch& page) const {
  return Evaluate(AllOf({where, description().implied}), page);
}

Batch Projection::Shape(const arrow::RecordBatch& page) const {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  const auto add = [&](const std::string& name, const std::shared_ptr<arrow::Array>& array) {
    if (!array) return;
    fields.push_back(arrow::field(name, array->type()));
    arrays.push_back(array);
  };
  for (const std::string& column : columns) add(NameOf(column), page.GetColumnByName(column));
  add(kRescuedColumn, page.GetColumnByName(kRescuedColumn));
  add(kDeleteColumn, page.GetColumnByName(kDeleteColumn));
  Batch rows = arrow::RecordBatch::Make(arrow::schema(fields), page.num_rows(), arrays);
  for (const auto& transform : transforms) rows = transform->Apply(rows);
  return rows;
}

Projection Projection::Narrowed(const Names& more) const {
  Projection narrowed{object, key(), where, renames};
  narrowed.erased = erased;
  AddMissing(narrowed.columns, more);
  if (narrowed.columns.empty()) narrowed.columns = {columns.front()};
  return narrowed;
}

Result<Projection> Project(const TableSettings& settings, std::shared_ptr<SourceObject> object,
                           bool follows_feed, const Context& context) {
  Projection projection{.object = std::move(object), .lists_apart = settings.object.flatten};
  if (settings.write == Write::kAppend) projection.transforms = {AddLoadedAt(*context.clock)};
  const Description& description = projection.description();
  SPILE_ASSIGN(projection.columns, KeptColumns(settings, description, follows_feed));
  if (projection.columns.empty()) {
    return Fail(ErrorKind::kUsage, "{} has no columns", description.name);
  }
  auto where = Bind(settings.where, description.columns);
  if (!where) return WithContext("where", where.error());
  projection.where = *std::move(where);
  if (FollowsDataFactory(settings)) PadDigits(projection.where, description);
  for (const auto& [from, to] : settings.rename) {
    SPILE_ASSIGN(const Names column, Resolve("rename", description, {from}));
    projection.renames[column.front()] = to;
  }
  SPILE_TRY(CheckNames(settings, projection));
  return projection;
}

Result<Batch> BatchOfKeys(std::span<const Column> columns, std::span<const Key> keys) {
  arrow::FieldVector fields;
  arrow::ArrayVector arrays;
  for (size_t i = 0; i < columns.size(); ++i) {
    ColumnBuilder builder(columns[i].type);
    for (const Key& key : keys) {
      if (key.size() == columns.size() && !key[i]) {
        builder.AppendNull();
      } else if (key.size() != columns.size() || !builder.AppendText(*key[i])) {
        return Fail(ErrorKind::kData, "a stored value of {} does not fit the source's type",
                    columns[i].name);
      }
    }
    fields.push_back(arrow::field(columns[i].name, columns[i].type));
    SPILE_ASSIGN(arrays.emplace_back(), builder.Finish());
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), std::ssize(keys), arrays);
}

}  // namespace spile
