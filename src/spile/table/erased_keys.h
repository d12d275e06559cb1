#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "spile/core/cell.h"
#include "spile/table/position.h"

namespace spile {

/// One of the columns by which erased rows are recognised.
struct ErasedColumn {
  std::string source;  ///< The source's name.
  std::string form;    ///< A `FormOf`. In another form, the same value may have another hash.

  bool operator==(const ErasedColumn&) const = default;
};

/// The table's key at the time of an erasure, or for a table without one the condition's columns.
using ErasedKey = std::vector<ErasedColumn>;

/// Differs for types, settings and masks under which one value of the column `source` has different
/// texts.
std::string FormOf(const arrow::DataType& type, const std::string& source,
                   const StoredSettings& settings, const StoredMasks& masks);

/// The keys of a table's erased rows, as salted hashes. Whoever has the salt can test a guess.
struct ErasedKeys {
  std::string salt = RandomUuid();
  std::vector<ErasedKey> keys;
  Micros latest = 0;  ///< When a key was last added.
  std::unordered_set<std::string> hashes;

  /// The hash of `cells`, which are values of `keys[key]`.
  std::string HashOf(size_t key, const Key& cells) const;

  /// Which rows of a source's page are erased. It must hold `Columns`.
  std::vector<bool> Find(const arrow::RecordBatch& page) const;

  /// Whether `cells`, of the source's columns `names`, are known to be an erased row's.
  bool Holds(const Names& names, const Key& cells) const;

  /// Whether a read that brought `sent` erased rows may show that the source has more than the
  /// `counted` ones. Each such row would hide a delete in the source's count.
  bool MayHaveReturned(int64_t sent, int64_t counted) const {
    return sent > 0 && counted < std::ssize(hashes);
  }

  /// The source's columns that any of the keys has.
  Names Columns() const;

  /// Removes the erased keys from a position's remembered rows and range bounds. `key` is the
  /// table's, as the source names it.
  void RemoveFrom(Position& position, const Names& key) const;

  std::string ToJson(bool with_hashes) const;

  /// Nothing if the text is of another kind. Fails if it has a later format.
  static Result<std::optional<ErasedKeys>> FromJson(const std::string& text);
};

}  // namespace spile
