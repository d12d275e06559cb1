#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "sandbox/abap/table.h"

namespace sandbox::abap {

/// A field's name and a stored text for it.
struct Assignment {
  std::string_view field, text;
};

/// The rows of a table that programs write to. A row keeps its number for ever, and a column that
/// was never filled takes no memory. A field that is named must exist. Not thread-safe.
class Store {
 public:
  struct Changes {
    std::vector<int> inserted, updated, removed;
  };

  explicit Store(Table definition);

  const Table& Definition() const { return definition_; }
  bool Has(std::string_view field) const { return positions_.contains(field); }
  size_t Position(std::string_view field) const { return positions_.find(field)->second; }

  /// In key order. Valid until the next change.
  const std::vector<int>& Rows() const;
  /// `key` has a value for each key field but the client.
  std::optional<int> Find(const Cells& key) const;
  std::string Get(int row, size_t position) const { return std::string(View(row, position)); }
  std::string Get(int row, std::string_view field) const { return Get(row, Position(field)); }
  /// Sorts rows by the fields at `positions`.
  void Sort(std::vector<int>& rows, std::span<const size_t> positions) const;

  /// The row's key must be new, and complete before the next read.
  int Insert(std::initializer_list<Assignment> values);
  void Set(int row, std::initializer_list<Assignment> values);
  void Remove(std::span<const int> rows);
  /// Takes the rows of an earlier copy.
  void Restore(const Store& copy);

  /// Grows with every change.
  uint64_t Version() const { return version_; }
  /// What has happened since the last call.
  Changes TakeChanges();

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  struct Column {
    uint32_t initial;             // In `texts_`, as the cells are.
    std::vector<uint32_t> cells;  // By row. It may end early.
  };

  uint32_t Keep(std::string_view text);
  std::string_view TextAt(uint32_t offset) const;
  std::string_view View(int row, size_t position) const;
  std::partial_ordering Order(size_t position, std::string_view a, std::string_view b) const;
  bool Before(int a, int b, std::span<const size_t> positions) const;

  Table definition_;
  std::unordered_map<std::string, size_t, NameHash, std::equal_to<>> positions_;
  std::vector<size_t> key_;
  std::vector<Column> columns_;
  std::string texts_;             // Each after its length.
  std::vector<uint32_t> recent_;  // Texts by their hash, so that most repeats are kept once.
  int count_ = 0;
  uint64_t version_ = 1;

  mutable std::vector<int> order_;
  mutable int ordered_ = 0;  // Later rows are not yet in `order_`.

  int reported_ = 0;  // Later rows count as inserted.
  std::set<int> updated_;
  std::vector<int> removed_;
};

/// The table that shows the store as it is at each read. A row's `id` is its number.
Table Showing(const std::shared_ptr<Store>& store);

}  // namespace sandbox::abap
