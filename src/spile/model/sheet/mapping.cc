#include "spile/model/sheet/mapping.h"

#include <algorithm>

#include "spile/model/amounts.h"

namespace spile::model {
namespace {

const Names kNoMarks = {"", "0", "-", "n", "no", "false", "nein"};

/// Spark's family of readers forbids these signs in a column's name.
std::string ColumnName(std::string name) {
  std::ranges::replace_if(
      name, [](char c) { return std::string_view(" ,;{}()\n\t=").contains(c); }, '_');
  return name;
}

class JoinGraph {
 public:
  explicit JoinGraph(std::vector<JoinRow> rows) : rows_(std::move(rows)) {
    for (JoinRow& row : rows_) {
      row = {Upper(row.left_table), Upper(row.left_field), Upper(row.right_table),
             Upper(row.right_field)};
      AddMissing(tables_, Names{row.left_table});
      AddMissing(tables_, Names{row.right_table});
    }
  }

  /// Sets the sources of `table` so that it reaches `used`. Returns those that it cannot reach.
  Names Connect(TableSpec& table, Names used) const {
    std::ranges::stable_sort(used, {}, [&](const std::string& name) {
      return std::ranges::find(tables_, name) - tables_.begin();
    });
    table.from = used.front();
    Names reached = {table.from};
    std::map<std::string, std::string> through;
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const std::string& other : tables_) {
        if (Contains(reached, other) || Between(reached[next], other).empty()) continue;
        through[other] = reached[next];
        reached.push_back(other);
      }
    }
    Names needed;
    Names unreached;
    for (std::string name : used) {
      if (!Contains(reached, name)) unreached.push_back(name);
      for (; through.contains(name); name = through[name]) needed.push_back(name);
    }
    Names earlier = {table.from};
    for (const std::string& name : reached) {
      if (!Contains(needed, name)) continue;
      table.joins.push_back(JoinTo(name, earlier));
      earlier.push_back(name);
    }
    return unreached;
  }

  /// The SAP tables that the joins name, and that none of `connected` reads.
  Names UnreadBy(const std::vector<TableSpec>& connected) const {
    Names read;
    for (const TableSpec& table : connected) {
      read.push_back(table.from);
      for (const JoinSpec& join : table.joins) read.push_back(join.table);
    }
    return Except(tables_, read);
  }

 private:
  /// The rows that link two tables, turned so that `left` is on the left.
  std::vector<JoinRow> Between(const std::string& left, const std::string& right) const {
    std::vector<JoinRow> found;
    for (const JoinRow& row : rows_) {
      if (row.left_table == left && row.right_table == right) found.push_back(row);
      if (row.left_table == right && row.right_table == left) {
        found.push_back({left, row.right_field, right, row.left_field});
      }
    }
    return found;
  }

  JoinSpec JoinTo(const std::string& name, const Names& earlier) const {
    Names tests;
    for (const std::string& left : earlier) {
      for (const JoinRow& row : Between(left, name)) {
        tests.push_back(FieldInSql(name, row.right_field) + " = " +
                        FieldInSql(left, row.left_field));
      }
    }
    return {.alias = name, .table = name, .on = Join(tests, " AND "), .inner = true};
  }

  std::vector<JoinRow> rows_;
  Names tables_;
};

}  // namespace

Result<std::vector<TableSpec>> TablesOfSheet(const Sheet& sheet, Names& notes) {
  for (const auto& [left_table, left_field, right_table, right_field] : sheet.joins) {
    if (Contains(Names{left_table, left_field, right_table, right_field}, "")) {
      return Fail(
          ErrorKind::kUsage, "the join {} lacks a table or a field",
          Abbreviate(Format("{}.{} = {}.{}", left_table, left_field, right_table, right_field)));
    }
  }
  std::vector<TableSpec> tables;
  std::map<std::string, Names> used;
  for (const MappingRow& row : sheet.mapping) {
    const std::string title = Abbreviate(row.table + "." + row.column);
    if (Contains(Names{row.table, row.column, row.sap_table, row.sap_field}, "")) {
      notes.push_back(title + " is left out, because its row lacks a table, column or field");
      continue;
    }
    auto table = std::ranges::find_if(
        tables, [&](const TableSpec& other) { return EqualsIgnoringCase(other.name, row.table); });
    if (table == tables.end()) table = tables.insert(table, {.name = row.table});
    const std::string column = ColumnName(row.column);
    if (Named(table->columns, column) != nullptr) {
      return Fail(ErrorKind::kUsage, "the sheet maps {} twice{}; remove or rename one of the rows",
                  Abbreviate(row.table + "." + column),
                  column == row.column ? "" : ", once as " + title);
    }
    if (row.borrows_sap_table) {
      notes.push_back(Format("{} names no SAP table, so it reads {} as the row above does", title,
                             Abbreviate(row.sap_table)));
    }
    table->columns.push_back({column, FieldInSql(Upper(row.sap_table), Upper(row.sap_field)),
                              Lower(row.type), row.description});
    if (!Contains(kNoMarks, Lower(row.key))) table->key.push_back(column);
    AddMissing(used[table->name], Names{Upper(row.sap_table)});
  }
  if (tables.empty()) return Fail(ErrorKind::kUsage, "the sheet maps no column");
  const JoinGraph graph(sheet.joins);
  for (TableSpec& table : tables) {
    const Names unreached = graph.Connect(table, used[table.name]);
    if (unreached.empty()) continue;
    notes.push_back(
        Format("{} reads {} and {}, but no join connects them; give --joins, or add "
               "`joins` to the table",
               Abbreviate(table.name), Abbreviate(table.from), Abbreviate(Join(unreached, ", "))));
  }
  // A misspelt table would otherwise take a condition out of a join unseen.
  if (const Names unread = graph.UnreadBy(tables); !unread.empty()) {
    notes.push_back(Format("no table needs the joins with {}; check the spelling",
                           Abbreviate(Join(unread, ", "))));
  }
  return tables;
}

}  // namespace spile::model
