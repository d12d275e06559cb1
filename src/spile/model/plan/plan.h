#pragma once

#include <compare>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spile/sql/database.h"

// What a query does to each column, as read from DuckDB's plan of it. There, names are resolved,
// stars and macros expanded, and every value has its type.
namespace spile::model::plan {

struct Field {
  std::string source;  ///< `SCHEMA.TABLE`, or only the table's name if it is in `main`.
  std::string name;

  auto operator<=>(const Field&) const = default;
};

/// What reaches a value.
struct Flow {
  std::set<Field> origins;

  /// The stored amounts whose scale it carries. A product carries both; a ratio cancels them.
  std::vector<Field> amounts;

  std::string through_double;  ///< How a decimal passes through a double on the way, if one does.
  std::string lossy_cast;      ///< A cast on the way that may round or misread a value, if any.
};

/// A column of one of a step's inputs, after casts to the types named.
struct Copy {
  size_t input = 0;
  size_t column = 0;
  Names casts;
};

/// One operator of a plan.
struct Step {
  struct Column {
    Flow flow;

    /// Is set only if the rows that have some value here depend on no rows of that input but those
    /// that have it there.
    std::optional<Copy> copy;

    bool padded = false;  ///< An outer join also gives it null, for rows of the other input.
  };

  /// `kSums` groups rows one way, and gives only exact sums and counts of them.
  enum class Kind { kOther, kProjection, kFilter, kSums };

  Kind kind = Kind::kOther;
  size_t groups = 0;  ///< Of `kSums`, how many of its first columns tell a group.

  std::vector<std::shared_ptr<const Step>> inputs;
  std::vector<Column> columns;
  bool is_union = false;  ///< Each column is the same one of every input.

  /// Of a join's two inputs, the columns in which all matches are equal.
  std::vector<std::pair<Copy, Copy>> equalities;

  std::string source;  ///< Of a scan, whose columns each have one origin.
};

struct Plan {
  std::shared_ptr<const Step> root;
  std::map<std::string, Names> fields;  ///< Those that it reads, by source.
  std::vector<Field> tested_amounts;    ///< Stored amounts that a filter or a join compares.
};

/// What is known of the sources.
struct Facts {
  std::function<bool(const Field&)> is_stored_amount;
  std::function<bool(const std::string& source)> has_own_notation;  ///< Of numbers and dates.
};

/// `select` must read only plain tables of `database`. Runs none of it. Fails with `kUsage`.
Result<Plan> ReadPlan(std::string_view select, const Facts& facts, sql::Database& database);

}  // namespace spile::model::plan
