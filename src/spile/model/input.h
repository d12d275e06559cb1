#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "spile/core/stored_amount.h"
#include "spile/destination/versioned_table.h"
#include "spile/model/csv/table.h"
#include "spile/model/definition.h"
#include "spile/model/expression.h"
#include "spile/storage/store.h"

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
  const std::string& header_place() const { return header_place_; }  ///< "line 1 of FILE".

  /// The SQL function that makes the text in `column` fit for a cast; empty if it needs none. Fails
  /// with `kData` if the text could mean two numbers.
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

/// By column or member, a text that changes whenever the mask behind its values does.
using InputMasks = std::map<std::string, std::string>;

/// Stands in `InputMasks` for columns that are not known.
inline constexpr char kAnyColumn[] = "*";

/// Whether `masked` names `column`, or a member of it.
inline bool IsWithin(const std::string& masked, const std::string& column) {
  return masked == column || masked.starts_with(column + "_");
}

struct InputVersion {
  std::optional<int64_t> number;  ///< A table's, for users to see. Plain files have none.
  std::string fingerprint;        ///< Changes whenever the rows do.
  InputMasks masks;
};

/// A short, stable digest.
std::string Fingerprint(std::string_view text);

/// Rows that a model reads, as they stood when this was made.
class Input {
 public:
  virtual ~Input() = default;

  virtual InputVersion version() const = 0;
  virtual Result<Schema> Columns(sql::Database& database, const Context& context) = 0;

  /// What may follow FROM, with at least `columns`. With none, it has every column and no row.
  virtual Result<std::string> Relation(const Names& columns, sql::Database& database,
                                       const Context& context) = 0;

  /// The same for what `scan` needs, which names columns and has no `where`.
  virtual Result<std::string> Search(const Scan& scan, sql::Database& database,
                                     const Context& context) {
    return Relation(scan.columns, database, context);
  }

  /// Whether it may serve several databases, on several threads.
  virtual bool IsShareable() const { return false; }

  /// Null unless the rows come from CSV files. `Columns` comes first.
  virtual const CsvInput* csv() const { return nullptr; }

  /// Every version of a history's rows, with their times. Null for any other input.
  virtual std::shared_ptr<Input> AllVersions() const { return nullptr; }

  /// How many rows it has, if that is known without reading them.
  virtual std::optional<int64_t> rows() const { return std::nullopt; }

  /// The files that have changed since an earlier version, with at least `columns`. Nothing if that
  /// cannot be told.
  virtual std::optional<ChangedFiles> Since(const InputVersion& /*earlier*/,
                                            const Names& /*columns*/, sql::Database& /*database*/,
                                            const Context& /*context*/) const {
    return std::nullopt;
  }

  /// Fails if the rows are no longer those of `version`.
  virtual Status CheckUnchanged() { return {}; }
};

/// `table` must exist. Of a history, the input has the current rows.
Result<std::shared_ptr<Input>> TableInput(std::unique_ptr<Table> table, const Context& context);

/// One entry of a model's `inputs`.
struct FileSettings {
  enum class Kind { kParquet, kCsv, kDelta };

  Kind kind = Kind::kParquet;
  Store store;  ///< A file or a folder.
  CsvSettings csv;
};

/// Parquet or CSV files. Those in `project_folder` keep their version when it is moved.
Result<std::shared_ptr<Input>> FileInput(const FileSettings& settings,
                                         const std::string& project_folder);

/// Where the columns of one of a model's sources come from.
struct Provenance {
  std::optional<Definition> model;             ///< Of a model's table, for which the rest is empty.
  std::string object;                          ///< The SAP table that it is a copy of, if any.
  std::map<std::string, std::string> renames;  ///< By SAP's name.
  StoredAmounts amounts;

  /// The source's name for one of SAP's fields.
  std::string NameOf(const std::string& field) const;

  /// Guesses the amounts from SAP's common field names, for a source without a dictionary.
  void AssumeCommonAmounts();
};

}  // namespace spile::model
