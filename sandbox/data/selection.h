#pragma once

#include <vector>

#include "sandbox/base/random.h"
#include "sandbox/data/condition.h"
#include "sandbox/data/table.h"

namespace sandbox {

struct Ordering {
  const Column* column;
  bool descending = false;
};

/// The rows of a table that meet a condition. Comparisons of the first key column are binary
/// searches, and the rest of the condition is tested only on the rows that they leave.
class Selection {
 public:
  /// Positions from `begin`, up to but without `end`.
  struct Range {
    size_t begin, end;
  };

  /// `table` must outlive the selection.
  Selection(const Table& table, const Condition& condition);

  size_t Count() const;

  /// Keeps so many rows, by key.
  void KeepFirst(size_t rows);
  /// Drops those rows that are every `nth` of the table.
  void DropEvery(size_t nth);

  /// The positions of up to `take` rows after the first `skip`. Ties keep their key order.
  std::vector<size_t> Window(const std::vector<Ordering>& order, size_t skip, size_t take) const;
  /// The same in an order that differs with each call, as from a database that was given none.
  std::vector<size_t> ShuffledWindow(Random& random, size_t skip, size_t take) const;

 private:
  std::vector<size_t> InKeyOrder(size_t skip, size_t take) const;
  std::vector<size_t> Sorted(const std::vector<Ordering>& order, size_t skip, size_t take) const;

  const Table& table_;
  std::vector<Range> ranges_;  // Ascending and disjoint.
};

}  // namespace sandbox
