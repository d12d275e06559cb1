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

Result<ScanPushdown> ReadScanPushdown(const Node& query) {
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
    if (!Has(*node, "type", "SELECT_NODE") || node->at("where_clause").is_null()) continue;
    const Node& table = node->at("from_table");
    if (!Has(table, "type", "BASE_TABLE") || mentions.count(Folded(table)) > 1 ||
        RenamesColumns(table) || !table.at("sample").is_null() || !node->at("sample").is_null()) {
      continue;
    }
    const Node& where = node->at("where_clause");
    const bool several = Has(where, "type", "CONJUNCTION_AND");
    for (const Node& test : several ? where.at("children") : Node::array({where})) {
      if (auto condition = ConditionOf(test)) {
        pushdown.filters.push_back({Folded(table), *std::move(condition),
                                    std::ranges::any_of(Descendants(test), IsTypedConstant)});
      }
    }
  }
  return pushdown;
}

}  // namespace

Result<ScanPushdown> ParseScanPushdown(std::string_view text) {
  return Parse("", text, ReadScanPushdown);
}

}  // namespace spile::sql
