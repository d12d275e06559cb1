#include <algorithm>
#include <set>

#include <arrow/record_batch.h>

#include "spile/read/completeness.h"
#include "spile/source/errors.h"
#include "spile/source/key_lookup.h"
#include "spile/strategy/watermarks.h"

// Which rows a table's watermarks show as changed.
namespace spile {
namespace {

/// If the source cannot run a condition or ignores it, one read of everything is the gentler way.
Result<std::vector<Condition>> UnlessUseless(const Projection& projection,
                                             std::vector<Condition> choices,
                                             const Context& context) {
  if (choices.size() < 2) return choices;
  SourceObject& object = *projection.object;
  if (!object.CanPushDown(choices.front())) return std::vector<Condition>(1);
  SPILE_ASSIGN(const auto some, object.Count(projection.QueryFor(choices.front()), context));
  SPILE_ASSIGN(const auto all, some ? object.Count(projection.QueryFor(), context) : std::nullopt);
  return !all || *some * 10 < *all * 9 ? choices : std::vector<Condition>(1);
}

}  // namespace

/// Rows in which each of the user's watermarks is empty could change unseen, so they are read each
/// time.
std::vector<Condition> Watermarks::WaysToAskForUnmarked() const {
  std::vector<Condition> ways;
  const auto is_other = [](const Tracked& tracked) { return tracked.log || tracked.advised; };
  if (tracked_.empty() || !parents_.empty() || std::ranges::any_of(tracked_, is_other)) return ways;
  for (const bool nulls : {true, false}) {
    std::vector<Condition> empties;
    for (const Tracked& tracked : tracked_) {
      if (auto empty = tracked.column.Empty(nulls)) empties.push_back(*std::move(empty));
    }
    Condition all = AllOf(empties);
    if (empties.size() == tracked_.size() && projection_.object->CanPushDown(all)) {
      ways.push_back(std::move(all));
    }
  }
  return ways;
}

Result<std::optional<Condition>> Watermarks::Unmarked(const Context& context) const {
  for (const Condition& all : WaysToAskForUnmarked()) {
    const auto any = YieldsRow(*projection_.object, projection_.Narrowed().QueryFor(all), context);
    if (any) return *any ? std::optional(all) : std::nullopt;
    if (!Declined(any.error())) return std::unexpected(any.error());
  }
  // A source that refuses the question holds that the column is never empty.
  return std::nullopt;
}

/// On a parent: the values of its join columns in the rows that have changed.
Result<std::vector<Key>> Watermarks::ChangedParents(const Bookmarks& since, Bookmarks& next,
                                                    const Context& context) {
  const Names& columns = join_->parent_columns;
  SPILE_ASSIGN(const auto conditions, Changed(since, next, context));
  Names read = columns;
  for (const Tracked& tracked : tracked_) {
    if (!tracked.log) AddMissing(read, WitnessesOf(tracked).Columns());
  }
  std::set<Key> values;
  const auto collect = [&](const Batch& rows) -> Status {
    const KeyColumns cells(*rows, columns);
    for (int64_t row = 0; row < rows->num_rows(); ++row) values.insert(cells.At(row));
    for (const Tracked& tracked : tracked_) {
      if (!tracked.log) WitnessesOf(tracked).Offer(*rows, next[tracked.name].witnesses);
    }
    return {};
  };
  for (const Condition& condition : conditions) {
    SPILE_TRY(ReadCompletely(*projection_.object, projection_.Narrowed(read).QueryFor(condition),
                             collect, context));
  }
  return std::vector<Key>(values.begin(), values.end());
}

Result<std::vector<Condition>> Watermarks::ByParent(Watermarks& parent, const Bookmarks& since,
                                                    Bookmarks& next, const Context& context) const {
  // The table holds none of its parent's numbers, by which a late one could be recognised.
  if (!parent.DueToSettle(since).empty()) return std::vector<Condition>(1);
  SPILE_ASSIGN(const auto values, parent.ChangedParents(since, next, context));
  auto choices = ValueConditions(projection_.capabilities(), parent.join_->columns, values);
  if (!choices.empty() && !parent.advised_) {
    // Changed parents without rows may mean that the join no longer holds.
    const Query query = projection_.Narrowed().QueryFor(choices.front());
    SPILE_ASSIGN(const bool any, YieldsRow(*projection_.object, query, context));
    if (!any) SPILE_TRY(parent.join_->CheckAgainstRows(projection_, context));
  }
  return UnlessUseless(projection_, std::move(choices), context);
}

Result<std::vector<Condition>> Watermarks::ByDocuments(const Tracked& tracked,
                                                       const Bookmarks& since, Bookmarks& next,
                                                       const Context& context) const {
  const auto documents = tracked.log->Since(since.at(tracked.name), timing_, context);
  if (!documents) return WithContext("CDHDR", documents.error());
  std::map<Names, std::vector<Key>> objects;
  for (const Batch& rows : *documents) {
    tracked.ids.Cut(*rows, objects);
    WitnessesOf(tracked).Offer(*rows, next[tracked.name].witnesses);
  }
  std::vector<Condition> choices;
  for (auto& [columns, values] : objects) {
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    choices.append_range(ValueConditions(projection_.capabilities(), columns, values));
  }
  if (!choices.empty() && !tracked.advised) {
    const Query query = projection_.Narrowed().QueryFor(choices.front());
    SPILE_ASSIGN(const bool any, YieldsRow(*projection_.object, query, context));
    if (!any) {
      context.progress->Note(Format(
          "change documents name objects that have no rows, such as {}; unless those were deleted, "
          "give the watermark a `key` that lists what an OBJECTID holds",
          DescribeKey(objects.begin()->first, objects.begin()->second.front())));
    }
  }
  return choices;
}

Result<std::vector<Condition>> Watermarks::Changed(const Bookmarks& since, Bookmarks& next,
                                                   const Context& context) {
  std::vector<Condition> conditions;
  const auto add = [&](const std::vector<Condition>& more) { conditions.append_range(more); };
  for (const Tracked& tracked : tracked_) {
    if (!tracked.log) add(tracked.column.Since(since.at(tracked.name), timing_));
    if (!tracked.log) continue;
    const Status read = ByDocuments(tracked, since, next, context).transform(add);
    SPILE_TRY(Tolerate(read, tracked.advised, "change documents", context));
    if (!read) next[tracked.name] = since.at(tracked.name);
  }
  SPILE_ASSIGN(const auto unmarked, Unmarked(context));
  if (unmarked) conditions.push_back(*unmarked);
  for (Watermarks& parent : parents_) {
    const Status read = ByParent(parent, since, next, context).transform(add);
    SPILE_TRY(Tolerate(read, parent.advised_, "the parent " + parent.join_->name, context));
    for (const auto& [name, bookmark] : since) {
      if (!read && name.starts_with(parent.prefix_)) next[name] = bookmark;
    }
  }
  if (std::ranges::any_of(conditions, &Condition::MatchesAll)) return std::vector<Condition>(1);
  return conditions;
}

std::optional<Watch> Watermarks::WatchFrom(const Bookmarks& since) const {
  if (tracked_.empty() || !parents_.empty() || dropped_) return std::nullopt;
  Watch watch{.unmarked = WaysToAskForUnmarked()};
  for (const Tracked& tracked : tracked_) {
    if (tracked.log || !since.contains(tracked.name)) return std::nullopt;
    watch.changed.append_range(tracked.column.Since(since.at(tracked.name), timing_));
  }
  return DueToSettle(since).empty() ? std::optional(watch) : std::nullopt;
}

/// Not every reader can sort, so this looks further back until it has enough.
Status Watermarks::FindNewestDocuments(const Tracked& tracked, Bookmark& bookmark,
                                       const Context& context) const {
  for (const Micros rewind : {Micros{0}, 3 * kDay, 60 * kDay}) {
    Timing timing = timing_;
    timing.rewind += rewind;
    const auto documents = tracked.log->Since(bookmark, timing, context);
    if (!documents) return WithContext("CDHDR", documents.error());
    for (const Batch& rows : *documents) WitnessesOf(tracked).Offer(*rows, bookmark.witnesses);
    if (bookmark.witnesses.size() == kMaxWitnesses) break;
  }
  return {};
}

Status Watermarks::FindWitnesses(Bookmarks& next, const Context& context) {
  const Bookmarks since = next;
  const auto ignore = [](const auto&) {};
  for (const Tracked& tracked : tracked_) {
    if (!tracked.log) continue;
    SPILE_TRY(Tolerate(FindNewestDocuments(tracked, next.at(tracked.name), context),
                       tracked.advised, "change documents", context));
  }
  for (Watermarks& parent : parents_) {
    const auto needs_read = [&](const Tracked& tracked) {
      return !tracked.log && !parent.Sorts(tracked) && tracked.column.IsDateOrTimestamp();
    };
    const Status read = std::ranges::any_of(parent.tracked_, needs_read)
                            ? parent.ChangedParents(since, next, context).transform(ignore)
                            : parent.FindWitnesses(next, context);
    SPILE_TRY(Tolerate(read, parent.advised_, "the parent " + parent.join_->name, context));
  }
  return {};
}

Condition Watermarks::Dated(const Bookmarks& bookmarks) const {
  std::vector<Condition> conditions;
  for (const Tracked& tracked : tracked_) {
    if (tracked.log || !bookmarks.contains(tracked.name)) continue;
    for (const Condition& since : tracked.column.Since(bookmarks.at(tracked.name), timing_)) {
      if (projection_.InTable(since)) conditions.push_back(since);
    }
  }
  return AnyOf(std::move(conditions));
}

std::string Watermarks::Describe(const Bookmarks& bookmarks) const {
  Names parts;
  for (const Tracked& tracked : tracked_) {
    const std::string since =
        ToSql(AnyOf(tracked.column.Since(bookmarks.at(tracked.name), timing_)));
    parts.push_back(tracked.log ? "a change document has " + since : since);
  }
  for (const Watermarks& parent : parents_) {
    const std::string changed = parent.Describe(bookmarks);
    if (!changed.empty()) parts.push_back(Format("its {} has {}", parent.join_->name, changed));
  }
  return Join(parts, " OR ");
}

}  // namespace spile
