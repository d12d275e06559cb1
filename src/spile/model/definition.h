#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spile/core/text.h"

// A model as the project file has it; docs/reference/models.md explains each key. Nothing here is
// known to be right until it is checked. Every `place` is `file:line`, or empty.
namespace spile::model {

struct ColumnSpec {
  std::string name;
  std::string value;  ///< A field such as `LIPS.VBELN`, or a SQL expression.
  std::string type;   ///< Empty for that of the value.
  std::string description;
  bool allow_double = false;
  bool allow_unscaled = false;
  std::string place;
};

struct JoinSpec {
  std::string alias;
  std::string table;  ///< `JOB.TABLE`, `MODEL.TABLE`, or the name of one of the model's inputs.
  Names using_fields;
  std::string on;     ///< A SQL condition, instead of `using_fields` or besides them.
  std::string first;  ///< Of several matches, takes the one with the least value in this field.
  bool inner = false;
  bool allow_multiply = false;
  bool allow_drop = false;
  std::string place;
  bool all_versions = false;  ///< Of a history. Otherwise only its current rows are read.
};

/// Says that `columns`, unless one is null, hold the key of another table of the model.
struct Relationship {
  std::string name;
  std::string table;
  Names columns;
  bool enforce = true;
  std::string place;
};

/// One of the two queries whose sums a reconciliation compares.
struct SideSpec {
  std::string name;
  std::string sql;
};

/// Has one of `from`, `sql` and `sides`.
struct TableSpec {
  std::string name;
  std::string description;
  std::string from;  ///< Like `JoinSpec::table`. Expressions call it by `PrimaryAlias`.
  std::vector<JoinSpec> joins;
  std::string where;
  bool aggregate = false;  ///< One row for each combination of the columns that are no aggregates.
  Names key;
  std::vector<ColumnSpec> columns;
  std::vector<Relationship> relationships;
  std::string place;
  std::string alias;          ///< The key `as`. Usually empty.
  bool all_versions = false;  ///< As in `JoinSpec`, for `from`.
  bool writes_history = false;
  std::string max_delete;  ///< As written. Empty for the default.

  std::string sql;
  std::vector<SideSpec> sides;  ///< None, or two.
  Names sums;                   ///< The columns in which they must agree, for each key.

  bool IsReconciliation() const { return !sides.empty(); }
  bool IsQuery() const { return !sql.empty() || IsReconciliation(); }
};

/// By name. SQL has each as `$NAME`.
using Parameters = std::map<std::string, std::string>;

struct Definition {
  std::string name;
  std::string description;
  std::string destination;  ///< May be empty while the project has only one.
  std::string currencies;   ///< The copy of TCURX for `true_amount`; empty to have it found.
  std::vector<TableSpec> tables;
  std::string place;
  Parameters parameters;
};

/// The last part of a source's name: `LIPS` for `deliveries.LIPS`.
inline std::string AliasOf(std::string_view source) {
  return std::string(source.substr(source.rfind('.') + 1));
}

inline std::string PrimaryAlias(const TableSpec& table) {
  return table.alias.empty() ? AliasOf(table.from) : table.alias;
}

/// The item called `name` in any letter case, or null.
template <typename T>
const T* Named(const std::vector<T>& items, std::string_view name) {
  for (const T& item : items) {
    if (EqualsIgnoringCase(item.name, name)) return &item;
  }
  return nullptr;
}

template <typename T>
Names NamesIn(const std::vector<T>& items) {
  Names names;
  for (const T& item : items) names.push_back(item.name);
  return names;
}

}  // namespace spile::model
