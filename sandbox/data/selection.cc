#include "sandbox/data/selection.h"

#include <algorithm>
#include <numeric>

namespace sandbox {
namespace {

using Range = Selection::Range;
using Ranges = std::vector<Range>;

/// Adds a range that begins no earlier than the last one.
void Add(Ranges& ranges, Range range) {
  if (range.begin >= range.end) return;
  if (!ranges.empty() && range.begin <= ranges.back().end) {
    ranges.back().end = std::max(ranges.back().end, range.end);
  } else {
    ranges.push_back(range);
  }
}

bool IsSearchable(const Table& table, const Condition& condition) {
  return condition.column == table.columns.data() && condition.column->key &&
         condition.op != Operator::kNe && condition.op != Operator::kLike &&
         !std::holds_alternative<std::monostate>(condition.value);
}

bool HasSearchable(const Table& table, const Condition& condition) {
  return IsSearchable(table, condition) ||
         std::ranges::any_of(condition.operands,
                             [&](const Condition& part) { return HasSearchable(table, part); });
}

/// The first position whose key is at least `value`, or with `beyond`, greater than it.
size_t Search(const Table& table, const Value& value, bool beyond) {
  size_t low = 0;
  size_t high = table.size;
  while (low < high) {
    const size_t middle = std::midpoint(low, high);
    const Value key = table.columns.front().get(table.at(middle));
    if (beyond ? key <= value : key < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Range KeyRange(const Table& table, const Condition& condition) {
  const Operator op = condition.op;
  const bool open_below = op == Operator::kLt || op == Operator::kLe;
  const bool open_above = op == Operator::kGt || op == Operator::kGe;
  return {open_below ? 0 : Search(table, condition.value, op == Operator::kGt),
          open_above ? table.size : Search(table, condition.value, op != Operator::kLt)};
}

/// The part of `within` that meets the condition.
Ranges Narrow(const Table& table, const Condition& condition, Ranges within) {
  Ranges found;
  if (IsSearchable(table, condition)) {
    const Range keys = KeyRange(table, condition);
    for (const Range& range : within) {
      Add(found, {std::max(range.begin, keys.begin), std::min(range.end, keys.end)});
    }
  } else if (condition.op == Operator::kAnd) {
    for (bool searchable : {true, false}) {
      for (const Condition& part : condition.operands) {
        if (HasSearchable(table, part) == searchable) within = Narrow(table, part, within);
      }
    }
    return within;
  } else if (condition.op == Operator::kOr && HasSearchable(table, condition)) {
    Ranges all;
    for (const Condition& part : condition.operands) all.append_range(Narrow(table, part, within));
    std::ranges::sort(all, {}, &Range::begin);
    for (const Range& range : all) Add(found, range);
  } else {
    for (const Range& range : within) {
      for (size_t position = range.begin; position < range.end; ++position) {
        if (condition.Matches(table.at(position))) Add(found, {position, position + 1});
      }
    }
  }
  return found;
}

/// Whether `order` is the start of the key, all in one direction.
bool FollowsKey(const Table& table, const std::vector<Ordering>& order, bool descending) {
  const std::vector<const Column*> keys = table.Keys();
  for (size_t i = 0; i < std::min(order.size(), keys.size()); ++i) {
    if (order[i].column != keys[i] || order[i].descending != descending) return false;
  }
  return order.empty() || !keys.empty();
}

}  // namespace

Selection::Selection(const Table& table, const Condition& condition)
    : table_(table), ranges_(Narrow(table, condition, {{0, table.size}})) {}

size_t Selection::Count() const {
  size_t count = 0;
  for (const Range& range : ranges_) count += range.end - range.begin;
  return count;
}

void Selection::KeepFirst(size_t rows) {
  for (Range& range : ranges_) {
    range.end = std::min(range.end, range.begin + rows);
    rows -= range.end - range.begin;
  }
}

void Selection::DropEvery(size_t nth) {
  Ranges kept;
  for (size_t position : InKeyOrder(0, Count())) {
    if ((position + 1) % nth != 0) Add(kept, {position, position + 1});
  }
  ranges_ = std::move(kept);
}

std::vector<size_t> Selection::Window(const std::vector<Ordering>& order, size_t skip,
                                      size_t take) const {
  const size_t count = Count();
  if (skip >= count) return {};
  take = std::min(take, count - skip);
  if (FollowsKey(table_, order, false)) return InKeyOrder(skip, take);
  if (!FollowsKey(table_, order, true) || order.size() < table_.Keys().size()) {
    return Sorted(order, skip, take);
  }
  std::vector<size_t> positions = InKeyOrder(count - skip - take, take);
  std::ranges::reverse(positions);
  return positions;
}

std::vector<size_t> Selection::ShuffledWindow(Random& random, size_t skip, size_t take) const {
  std::vector<size_t> all = InKeyOrder(0, Count());
  take = std::min(take, all.size() - std::min(skip, all.size()));
  for (size_t i = 0; i < take; ++i) std::swap(all[i], all[i + random.Below(all.size() - i)]);
  all.resize(take);
  return all;
}

std::vector<size_t> Selection::InKeyOrder(size_t skip, size_t take) const {
  std::vector<size_t> positions;
  for (const Range& range : ranges_) {
    const size_t skipped = std::min(skip, range.end - range.begin);
    skip -= skipped;
    for (size_t at = range.begin + skipped; at < range.end && positions.size() < take; ++at) {
      positions.push_back(at);
    }
  }
  return positions;
}

std::vector<size_t> Selection::Sorted(const std::vector<Ordering>& order, size_t skip,
                                      size_t take) const {
  const std::vector<size_t> all = InKeyOrder(0, Count());
  std::vector<Value> values;
  values.reserve(all.size() * order.size());
  for (size_t position : all) {
    const Row row = table_.at(position);
    for (const Ordering& ordering : order) values.push_back(ordering.column->get(row));
  }
  const auto before = [&](size_t a, size_t b) {
    for (size_t i = 0; i < order.size(); ++i) {
      const auto sign = values[a * order.size() + i] <=> values[b * order.size() + i];
      if (sign != 0) return (sign < 0) != order[i].descending;
    }
    return a < b;
  };

  std::vector<size_t> ranks(all.size());
  std::ranges::iota(ranks, 0);
  const auto first = ranks.begin() + static_cast<ptrdiff_t>(skip);
  const auto last = first + static_cast<ptrdiff_t>(take);
  std::nth_element(ranks.begin(), last, ranks.end(), before);
  std::nth_element(ranks.begin(), first, last, before);
  std::sort(first, last, before);

  std::vector<size_t> positions;
  for (auto rank = first; rank != last; ++rank) positions.push_back(all[*rank]);
  return positions;
}

}  // namespace sandbox
