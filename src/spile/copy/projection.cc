#include "spile/copy/projection.h"

#include <algorithm>
#include <set>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

namespace spile {
namespace {

Result<Names> Resolve(std::string_view setting, const Description& description,
                      const Names& names) {
  const auto columns = SelectColumns(description.columns, names);
  if (!columns) return Within(setting, columns.error());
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

Result<Names> KeptColumns(const TableSettings& settings, const Description& description) {
  SPILE_ASSIGN(Names chosen, Resolve("columns", description, settings.columns));
  if (chosen.empty()) chosen = description.chosen;
  const bool log = settings.mode == Mode::kChanges && settings.write == Write::kAppend;
  const bool all = chosen.empty();
  for (const Column& column : description.columns) {
    const bool wanted =
        column.change_marker ? log || (all && settings.mode != Mode::kChanges) : all;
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

Status CheckNames(const Projection& projection) {
  std::set<std::string> taken = {kRescuedColumn, kDeleteColumn};
  if (projection.stamped) taken.insert(kLoadedAtColumn);
  for (const std::string& column : projection.columns) {
    const std::string name = projection.NameOf(column);
    if (taken.insert(Lower(name)).second) continue;
    return Fail(ErrorKind::kUsage,
                "the column name {} is taken, if letter case is ignored; use `rename: {{{}: ...}}`",
                name, column);
  }
  return {};
}

Status CheckMode(const TableSettings& settings, const Projection& projection) {
  const Description& description = projection.description();
  const bool merges = settings.write == Write::kMerge;
  if (description.key.empty() && settings.mode != Mode::kFull &&
      (merges || settings.mode == Mode::kIncremental)) {
    return Fail(ErrorKind::kUsage, "{} has no key, so it allows only `mode: full`; or name a `key`",
                description.name);
  }
  if (description.key.empty() && settings.deletes == Deletes::kKeep && merges) {
    return Fail(ErrorKind::kUsage,
                "{} has no key, by which `deletes: keep` could tell a vanished row; name a `key`, "
                "or use `write: append`",
                description.name);
  }
  if (settings.mode == Mode::kChanges && !description.abilities.changes) {
    return Fail(ErrorKind::kUsage, "{} does not track changes; use a watermark or `mode: full`",
                description.name);
  }
  if (projection.metered() && settings.mode == Mode::kIncremental && merges &&
      !description.abilities.changes) {
    return Fail(ErrorKind::kUsage,
                "{} cannot be filtered by the time of update, so `mode: incremental` would miss "
                "changes; use `mode: full`, or `write: append` if its rows never change",
                description.name);
  }
  if (description.abilities.window &&
      (settings.mode != Mode::kFull || !projection.where.MatchesAll())) {
    return Fail(ErrorKind::kUsage,
                "$top or $skip in `query` fixes which rows are read, so it goes with neither "
                "`where` nor a mode other than full");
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
  if (stamped) fields.push_back(arrow::field(kLoadedAtColumn, TimestampType()));
  return arrow::schema(std::move(fields));
}

Query Projection::QueryFor(const Condition& also) const {
  // Of two tests on a column that takes only one, a source runs the first.
  Query query{.columns = columns, .where = AllOf({also, where})};
  AddMissing(query.columns, key());
  AddMissing(query.columns, ColumnsOf(AllOf({where, description().implied})));
  return query;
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
  if (stamped) {
    const arrow::TimestampScalar now(Now(), TimestampType());
    add(kLoadedAtColumn, arrow::MakeArrayFromScalar(now, page.num_rows()).ValueOrDie());
  }
  add(kDeleteColumn, page.GetColumnByName(kDeleteColumn));
  return arrow::RecordBatch::Make(arrow::schema(fields), page.num_rows(), arrays);
}

Projection Projection::Narrowed(const Names& more) const {
  Projection narrowed{object, key(), where, renames};
  AddMissing(narrowed.columns, more);
  if (narrowed.columns.empty()) narrowed.columns = {columns.front()};
  return narrowed;
}

bool WritesLog(const TableSettings& settings, const Projection& projection) {
  return settings.mode == Mode::kChanges && settings.write == Write::kAppend &&
         projection.description().abilities.change_log;
}

Result<Projection> Project(const TableSettings& settings, Source& source, const Context& context,
                           const std::shared_ptr<SourceObject>& open) {
  Projection projection{.lists_apart = settings.object.flatten,
                        .stamped = settings.write == Write::kAppend};
  SPILE_ASSIGN(projection.object, open ? open : source.Open(settings.object, context));
  const Description& description = projection.description();
  SPILE_ASSIGN(projection.columns, KeptColumns(settings, description));
  if (projection.columns.empty()) {
    return Fail(ErrorKind::kUsage, "{} has no columns", description.name);
  }
  auto where = Bind(settings.where, description.columns);
  if (!where) return Within("where", where.error());
  projection.where = *std::move(where);
  if (FollowsDataFactory(settings)) PadDigits(projection.where, description);
  for (const auto& [from, to] : settings.rename) {
    SPILE_ASSIGN(const Names column, Resolve("rename", description, {from}));
    projection.renames[column.front()] = to;
  }
  SPILE_TRY(CheckNames(projection));
  SPILE_TRY(CheckMode(settings, projection));
  return projection;
}

}  // namespace spile
