#include "spile/sql/scan_pushdown.h"

#include <algorithm>
#include <set>

#include <nlohmann/json.hpp>

#include "spile/sql/syntax_tree.h"

namespace spile::sql {
namespace {

bool ReadsRows(const Node* node) {
  return Has(*node, "type", "BASE_TABLE") || Has(*node, "type", "TABLE_FUNCTION");
}

bool IsTypedConstant(const Node* node) {
  return node->contains("cast_type") && Text(node->at("cast_type"), "id") != "VARCHAR";
}

bool RenamesColumns(const Node& node) {
  return node.contains("column_name_alias") && !node.at("column_name_alias").empty();
}

TableReference Folded(const Node& table) {
  return {Lower(Text(table, "schema_name")), Lower(Text(table, "table_name"))};
}

std::optional<Names> NamedColumns(const std::vector<const Node*>& nodes) {
  std::set<std::string> names;
  std::set<std::string> last_names;
  Names tables;
  for (const Node* node : nodes) {
    if (Has(*node, "class", "STAR") || Has(*node, "class", "POSITIONAL_REFERENCE") ||
        Has(*node, "type", "PIVOT") || Has(*node, "type", "SHOW_REF") ||
        Has(*node, "ref_type", "NATURAL") || RenamesColumns(*node)) {
      return std::nullopt;
    }
    for (const char* key : {"column_names", "using_columns"}) {
      if (!node->contains(key) || node->at(key).empty()) continue;
      for (const Node& name : node->at(key)) names.insert(Lower(name.get<std::string>()));
      last_names.insert(Lower(node->at(key).back().get<std::string>()));
    }
    // In `name.lower()`, the parser takes the column for a schema.
    for (const char* key : {"schema", "catalog"}) {
      if (!Has(*node, "class", "FUNCTION") || Text(*node, key).empty()) continue;
      names.insert(Lower(Text(*node, key)));
      if (key == std::string_view("schema")) last_names.insert(Lower(Text(*node, key)));
    }
    if (Has(*node, "type", "BASE_TABLE")) {
      tables.insert(tables.end(), {Folded(*node).name, Lower(Text(*node, "alias"))});
    }
  }
  // A table's name alone stands for its whole row.
  if (std::ranges::any_of(tables, [&](const auto& name) { return last_names.contains(name); })) {
    return std::nullopt;
  }
  return Names(names.begin(), names.end());
}

/// Whether a node of an expression leaves one value for each row. The parser does not tell
/// aggregates and `unnest` from other functions, so only common ones pass.
bool KeepsRows(const Node* node) {
  static const Names kClasses = {"BETWEEN",     "CASE",     "CAST",     "COLUMN_REF", "COMPARISON",
                                 "CONJUNCTION", "CONSTANT", "OPERATOR", "STAR"};
  static const Names kFunctions = {
      "+",         "-",      "*",      "/",     "//",      "%",         "||",       "~~",
      "abs",       "concat", "left",   "len",   "length",  "lower",     "lpad",     "ltrim",
      "day",       "month",  "nullif", "right", "round",   "rtrim",     "strftime", "substr",
      "substring", "trim",   "upper",  "year",  "replace", "date_trunc"};
  if (!node->contains("class")) return true;
  return Has(*node, "class", "FUNCTION") ? Contains(kFunctions, Text(*node, "function_name"))
                                         : Contains(kClasses, Text(*node, "class"));
}

/// Whether ORDER BY could take `name` for this item of a select list, and the item is not just the
/// column of that name.
bool Hides(const Node& item, const std::string& name) {
  if (Has(item, "class", "STAR")) {
    return item.at("columns").get<bool>() || !Text(item, "relation_name").empty() ||
           !item.at("replace_list").empty() || !item.at("rename_list").empty();
  }
  const auto column = ColumnOf(item);
  if (column && EqualsIgnoringCase(*column, name)) return false;
  // An expression without an alias may take the name of a field within it.
  const std::string alias = Text(item, "alias");
  return alias.empty() ? !column : EqualsIgnoringCase(alias, name);
}

/// Nothing unless the rows are sorted by plain columns, with nulls last.
std::optional<decltype(ScanPushdown::Share::order)> OrderOf(const Node& orders,
                                                            const Node& select_list) {
  decltype(ScanPushdown::Share::order) order;
  for (const Node& term : orders) {
    const auto column = ColumnOf(term.at("expression"));
    if (!column || !Has(term, "null_order", "ORDER_DEFAULT") ||
        std::ranges::any_of(select_list, [&](const Node& item) { return Hides(item, *column); })) {
      return std::nullopt;
    }
    order.emplace_back(*column, Has(term, "type", "DESCENDING"));
  }
  return order;
}

/// The number after LIMIT or OFFSET, if it is a plain one.
std::optional<int64_t> RowCountOf(const Node& expression) {
  if (!Has(expression, "class", "CONSTANT")) return std::nullopt;
  const auto constant = ConstantOf(expression);
  const auto count = constant ? ParseInteger(constant->text) : std::nullopt;
  return count >= 0 && count <= INT32_MAX ? count : std::nullopt;
}

/// The first rows of its table, if `select` makes one row of each and only so many are read.
std::optional<ScanPushdown::Share> FirstRows(const Node& select, std::optional<int64_t> max_rows) {
  if (!select.at("group_sets").empty() || !Has(select, "aggregate_handling", "STANDARD_HANDLING") ||
      !select.at("having").is_null() || !select.at("qualify").is_null() ||
      !std::ranges::all_of(Descendants(select.at("select_list")), KeepsRows)) {
    return std::nullopt;
  }
  ScanPushdown::Share share{max_rows};
  for (const Node& modifier : select.at("modifiers")) {
    if (Has(modifier, "type", "ORDER_MODIFIER")) {
      auto order = OrderOf(modifier.at("orders"), select.at("select_list"));
      if (!order) return std::nullopt;
      share.order = *std::move(order);
      continue;
    }
    if (!Has(modifier, "type", "LIMIT_MODIFIER")) return std::nullopt;
    const auto limit = RowCountOf(modifier.at("limit"));
    const auto offset = modifier.at("offset").is_null() ? 0 : RowCountOf(modifier.at("offset"));
    if (!limit || !offset) return std::nullopt;
    share.limit = *offset + std::min(*limit, max_rows.value_or(*limit));
  }
  return share.limit ? std::optional(share) : std::nullopt;
}

/// Whether `select` reads no column outside its WHERE.
bool OnlyCounts(const Node& select) {
  std::vector<const Node*> nodes;
  for (const char* clause :
       {"select_list", "group_expressions", "having", "qualify", "modifiers"}) {
    if (select.at(clause).is_structured()) nodes.append_range(Descendants(select.at(clause)));
  }
  return NamedColumns(nodes) == Names();
}

/// Adds the simple tests of a WHERE, and returns whether it has no others.
bool AddFilters(const Node& where, const TableReference& table, ScanPushdown& pushdown) {
  if (where.is_null()) return true;
  bool all = true;
  const bool several = Has(where, "type", "CONJUNCTION_AND");
  for (const Node& test : several ? where.at("children") : Node::array({where})) {
    auto condition = ConditionOf(test);
    all = all && condition.has_value();
    if (!condition) continue;
    pushdown.filters.push_back(
        {table, *std::move(condition), std::ranges::any_of(Descendants(test), IsTypedConstant)});
  }
  return all;
}

ScanPushdown ReadScanPushdown(const Node& query, std::optional<int64_t> max_rows) {
  const std::vector<const Node*> nodes = Descendants(query);
  std::multiset<TableReference> mentions;
  for (const Node* node : nodes) {
    if (Has(*node, "type", "BASE_TABLE")) mentions.insert(Folded(*node));
  }
  ScanPushdown pushdown{NamedColumns(nodes)};
  if (query.contains("from_table") && Has(query.at("from_table"), "type", "SHOW_REF")) {
    // A PIVOT takes its columns from the rows, and the rest of the query may hold subqueries.
    const auto within = std::ranges::count_if(Descendants(query.at("from_table")), ReadsRows);
    pushdown.rows =
        Has(query.at("from_table"), "show_type", "SUMMARY") ||
        std::ranges::any_of(nodes, [](const Node* node) { return Has(*node, "type", "PIVOT"); }) ||
        std::ranges::count_if(nodes, ReadsRows) > within;
  }
  for (const Node* node : nodes) {
    if (!Has(*node, "type", "SELECT_NODE")) continue;
    const Node& table = node->at("from_table");
    if (!Has(table, "type", "BASE_TABLE") || mentions.count(Folded(table)) > 1 ||
        RenamesColumns(table) || !table.at("sample").is_null() || !node->at("sample").is_null()) {
      continue;
    }
    if (!AddFilters(node->at("where_clause"), Folded(table), pushdown)) continue;
    if (const auto first = FirstRows(*node, node == &query ? max_rows : std::nullopt)) {
      pushdown.shares[Folded(table)] = *first;
    } else if (OnlyCounts(*node)) {
      pushdown.shares[Folded(table)] = {};
    }
  }
  return pushdown;
}

}  // namespace

Result<ScanPushdown> ParseScanPushdown(std::string_view text, std::optional<int64_t> max_rows) {
  ScanPushdown pushdown;
  SPILE_TRY(VisitTree("", text, [&](const Node& query) {
    pushdown = ReadScanPushdown(query, max_rows);
    return Status();
  }));
  return pushdown;
}

}  // namespace spile::sql
