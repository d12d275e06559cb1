#pragma once

#include <string>

#include "spile/model/csv/table.h"
#include "spile/model/expression.h"

namespace spile::model {

struct CsvSettings : csv::TableSettings {
  std::string decimal_separator;  ///< A point or a comma; empty if it is not known.
  std::string date_order;         ///< `dmy` or `mdy`; empty if the year comes first.

  /// Tells these settings from any others.
  std::string ToString() const;
};

/// CSV files in one temporary table, parsed once since checks read them several times. Every value
/// is text, so that no leading zero or digit is lost.
class CsvInput {
 public:
  explicit CsvInput(CsvSettings settings) : settings_(std::move(settings)) {}

  const std::string& table() const { return table_; }

  /// As for `Input`.
  const std::string& header_place() const { return header_place_; }
  Result<std::string> Notation(const std::string& column, CastTo target, sql::Database& database,
                               const Context& context) const;

  /// Adds the rows of the file at `path`, which must have the columns of the first.
  Status Load(const std::string& path, const std::string& name, sql::Database& database,
              const Context& context);

 private:
  Status RequireClearPoints(const std::string& column, sql::Database& database,
                            const Context& context) const;

  CsvSettings settings_;
  std::string table_;
  Names columns_;
  std::string header_place_;
  bool only_commas_ = true;  ///< As delimiters, which is how files with decimal points are saved.
};

}  // namespace spile::model
