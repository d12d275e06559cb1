#include "sandbox/abap/select.h"

#include <algorithm>
#include <optional>

namespace sandbox::abap {
namespace {

using enum Operator;

bool Holds(Operator op, std::partial_ordering order) {
  if (order == 0) return op == kEq || op == kLe || op == kGe;
  return op == kNe || (order < 0 ? op == kLt || op == kLe : op == kGt || op == kGe);
}

bool Matches(const Where& where, const Row& row) {
  const auto matches = [&](const Where& operand) { return Matches(operand, row); };
  if (where.op == kAnd) return std::ranges::all_of(where.operands, matches);
  if (where.op == kOr) return std::ranges::any_of(where.operands, matches);
  if (where.op == kNot) return !matches(where.operands.front());
  const std::string value = where.field->get(row);
  if (where.op == kLike) return IsLike(value, where.value, where.escape);
  return Holds(where.op, where.field->Compare(value, where.value));
}

/// Which rows of a stretch pass.
enum Verdict { kNone, kSome, kAll };

/// The least and greatest value of a key field in a stretch.
struct Bounds {
  const Field* field;
  std::string low, high;
};

Verdict Judge(const Where& where, const std::vector<Bounds>& known) {
  if (where.op == kNot) return static_cast<Verdict>(kAll - Judge(where.operands.front(), known));
  if (where.op == kAnd || where.op == kOr) {
    Verdict verdict = where.op == kAnd ? kAll : kNone;
    for (const Where& operand : where.operands) {
      const Verdict next = Judge(operand, known);
      verdict = where.op == kAnd ? std::min(verdict, next) : std::max(verdict, next);
    }
    return verdict;
  }
  const auto bounds = std::ranges::find(known, where.field, &Bounds::field);
  if (bounds == known.end() || where.op == kLike) return kSome;
  const auto low = where.field->Compare(bounds->low, where.value);
  const auto high = where.field->Compare(bounds->high, where.value);
  const bool passes = Holds(where.op, low);
  const bool between = low < 0 && high > 0;
  if (between || passes != Holds(where.op, high)) return kSome;
  return passes ? kAll : kNone;
}

/// Whether the condition holds a long list of alternatives, such as the keys of documents.
bool HasLongList(const Where& where) {
  constexpr size_t kShortList = 4;
  return (where.op == kOr && where.operands.size() > kShortList) ||
         std::ranges::any_of(where.operands, HasLongList);
}

/// The condition without the alternatives that no row of a stretch meets.
Where Pruned(const Where& where, const std::vector<Bounds>& known) {
  Where pruned{where.op, {}, where.field, where.value, where.escape};
  for (const Where& operand : where.operands) {
    if (where.op == kOr && Judge(operand, known) == kNone) continue;
    pruned.operands.push_back(Pruned(operand, known));
  }
  return pruned;
}

struct Scan {
  static constexpr size_t kShortStretch = 8;

  const Table& table;
  Random* shuffle;
  /// Takes positions that all pass. False ends the scan.
  std::function<bool(size_t begin, size_t end)> take;
  std::vector<const Field*> keys = table.Keys();

  /// A key field is bounded only where those before it have a single value.
  std::vector<Bounds> BoundsOf(size_t begin, size_t end) const {
    const Row first = table.at(begin);
    const Row last = table.at(end - 1);
    std::vector<Bounds> known;
    for (const Field* key : keys) {
      known.push_back({key, key->get(first), key->get(last)});
      if (known.back().low != known.back().high) break;
    }
    return known;
  }

  bool Visit(const Where& given, size_t begin, size_t end, Verdict verdict) const {
    std::optional<Where> pruned;
    if (verdict == kSome && end - begin > kShortStretch) {
      const std::vector<Bounds> known = BoundsOf(begin, end);
      verdict = Judge(given, known);
      if (verdict == kSome && HasLongList(given)) pruned = Pruned(given, known);
    }
    const Where& where = pruned ? *pruned : given;
    if (verdict == kNone || begin == end) return true;
    if (verdict == kAll && !shuffle && !table.holds) return take(begin, end);
    if (end - begin == 1) {
      const Row row = table.at(begin);
      const bool passes =
          (!table.holds || table.holds(row)) && (verdict == kAll || Matches(where, row));
      if (passes) return take(begin, end);
      if (table.usage && Judge(where, BoundsOf(begin, end)) != kNone) ++table.usage->scanned;
      return true;
    }
    const size_t middle = begin + (end - begin) / 2;
    if (shuffle && shuffle->Chance(0.5)) {
      return Visit(where, middle, end, verdict) && Visit(where, begin, middle, verdict);
    }
    return Visit(where, begin, middle, verdict) && Visit(where, middle, end, verdict);
  }
};

void CountMatches(const Table& table, size_t rows) {
  if (!table.usage) return;
  table.usage->scanned += rows;
  table.usage->matched += rows;
}

}  // namespace

std::vector<Row> Select(const Table& table, const Where& where, size_t limit, Random* shuffle) {
  std::vector<Row> rows;
  const auto take = [&](size_t begin, size_t end) {
    while (begin < end && rows.size() < limit) rows.push_back(table.at(begin++));
    return rows.size() < limit;
  };
  Scan{table, shuffle, take}.Visit(where, 0, table.size(), kSome);
  CountMatches(table, rows.size());
  return rows;
}

size_t Count(const Table& table, const Where& where) {
  size_t count = 0;
  const auto take = [&](size_t begin, size_t end) {
    count += end - begin;
    return true;
  };
  Scan{table, nullptr, take}.Visit(where, 0, table.size(), kSome);
  CountMatches(table, count);
  return count;
}

bool IsLike(std::string_view text, std::string_view pattern, char escape) {
  size_t at = 0;
  size_t next = 0;
  // Where to go on if the last `%` must cover one more byte.
  size_t retry_at = std::string_view::npos;
  size_t retry_next = 0;
  while (at < text.size() || next < pattern.size()) {
    const bool escaped = escape != 0 && next + 1 < pattern.size() && pattern[next] == escape;
    const bool both_left = at < text.size() && next < pattern.size();
    if (!escaped && next < pattern.size() && pattern[next] == '%') {
      retry_at = at;
      retry_next = ++next;
    } else if (both_left && !escaped && pattern[next] == '_') {
      ++next;
      ++at;
      while (at < text.size() && (text[at] & 0xC0) == 0x80) ++at;
    } else if (both_left && pattern[next + (escaped ? 1 : 0)] == text[at]) {
      next += escaped ? 2 : 1;
      ++at;
    } else if (retry_at < text.size()) {
      at = ++retry_at;
      next = retry_next;
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace sandbox::abap
