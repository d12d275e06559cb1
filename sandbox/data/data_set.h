#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sandbox/base/random.h"
#include "sandbox/base/result.h"
#include "sandbox/base/time.h"

namespace sandbox {

enum class Entity { kCustomer, kOrder, kOrderItem, kDelivery, kDeliveryItem };

/// All that is stored of a customer or an order. Every other value is derived, in values.h.
struct Revision {
  Ticks created = 0;
  Ticks changed = 0;    ///< Equals `created` until the first change.
  int64_t counter = 0;  ///< Grows with every change to any order.
  int customer = 0;
  int version = 0;  ///< How often it has changed.
  int items = 0;    ///< None while the order does not exist.
  int silent = 0;   ///< How often it has changed with no sign of it.

  int Edits() const { return version + silent; }
};

/// A row of any entity, at one moment. Items and deliveries carry their order's id and revision.
struct Row {
  uint64_t seed = 0;
  int id = 0;
  int item = 0;  ///< From 1; 0 in a header.
  Revision revision;
};

/// Orders to change: those in `ids`, and `count` more chosen at random, as far as there are any.
struct Choice {
  int count = 0;
  std::vector<int> ids;
};

struct Change {
  Choice insert, update, late, remove;
  Ticks lateness = 5 * kMinute;  ///< How far the stamps of `late` updates lie in the past.
  Choice silent;  ///< Updates that move no stamp or counter, and that no change feed reports.
};

/// The ids that a change reached. No order is in two lists.
struct Touched {
  std::vector<int> inserted, updated, late, deleted, silent, customers;
};

struct JournalEntry {
  int order;
  Revision before, after;
};

/// The business data behind every protocol. Not thread-safe.
class DataSet {
 public:
  static constexpr int kMaxOrderId = 20'000'000;

  DataSet(uint64_t seed, int orders);

  size_t Size(Entity entity) const { return Index(entity).size(); }
  /// Rows lie in the byte order of their keys.
  Row At(Entity entity, size_t position) const;
  /// The rows that an order had in `entity` at one revision.
  std::vector<Row> RowsOf(Entity entity, int order, const Revision& revision) const;

  /// Changes orders with their items, deliveries and customers, or else changes nothing.
  Result<Touched> Apply(const Change& change, Ticks now);
  /// Every change to an order, oldest first.
  const std::vector<JournalEntry>& Journal() const { return journal_; }

 private:
  const std::vector<int>& Index(Entity entity) const { return indexes_[static_cast<int>(entity)]; }
  bool Exists(int order) const;
  Result<> Validate(const Change& change) const;
  std::vector<int> Choose(const Choice& choice, std::vector<int>& candidates);
  int FreeOrderId();
  void Insert(int order, Ticks now);
  void Update(int order, Ticks stamp);
  void Store(int order, Revision revision);
  void Reindex();

  uint64_t seed_;
  Random random_;
  int64_t counter_ = (int64_t{1} << 53) + 1;  // Too large for a double to count on from.
  std::vector<Revision> customers_;
  std::vector<Revision> orders_;  // By id, with gaps.
  std::array<std::vector<int>, 5> indexes_;
  std::vector<JournalEntry> journal_;
};

}  // namespace sandbox
