#pragma once

#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include "sandbox/abap/field.h"
#include "sandbox/base/usage.h"

namespace sandbox::abap {

/// A dictionary object with its rows in one client, which lie in key order.
struct Table {
  std::string name;
  std::string text;
  /// TRANSP, POOL, CLUSTER, VIEW, INTTAB (a structure) or STOB (a CDS entity).
  std::string category = "TRANSP";
  std::vector<Field> fields;
  std::string cluster = "KOCLU";          ///< The table cluster that holds a cluster table.
  std::string entity;                     ///< Of the SQL view that a CDS entity generated.
  std::vector<std::string> associations;  ///< Listed among the fields, though they are none.
  bool forbidden = false;                 ///< The user has no authorisation for it.
  bool is_custom = false;                 ///< It was defined through the control API.
  Usage* usage = nullptr;                 ///< If set, counts the rows that selections look at.

  std::function<size_t()> size = [] { return 0; };
  std::function<Row(size_t position)> at;
  /// If set, only the positions that pass hold a row.
  std::function<bool(const Row&)> holds;

  /// Null if there is no such field.
  const Field* Find(std::string_view field) const;
  /// Without the client.
  std::vector<const Field*> Keys() const;
  bool HasClient() const { return fields.front().IsClient(); }
};

/// Fields, separated by commas: `NAME TYPE [LENGTH [DECIMALS]]`, then any of `key`, `alpha`,
/// `domain:NAME`, `ref:TABLE-FIELD` and `=CONSTANT`. Without `get` or a constant, they are initial.
struct Layout {
  std::string_view fields;
  std::string (*get)(const Row&) = nullptr;
};

Table Define(std::string name, std::string text, std::initializer_list<Layout> layout);

Table InCluster(std::string cluster, Table table);

/// Gives `table` `slots` positions for each row of `entity`, numbered in `item` if more than one.
Table Over(const DataSet& data, Entity entity, Table table, size_t slots = 1);

/// Stored texts, one for each field but the client.
using Cells = std::vector<std::string>;
Table Holding(Table table, std::vector<Cells> rows);

}  // namespace sandbox::abap
