#pragma once

#include <map>
#include <memory>
#include <string>

#include <arrow/type_fwd.h>

#include "spile/table/batch_transform.h"
#include "spile/table/table_settings.h"

namespace spile {

struct ErasedKeys;

/// How an open object's rows become a table's: which rows, which columns, and under what names.
/// Members hold the source's names.
struct Projection {
  std::shared_ptr<SourceObject> object;
  Names columns;  ///< Those that are kept.
  Condition where;
  std::map<std::string, std::string> renames;
  bool lists_apart = false;  ///< Lists are staged with their rows, but stored in child tables.
  std::vector<std::shared_ptr<const BatchTransform>> transforms;
  std::shared_ptr<const ErasedKeys> erased;  ///< May be null.

  const Description& description() const { return object->description(); }
  const Names& key() const { return description().key; }
  const Capabilities& capabilities() const { return description().capabilities; }

  /// The table's name for a column.
  std::string NameOf(const std::string& column) const;
  Names NamesOf(const Names& source_names) const;

  /// A bound condition under the table's names; nothing if it reads a column that is not kept.
  std::optional<Condition> InTable(Condition condition) const;

  /// The kept columns, under the table's names.
  std::vector<Column> TableColumns() const;

  /// Those of them that are amounts as SAP stores them.
  StoredAmounts Amounts() const;

  /// The kept columns and `_rescued`, before any transform.
  Schema TableSchema() const;

  /// The table's: without the lists that are stored apart, and after the transforms.
  Schema StoredSchema() const;

  /// Asks for the rows that also match `also`, with every column that is kept or checked.
  Query QueryFor(const Condition& also = {}) const;

  /// Which rows of a page match `where`. A source may run less of a condition than it was given.
  std::vector<bool> Belong(const arrow::RecordBatch& page) const;

  /// Which rows of a page have been erased, and are to be left out.
  std::vector<bool> Erased(const arrow::RecordBatch& page) const;

  /// A page's rows in the table's columns and transformed, with `kDeleteColumn` if the page has it.
  Batch Shape(const arrow::RecordBatch& page) const;

  /// The same rows with no columns but the key and `more`.
  Projection Narrowed(const Names& more = {}) const;
};

/// Checks a table's settings against what its source describes. The markers of a feed are plain
/// columns unless the table `follows_feed`.
Result<Projection> Project(const TableSettings& settings, std::shared_ptr<SourceObject> object,
                           bool follows_feed, const Context& context);

/// The rows whose cells have the texts in `keys`. Fails if one does not fit its column's type.
Result<Batch> BatchOfKeys(std::span<const Column> columns, std::span<const Key> keys);

}  // namespace spile
