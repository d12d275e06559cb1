#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "spile/core/column.h"
#include "spile/mask/keyed_hash.h"
#include "spile/mask/mask.h"

namespace spile {

/// A mask on a column, or on a member within a nested one.
struct ColumnMask {
  std::string column;  ///< As the source spells it.
  Names members;       ///< Lead through structs. Lists on the way are entered.
  Mask mask = Mask::kBlank;
  bool spares_hashes = false;  ///< A value that looks like a hash is taken for one.

  /// The column and the members, joined as `flatten` joins them.
  std::string Name() const;
};

/// Finds `name` among `columns`, in any letter case. A dot or an underscore leads to a member.
Result<ColumnMask> FindMasked(std::span<const Column> columns, const std::string& name, Mask mask);

/// Replaces the values of masked columns, also in `_rescued`. May be used from several threads.
///
/// A hash is that of the value's `CellText`. Null and empty text stay as they are.
class Masker {
 public:
  /// Gives the source's name for a column of a batch.
  using SourceName = std::function<std::string(const arrow::Field&)>;

  /// `hash` is needed if one of `masks` hashes.
  Masker(std::vector<ColumnMask> masks, std::optional<KeyedHash> hash)
      : masks_(std::move(masks)), hash_(std::move(hash)) {}

  const std::vector<ColumnMask>& masks() const { return masks_; }
  StoredMasks Stored() const;

  /// `rows` need not hold every masked column.
  Result<Batch> Apply(const Batch& rows, const SourceName& source_name = nullptr) const;

  /// The schema that `Apply` gives rows of the schema `before`.
  Result<Schema> SchemaAfter(const Schema& before, const SourceName& source_name = nullptr) const;

 private:
  using Array = std::shared_ptr<arrow::Array>;

  Result<Array> MaskArray(const Array& values, const ColumnMask& mask, size_t depth) const;
  Result<Array> HashValues(const arrow::Array& values, bool spares_hashes) const;
  Result<Array> MaskRescued(const Array& rescued, const Names& plain_columns) const;
  const ColumnMask* MaskOfRescued(std::string_view name, const Names& plain_columns) const;

  std::vector<ColumnMask> masks_;
  std::optional<KeyedHash> hash_;
};

/// How `StoredMasks` spells a hash under that key.
std::string StoredHash(const KeyedHash& hash);

}  // namespace spile
