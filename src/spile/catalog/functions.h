#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "spile/sql/database.h"

// The functions that spile adds to SQL, in models and in `spile sql` alike.
namespace spile {

inline constexpr char kTrueAmount[] = "true_amount";

struct SqlFunction {
  /// One of SAP's tables that it reads.
  struct Read {
    std::string table;
    Names fields;
    bool optional = false;
  };

  /// By the name of SAP's table, what may follow FROM. An optional table may be missing.
  using Copies = std::map<std::string, std::string>;

  std::string name;
  std::string parameters;   ///< Of its macro, in parentheses.
  std::vector<Read> reads;  ///< The first tells which job it belongs to.

  /// Gives the macro's body, and defines all that this needs.
  Result<std::string> (*body)(const Copies&, sql::Database&, const Context&) = nullptr;

  /// A body of the same type that reads no table, for planning. It hashes the function's name and
  /// arguments, by which `model/plan` recognises it.
  std::string stand_in;

  /// Whether one system's tables may be wanted for another's rows, as a group's rates are.
  bool serves_other_systems = false;

  /// Creates the macro under the name `called`, unless that is taken.
  Status Define(const std::string& called, std::string_view macro_body, sql::Database& database,
                const Context& context) const;

  /// A body that fails with `message`.
  static std::string Failing(std::string_view message);
};

/// Those that `sql` seems to call.
std::vector<const SqlFunction*> FunctionsIn(std::string_view sql);

}  // namespace spile
