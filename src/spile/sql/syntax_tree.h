#pragma once

#include <functional>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "spile/core/condition.h"

// Internal to this folder. Readers of a tree let the JSON library throw on an unforeseen shape.
namespace spile::sql {

/// A node of the tree that DuckDB's `json_serialize_sql` writes.
using Node = nlohmann::json;

/// Hands `read` the tree of `prefix` and `text`, which together must be one SELECT.
Status VisitTree(std::string_view prefix, std::string_view text,
                 const std::function<Status(const Node&)>& read);

template <typename T>
Result<T> Parse(std::string_view prefix, std::string_view text, Result<T> (*read)(const Node&)) {
  T value;
  SPILE_TRY(VisitTree(prefix, text, [&](const Node& tree) -> Status {
    SPILE_ASSIGN(value, read(tree));
    return {};
  }));
  return value;
}

/// `root`, and every object and array within it.
std::vector<const Node*> Descendants(const Node& root);

std::string Text(const Node& node, const char* key);
bool Has(const Node& node, const char* key, const char* value);

/// The name of the column that `expression` is.
Result<std::string> ColumnOf(const Node& expression);

/// What users would call an expression, for messages.
std::string Describe(const Node& expression);

struct Constant {
  std::string text;
  bool unquoted = false;
};

/// The exact value of a literal, or of a cast that does not change one.
Result<Constant> ConstantOf(const Node& expression);

Result<Condition> ConditionOf(const Node& expression, int depth = 0);

}  // namespace spile::sql
