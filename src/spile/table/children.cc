#include "spile/table/children.h"

#include <algorithm>
#include <cctype>

#include <arrow/type.h>

#include "spile/commit/history_table.h"
#include "spile/commit/pending_write.h"
#include "spile/core/credentials.h"
#include "spile/table/open_table.h"
#include "spile/table/position.h"

namespace spile {
namespace {

/// A value within a list's element: its name, its type, and the SQL that reaches it.
struct Member {
  std::shared_ptr<arrow::Field> field;
  std::string sql;
};

/// The members of a struct at any depth, or else the value itself.
void Flatten(const Member& value, const std::string& prefix, std::vector<Member>& members) {
  if (value.field->type()->id() != arrow::Type::STRUCT) return members.push_back(value);
  for (const auto& field : value.field->type()->fields()) {
    Flatten({field->WithName(prefix + field->name()),
             Format("struct_extract({}, {})", value.sql, Quote(field->name()))},
            prefix + field->name() + "_", members);
  }
}

/// Adds the table of `list`, and those of the lists within. `rows` holds the list and `key`.
void AddChildren(const TableName& owner, const Member& list, const std::string& rows,
                 arrow::FieldVector key, int depth, std::vector<ChildTable>& children) {
  std::string name = list.field->name();
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const std::string index = depth == 1 ? "_index" : Format("_index{}", depth);
  const std::string element = Format("_spile_element{}", depth);
  const std::string elements =
      Format("(SELECT {0}, generate_subscripts({1}, 1) AS {2}, unnest({1}) AS {3} FROM {4})",
             sql::Identifiers(arrow::Schema(key).field_names()), list.sql, index, element, rows);
  key.push_back(arrow::field(index, arrow::int32()));
  ChildTable child{
      {owner.job, owner.table + "_" + name}, nullptr, arrow::Schema(key).field_names()};

  std::vector<Member> members;
  Flatten({list.field->WithType(list.field->type()->field(0)->type()), element}, "", members);
  arrow::FieldVector fields = key;
  std::string columns = sql::Identifiers(child.key);
  for (const Member& member : members) {
    if (member.field->type()->id() == arrow::Type::LIST) {
      AddChildren(child.name, member, elements, key, depth + 1, children);
      continue;
    }
    const bool taken = FindField(arrow::Schema(key), member.field->name()) != nullptr;
    fields.push_back(member.field->WithName((taken ? name + "_" : "") + member.field->name()));
    columns += Format(", {} AS {}", member.sql, sql::Identifier(fields.back()->name()));
  }
  child.schema = arrow::schema(std::move(fields));
  child.select = Format("SELECT {} FROM {}", columns, elements);
  children.push_back(std::move(child));
}

/// What a child's position names as its object.
std::string ListOf(const TableName& parent) { return "a list of " + parent.ToString(); }

/// `parents` are the staged rows that count, deletes included.
Status CommitChild(const TableJob& job, const ChildTable& child, const Load& parent_load,
                   const std::string& parents, bool replaces, std::optional<Micros> time,
                   sql::Database& database, const Context& context) {
  SPILE_ASSIGN(const auto table, OpenCurrent(job, child.name, time, context));
  const bool nameless = table->position() == "";
  if (parent_load.whole) SPILE_TRY(table->Salvage(context));
  SPILE_TRY(Position::FromJson(table->position()));
  if (table->version() && !nameless && !IsChildOf(*table, job.settings.name)) {
    return Fail(ErrorKind::kUsage,
                "another table has that name; give the list another with `rename`");
  }
  replaces = replaces || !table->version();
  std::string rows = Format("(WITH _spile_parent AS {} {})", Upserts(parents), child.select);
  if (!replaces) {
    SPILE_ASSIGN(const std::string old,
                 table->Relation({.columns = child.key, .key = parent_load.key, .keys = parents},
                                 database, context));
    rows = Format(
        "(FROM {0} UNION ALL BY NAME SELECT {1}, true AS {2} FROM (FROM {3} s SEMI JOIN {4} l ON "
        "{5}) s ANTI JOIN {0} l ON {6})",
        rows, sql::Identifiers(child.key), kDeleteColumn, old, parents,
        sql::SameValues("s", "l", parent_load.key), sql::SameValues("s", "l", child.key));
  }
  SPILE_ASSIGN(const auto parents_position, Position::FromJson(parent_load.position));
  Position position{.source = {.object = ListOf(job.settings.name)},
                    .read_at = parents_position->read_at};
  position.masks = parents_position->masks;  // For the models that read it.
  // The parent's own guard has passed, and an element that goes is a change of its parent.
  Load load{.mode = replaces ? write_modes::kReplace : write_modes::kMerge,
            .schema = child.schema,
            .key = child.key,
            .deletes = Deletes::kRemove,
            .allow_mass_delete = true,
            .position = position.ToJson()};
  SPILE_ASSIGN(load.parts,
               Rows(*table, child.schema, database, context).Stage(rows, child.key, !replaces));
  const auto applied = Apply(load, *job.destination, child.name, *table, database, context);
  if (!applied && applied.error().kind != ErrorKind::kOutcomeUnknown) {
    DiscardParts(*table->Staging(), load.parts);
  }
  return applied.transform([](const Applied&) {});
}

}  // namespace

Result<std::vector<ChildTable>> ChildTablesOf(const TableSettings& settings,
                                              const Projection& projection) {
  std::vector<ChildTable> children;
  if (!projection.lists_apart) return children;
  const Schema schema = projection.TableSchema();
  arrow::FieldVector key;
  for (const std::string& name : projection.NamesOf(projection.key())) {
    key.push_back(schema->GetFieldByName(name));
  }
  for (const Column& column : projection.TableColumns()) {
    if (column.type->id() != arrow::Type::LIST) continue;
    if (key.empty() || settings.write == Write::kAppend) {
      return Fail(ErrorKind::kUsage,
                  "`flatten` makes the list {} a child table, which needs a parent with a key and "
                  "without `write: append`; or leave it out with `columns`",
                  column.name);
    }
    AddChildren(settings.name,
                {arrow::field(column.name, column.type), sql::Identifier(column.name)},
                "_spile_parent", key, 1, children);
  }
  Names taken = {Lower(settings.name.Deleted().table)};
  for (const ChildTable& child : children) {
    if (Contains(taken, Lower(child.name.table))) {
      return Fail(ErrorKind::kUsage, "two tables would be called {}; use `rename` on the list",
                  child.name.ToString());
    }
    taken.push_back(Lower(child.name.table));
  }
  return children;
}

bool IsChildOf(const Table& table, const TableName& parent) {
  const auto position = Position::FromJson(table.position()).value_or(std::nullopt);
  return position && Conceals(position->source.object, ListOf(parent));
}

Status CommitChildren(const TableJob& job, const Projection& projection, const Load& load,
                      Table& parent, sql::Database& database, const Context& context) {
  SPILE_ASSIGN(const auto children, ChildTablesOf(job.settings, projection));
  if (children.empty()) return {};
  const Rows rows(parent, projection.TableSchema(), database, context);
  SPILE_ASSIGN(std::string staged, rows.Staged(load.parts));
  if (load.deletes == Deletes::kKeep) staged = Upserts(staged);
  sql::TemporaryTable repeated(database);
  SPILE_ASSIGN(const std::string latest, rows.Latest(staged, load.key, repeated));
  const bool replaces =
      !load.mode->Merges() || parent.rows() == 0 || (load.whole && load.deletes != Deletes::kKeep);
  HistoryTable* const history = HistoryTable::Of(parent);
  const auto time = history != nullptr ? std::optional(history->NextTime(context)) : std::nullopt;
  for (const ChildTable& child : children) {
    const Status committed =
        CommitChild(job, child, load, latest, replaces, time, database, context);
    if (!committed) return WithContext(child.name.ToString(), committed.error());
  }
  return {};
}

}  // namespace spile
