#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "spile/destination/destination.h"
#include "spile/model/csv_input.h"
#include "spile/storage/store.h"

namespace spile::model {

struct InputVersion {
  std::optional<int64_t> number;  ///< A table's. Plain files have none.
  std::string fingerprint;        ///< Tells apart even two tables with the same number.

  bool operator==(const InputVersion&) const = default;
};

/// A short, stable digest.
std::string Fingerprint(std::string_view text);

/// Rows that a model reads, as they stood when this was made. It serves one database.
class Input {
 public:
  virtual ~Input() = default;

  virtual InputVersion version() const = 0;
  virtual Result<Schema> Columns(sql::Database& database, const Context& context) = 0;

  /// What may follow FROM, with at least `columns`. With none, it has every column and no row.
  virtual Result<std::string> Relation(const Names& columns, sql::Database& database,
                                       const Context& context) = 0;

  /// The place of the header line, for CSV; otherwise empty.
  virtual std::string HeaderPlace() const { return ""; }

  /// The SQL function that makes the text in `column` fit for a cast; empty if it needs none. Fails
  /// with `kData` if the text could mean two numbers. `Columns` comes first.
  virtual Result<std::string> Notation(const std::string& /*column*/, CastTo /*target*/,
                                       sql::Database& /*database*/, const Context& /*context*/) {
    return "";
  }

  /// Fails if the rows are no longer those of `version`.
  virtual Status CheckUnchanged() { return {}; }
};

/// `table` must exist. `origin` changes if another table takes its place.
std::shared_ptr<Input> TableInput(std::unique_ptr<Table> table, std::string_view origin);

/// One entry of a model's `inputs`.
struct FileSettings {
  enum class Kind { kParquet, kCsv, kDelta };

  Kind kind = Kind::kParquet;
  Store store;  ///< A file or a folder.
  CsvSettings csv;
};

/// Parquet or CSV files.
Result<std::shared_ptr<Input>> FileInput(const FileSettings& settings);

}  // namespace spile::model
