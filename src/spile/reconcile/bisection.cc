#include "spile/reconcile/bisection.h"

#include <algorithm>
#include <set>

#include <arrow/record_batch.h>

#include "spile/core/parallel.h"

namespace spile {
namespace {

/// Our keys after the `first` ones and up to the `last`, and the source's count for their range.
struct Span {
  int64_t first = 0;
  int64_t last = 0;
  KeyRange range;
  int64_t theirs = 0;

  int64_t Ours() const { return last - first; }
  int64_t Middle() const { return first + Ours() / 2; }
};

class Bisection {
 public:
  Bisection(const Projection& keys, int connections, sql::Database& database,
            const Context& context)
      : keys_(keys),
        names_(sql::Identifiers(keys.NamesOf(keys.key()))),
        connections_(connections),
        database_(database),
        context_(context) {}

  Result<std::optional<KeyDiff>> Run(const std::string& ours, int64_t theirs) {
    SPILE_TRY(database_.Execute(
        Format("CREATE OR REPLACE TEMP TABLE ranked AS SELECT row_number() OVER (ORDER BY {0}) AS "
               "_spile_rank, {0} FROM ({1})",
               names_, ours),
        context_));
    SPILE_ASSIGN(const int64_t total, database_.Integer("SELECT count(*) FROM ranked", context_));
    const int64_t leaf_keys = std::clamp<int64_t>(total / 500, 100, 1000);
    const size_t max_leaves = 32 + total / 10'000;
    if (total <= 2 * leaf_keys) return std::nullopt;

    std::vector<Span> open = {{0, total, {}, theirs}};
    std::vector<Span> leaves;
    while (!open.empty()) {
      SPILE_ASSIGN(const auto halves, Halve(open));
      if (!halves) return std::nullopt;
      open.clear();
      for (const Span& half : *halves) {
        if (half.theirs != half.Ours()) (half.Ours() > leaf_keys ? open : leaves).push_back(half);
      }
      if (open.size() + leaves.size() > max_leaves) return std::nullopt;
    }
    const auto crowded = [&](const Span& leaf) { return leaf.theirs > total / 2; };
    if (std::ranges::any_of(leaves, crowded)) return std::nullopt;
    return Compare(leaves);
  }

 private:
  /// Counts the first half of each span; the second half has the rest.
  Result<std::optional<std::vector<Span>>> Halve(const std::vector<Span>& spans) {
    Names ranks;
    for (const Span& span : spans) ranks.push_back(std::to_string(span.Middle()));
    SPILE_ASSIGN(const auto middles, KeysWhere(Format("_spile_rank IN ({})", Join(ranks, ","))));
    std::vector<std::optional<int64_t>> counts(spans.size());
    const auto count = [&](size_t i, const Context& context) -> Status {
      if (std::ranges::contains(middles[i], std::optional<std::string>())) return {};
      Query query = keys_.QueryFor();
      query.range = {spans[i].range.after, middles[i]};
      SPILE_ASSIGN(counts[i], keys_.object->Count(query, context));
      return {};
    };
    SPILE_TRY(ForEachParallel(spans.size(), connections_, context_, count));
    std::vector<Span> halves;
    for (size_t i = 0; i < spans.size(); ++i) {
      if (!counts[i]) return std::nullopt;
      const Span& span = spans[i];
      halves.push_back({span.first, span.Middle(), {span.range.after, middles[i]}, *counts[i]});
      halves.push_back(
          {span.Middle(), span.last, {middles[i], span.range.up_to}, span.theirs - *counts[i]});
    }
    return halves;
  }

  Result<std::optional<KeyDiff>> Compare(const std::vector<Span>& leaves) {
    std::vector<std::set<Key>> found(leaves.size());
    const auto read = [&](size_t i, const Context& context) -> Status {
      const PageSink collect = [&](const Page& page) -> Result<bool> {
        const KeyColumns keys(*page.rows, keys_.key());
        for (int64_t row = 0; row < page.rows->num_rows(); ++row) found[i].insert(keys.At(row));
        return true;
      };
      SPILE_TRY(keys_.object->Read(keys_.QueryFor(), {leaves[i].range}, {.counted = true}, collect,
                                   context));
      return {};
    };
    SPILE_TRY(ForEachParallel(leaves.size(), connections_, context_, read));
    KeyDiff diff;
    for (size_t i = 0; i < leaves.size(); ++i) {
      SPILE_ASSIGN(const auto ours, KeysWhere(Format("_spile_rank > {} AND _spile_rank <= {}",
                                                     leaves[i].first, leaves[i].last)));
      for (const Key& key : ours) {
        if (found[i].erase(key) == 0) diff.extra.push_back(key);
      }
      diff.missing.append_range(found[i]);
    }
    SPILE_ASSIGN(const bool misplaced, HasAny(diff.missing));
    return misplaced ? std::nullopt : std::optional(diff);
  }

  /// Whether we hold one of these keys after all, in another range than the source does.
  Result<bool> HasAny(const std::vector<Key>& keys) {
    constexpr size_t kSample = 100;
    std::vector<Condition> choices;
    for (size_t i = 0; i < std::min(keys.size(), kSample); ++i) {
      choices.push_back(KeyEquals(keys_.NamesOf(keys_.key()), keys[i]));
    }
    SPILE_ASSIGN(const auto held, KeysWhere(ToSql(AnyOf(std::move(choices)))));
    return !held.empty();
  }

  Result<std::vector<Key>> KeysWhere(const std::string& condition) {
    return database_.Rows(
        Format("SELECT {} FROM ranked WHERE {} ORDER BY _spile_rank", names_, condition), context_);
  }

  const Projection& keys_;
  std::string names_;
  int connections_;
  sql::Database& database_;
  const Context& context_;
};

}  // namespace

Result<std::optional<KeyDiff>> BisectRanges(const Projection& keys, const std::string& ours,
                                            int64_t theirs, int connections,
                                            sql::Database& database, const Context& context) {
  auto diff = Bisection(keys, connections, database, context).Run(ours, theirs);
  // A source may refuse key ranges whatever its metadata says.
  if (!diff && diff.error().kind == ErrorKind::kRefused) return std::nullopt;
  return diff;
}

}  // namespace spile
