#include "spile/source/key_lookup.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>

namespace spile {

std::vector<Condition> ValueConditions(const Capabilities& capabilities, const Names& columns,
                                       std::span<const Key> values) {
  constexpr size_t kMaxComparisons = 40;
  const size_t width = std::max<size_t>(columns.size(), 1);
  const size_t step =
      width > 1 && !capabilities.mixed_or ? 1 : std::max<size_t>(1, kMaxComparisons / width);
  std::vector<Condition> conditions;
  for (size_t start = 0; start < values.size(); start += step) {
    std::vector<Condition> choices;
    for (const Key& value : values.subspan(start, std::min(step, values.size() - start))) {
      choices.push_back(KeyEquals(columns, value));
    }
    conditions.push_back(AnyOf(std::move(choices)));
  }
  return conditions;
}

namespace {

/// A row that a lookup misses counts as deleted. So the lookup is repeated, in other ways, while
/// the source shows that it has more rows.
Status ReadWithRetries(SourceObject& object, const Query& query, const PageSink& sink,
                       const Context& context) {
  constexpr int kPasses = 3;
  const Names& key = object.description().key;
  std::set<Int128> keys;
  bool more = true;
  const PageSink count_keys = [&](const Page& page) -> Result<bool> {
    const KeyColumns found(*page.rows, key);
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) keys.insert(found.Hash(row));
    SPILE_ASSIGN(more, sink(page));
    return more;
  };
  int64_t at_least = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    SPILE_ASSIGN(const ReadEnd end,
                 object.Read(query, {}, {.shortfalls = pass}, count_keys, context));
    at_least = std::max(at_least, end.at_least);
    if (!more || key.empty() || (std::ssize(keys) >= at_least && (end.gapless || pass > 0)))
      return {};
  }
  return Fail(ErrorKind::kData,
              "the source has {} rows for a lookup, but {} reads gave only {}; it shuffles its "
              "pages, or the key ({}) is not unique",
              FormatCount(at_least), kPasses, FormatCount(std::ssize(keys)), Join(key, ", "));
}

}  // namespace

Status ReadByValues(SourceObject& object, const Query& query, const Names& columns,
                    std::span<const Key> values, const PageSink& sink, const Context& context) {
  const std::set<Key> wanted(values.begin(), values.end());
  bool ignored = false;
  bool more = true;
  const PageSink keep_wanted = [&](const Page& page) -> Result<bool> {
    const KeyColumns found(*page.rows, columns);
    std::vector<bool> keep(page.rows->num_rows());
    for (size_t row = 0; row < keep.size(); ++row) {
      keep[row] = wanted.contains(found.At(static_cast<int64_t>(row)));
    }
    ignored = ignored || std::ranges::contains(keep, false);
    SPILE_ASSIGN(Batch rows, KeepRows(page.rows, keep));
    SPILE_ASSIGN(more, sink({std::move(rows)}));
    return more;
  };
  const auto choices = ValueConditions(object.description().capabilities, columns, values);
  for (const Condition& choice : choices) {
    // If the source does not run the condition, one read of everything serves for all the values.
    const bool last = ignored || (choices.size() > 1 && !object.CanPushDown(choice));
    Query part = query;
    if (!last) part.where = AllOf({choice, query.where});
    SPILE_TRY(ReadWithRetries(object, part, keep_wanted, context));
    if (last || !more) break;
  }
  return {};
}

}  // namespace spile
