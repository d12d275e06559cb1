#include "spile/strategy/witnesses.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include "spile/core/cell.h"
#include "spile/source/errors.h"
#include "spile/source/key_lookup.h"

namespace spile {
namespace {

/// Adds a witness in its place, or gives a known one its present value.
void Keep(const WatermarkColumn& watermark, const Witness& witness, std::vector<Witness>& kept) {
  std::erase_if(kept, [&](const Witness& other) { return other.key == witness.key; });
  const auto older = std::ranges::find_if(kept, [&](const Witness& other) {
    return watermark.Precedes(other.value, witness.value) ||
           (!watermark.Precedes(witness.value, other.value) && other.key < witness.key);
  });
  kept.insert(older, witness);
  if (kept.size() > kMaxWitnesses) kept.pop_back();
}

/// The rows that have the greatest values in `columns`, and of equal ones the last.
std::vector<int64_t> NewestRows(const arrow::RecordBatch& rows, const Names& columns) {
  arrow::ArrayVector arrays;
  for (const std::string& name : columns) arrays.push_back(rows.GetColumnByName(name));
  std::vector<int64_t> order(rows.num_rows());
  std::ranges::iota(order, 0);
  const size_t wanted = std::min(order.size(), kMaxWitnesses);
  std::ranges::partial_sort(order, order.begin() + static_cast<int64_t>(wanted),
                            [&](int64_t a, int64_t b) {
                              for (const auto& cells : arrays) {
                                if (const auto rank = CompareCells(*cells, a, *cells, b); rank != 0)
                                  return rank > 0;
                              }
                              return a > b;
                            });
  order.resize(wanted);
  return order;
}

/// Whether the object surely has none of `keys`, even outside the table's `where`.
Result<bool> HasNone(Projection projection, const std::vector<Key>& keys, const Context& context) {
  if (!projection.description().implied.MatchesAll()) return false;
  if (std::exchange(projection.where, {}).MatchesAll()) return true;
  bool none = true;
  const PageSink note = [&](const Page& page) -> Result<bool> {
    return none = none && page.rows->num_rows() == 0;
  };
  const Status read = ReadByValues(*projection.object, projection.Narrowed().QueryFor(),
                                   projection.key(), keys, note, context);
  if (read) return none;
  if (CannotBeRead(read.error())) return false;
  return std::unexpected(read.error());
}

}  // namespace

Names Witnesses::Columns() const {
  Names columns = {watermark.column().name};
  if (watermark.time()) columns.push_back(watermark.time()->name);
  return columns;
}

void Witnesses::Offer(const arrow::RecordBatch& rows, std::vector<Witness>& kept,
                      bool renamed) const {
  if (projection.key().empty()) return;
  const Names columns = renamed ? projection.NamesOf(Columns()) : Columns();
  const KeyColumns keys(rows, renamed ? projection.NamesOf(projection.key()) : projection.key());
  const KeyColumns cells(rows, columns);
  for (const int64_t row : NewestRows(rows, columns)) {
    const auto value = watermark.ToText(cells.At(row));
    if (value && !watermark.IsFarAhead(*value, timing))
      Keep(watermark, {keys.At(row), *value}, kept);
  }
}

Result<std::optional<Setback>> Witnesses::Check(const std::vector<Witness>& old,
                                                std::vector<Witness>& kept,
                                                const Context& context) const {
  std::map<Key, std::optional<std::string>> present;
  for (const Witness& seen : kept) present[seen.key] = seen.value;
  // If the newest rows are still there, the source has not gone back to before them.
  const bool newest_seen = std::ranges::all_of(old, [&](const Witness& witness) {
    return watermark.Precedes(witness.value, old.front().value) ||
           (present.contains(witness.key) && present[witness.key] == witness.value);
  });
  if (newest_seen) {
    for (const Witness& witness : old) {
      if (!present.contains(witness.key)) Keep(watermark, witness, kept);
    }
    return std::nullopt;
  }
  std::vector<Key> keys;
  keys.reserve(old.size());
  for (const Witness& witness : old) keys.push_back(witness.key);
  const PageSink note = [&](const Page& page) -> Result<bool> {
    const KeyColumns found(*page.rows, projection.key());
    const KeyColumns cells(*page.rows, Columns());
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      present[found.At(row)] = watermark.ToText(cells.At(row));
    }
    Offer(*page.rows, kept);
    return true;
  };
  // A source that cannot look up a key would send all of its rows.
  if (!projection.object->CanPushDown(KeyEquals(projection.key(), keys.front())))
    return std::nullopt;
  const Status looked_up =
      ReadByValues(*projection.object, projection.Narrowed(Columns()).QueryFor(), projection.key(),
                   keys, note, context);
  if (!looked_up && Declined(looked_up.error())) return std::nullopt;
  const std::string& object = projection.description().name;
  // Reading from the oldest of them is safe either way, and shows what is wrong with the rows.
  if (!looked_up && looked_up.error().kind == ErrorKind::kData)
    return Setback{Format("the newest rows of {} cannot be found", object), false,
                   old.back().value};
  SPILE_TRY(looked_up);

  std::string survivor;
  for (const auto& [key, value] : old) {
    const auto found = present.find(key);
    if (found == present.end()) continue;
    if (!found->second || watermark.Precedes(*found->second, value)) {
      return Setback{Format("a row of {} has an earlier {} than it had", object, watermark.Name()),
                     true};
    }
    survivor = value;
  }
  if (present.contains(old.front().key)) return std::nullopt;
  SPILE_ASSIGN(const bool certain, survivor.empty() && old.size() == kMaxWitnesses
                                       ? HasNone(projection, keys, context)
                                       : false);
  return Setback{Format("the newest rows of {} are gone", object), certain,
                 survivor.empty() ? old.back().value : survivor};
}

}  // namespace spile
