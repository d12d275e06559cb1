#pragma once

#include <map>
#include <memory>
#include <string>

#include <arrow/type_fwd.h>

#include "spile/copy/table_settings.h"

namespace spile {

/// How an open object's rows become a table's: which rows, which columns, and under what names.
/// Members hold the source's names.
struct Projection {
  std::shared_ptr<SourceObject> object;
  Names columns;  ///< Those that are kept.
  Condition where;
  std::map<std::string, std::string> renames;
  bool lists_apart = false;  ///< Lists are staged with their rows, but stored in child tables.
  bool stamped = false;      ///< Rows get `kLoadedAtColumn`.

  const Description& description() const { return object->description(); }
  const Names& key() const { return description().key; }
  bool metered() const { return description().abilities.metered; }

  /// The table's name for a column.
  std::string NameOf(const std::string& column) const;
  Names NamesOf(const Names& source_names) const;

  /// The kept columns, under the table's names.
  std::vector<Column> TableColumns() const;

  /// Those of them that are amounts as SAP stores them.
  StoredAmounts Amounts() const;

  /// Of the batches that `Shape` makes, less `kDeleteColumn` and `kLoadedAtColumn`.
  Schema TableSchema() const;

  /// The table's: without the lists that are stored apart, and with any `kLoadedAtColumn`.
  Schema StoredSchema() const;

  /// Asks for the rows that also match `also`, with every column that is kept or checked.
  Query QueryFor(const Condition& also = {}) const;

  /// Which rows of a page belong. A source may run less of a condition than it was given.
  std::vector<bool> Belong(const arrow::RecordBatch& page) const;

  /// A page's rows in the table's columns, with `kDeleteColumn` if the page has it.
  Batch Shape(const arrow::RecordBatch& page) const;

  /// The same rows with no columns but the key and `more`.
  Projection Narrowed(const Names& more = {}) const;
};

/// Whether a table keeps the records of a feed as they come, to be summed.
bool WritesLog(const TableSettings& settings, const Projection& projection);

/// Opens a table's object, unless it is `open` already, and checks its settings against what the
/// source describes.
Result<Projection> Project(const TableSettings& settings, Source& source, const Context& context,
                           const std::shared_ptr<SourceObject>& open = nullptr);

}  // namespace spile
