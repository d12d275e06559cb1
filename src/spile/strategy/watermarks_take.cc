#include <arrow/record_batch.h>

#include "spile/core/calendar.h"
#include "spile/read/completeness.h"
#include "spile/source/errors.h"
#include "spile/strategy/watermarks.h"

// How a table's watermarks get their bookmarks.
namespace spile {
namespace {

/// As a greatest value, it leaves the bookmark to the source's clock.
constexpr char kEndOfTime[] = "9999-12-31";

}  // namespace

bool Watermarks::Sorts(const Tracked& tracked) const {
  return tracked.column.column().sortable && projection_.capabilities().first_rows;
}

Result<std::optional<std::string>> Watermarks::Greatest(const Tracked& tracked, const Bookmark* old,
                                                        std::vector<Witness>& witnesses,
                                                        const Context& context) const {
  const WatermarkColumn& watermark = tracked.column;
  const Names columns = WitnessesOf(tracked).Columns();
  Query query = projection_.Narrowed(columns).QueryFor(watermark.AtLeast(old));
  std::optional<std::string> greatest;
  bool descends = true;
  const PageSink keep_greatest = [&](const Page& page) -> Result<bool> {
    const KeyColumns cells(*page.rows, columns);
    for (int64_t row = 0; row < page.rows->num_rows(); ++row) {
      const auto value = watermark.ToText(cells.At(row));
      if (!value || (greatest && !watermark.Precedes(*greatest, *value))) continue;
      descends = !greatest;
      greatest = value;
    }
    WitnessesOf(tracked).Offer(*page.rows, witnesses);
    return !query.limit;
  };
  if (Sorts(tracked)) {
    query.limit = 5;  // Enough to notice a source that ignores the order.
    query.order = {{columns.front(), true}};
    if (watermark.time() && watermark.time()->sortable)
      query.order.push_back({columns.back(), true});
    const auto end = projection_.object->Read(query, {}, {}, keep_greatest, context);
    if (end && descends) return greatest;
    if (!end && !Declined(end.error())) return std::unexpected(end.error());
    query.limit.reset();
    query.order.clear();
    // It may be the filter that is refused, and the run can do without a recipe's.
    if (!end && tracked.advised) SPILE_TRY(YieldsRow(*projection_.object, query, context));
  }
  if (watermark.IsDateOrTimestamp()) return kEndOfTime;
  SPILE_TRY(projection_.object->Read(query, {}, {}, keep_greatest, context));
  return greatest;
}

Status Watermarks::CheckValues(const Context& context) const {
  constexpr int64_t kSampledRows = 10;
  for (const Tracked& tracked : tracked_) {
    const WatermarkColumn& watermark = tracked.column;
    if (tracked.advised || tracked.log || watermark.IsDateOrTimestamp()) continue;
    const Names columns = WitnessesOf(tracked).Columns();
    Query query = projection_.Narrowed(columns).QueryFor(watermark.AtLeast(nullptr));
    query.limit = kSampledRows;
    // A run can do with a stray value, as long as there are good ones.
    std::optional<Result<Bookmark>> best;
    const PageSink try_values = [&](const Page& page) -> Result<bool> {
      const KeyColumns cells(*page.rows, columns);
      for (int64_t row = 0; row < page.rows->num_rows() && !(best && *best); ++row) {
        if (const auto value = watermark.ToText(cells.At(row))) {
          best = watermark.Advance(nullptr, value, timing_);
        }
      }
      return false;
    };
    SPILE_TRY(projection_.object->Read(query, {}, {}, try_values, context));
    if (best) SPILE_TRY(*best);
  }
  for (const Watermarks& parent : parents_) SPILE_TRY(parent.CheckValues(context));
  return {};
}

Result<Bookmark> Watermarks::TakeOne(const Tracked& tracked, const Bookmark* old,
                                     const Context& context) const {
  if (tracked.log) {
    Timing timing = timing_;
    timing.now = tracked.log->opened_at();
    return tracked.column.Advance(old, kEndOfTime, timing);
  }
  std::vector<Witness> witnesses;
  SPILE_ASSIGN(const auto greatest, Greatest(tracked, old, witnesses, context));
  SPILE_ASSIGN(Bookmark bookmark, tracked.column.Advance(old, greatest, timing_));
  bookmark.witnesses = std::move(witnesses);
  return bookmark;
}

Result<Bookmarks> Watermarks::Take(const Bookmarks& old, const Context& context) {
  Bookmarks bookmarks;
  for (auto tracked = tracked_.begin(); tracked != tracked_.end();) {
    const auto taken =
        TakeOne(*tracked, old.contains(tracked->name) ? &old.at(tracked->name) : nullptr, context);
    SPILE_TRY(Tolerate(taken.transform([](const Bookmark&) {}), tracked->advised,
                       tracked->column.Name(), context));
    if (taken) bookmarks[tracked->name] = *taken;
    tracked = taken ? tracked + 1 : tracked_.erase(tracked);
  }
  for (Watermarks& parent : parents_) {
    SPILE_ASSIGN(Bookmarks theirs, parent.Take(old, context));
    bookmarks.merge(theirs);
  }
  return bookmarks;
}

Result<std::optional<Setback>> Watermarks::FindSetback(Bookmarks& old, Bookmarks& next,
                                                       const Context& context) const {
  std::optional<Setback> worst;
  const auto weigh = [&](const std::optional<Setback>& found) {
    if (found && (!worst || (found->certain && !worst->certain))) worst = found;
  };
  for (const Tracked& tracked : tracked_) {
    Bookmark& before = old.at(tracked.name);
    const auto checked =
        WitnessesOf(tracked).Check(before.witnesses, next.at(tracked.name).witnesses, context);
    // `Changed` is going to drop it, with a note.
    if (!checked && tracked.log && tracked.advised && CannotBeRead(checked.error())) continue;
    SPILE_ASSIGN(const auto found, checked);
    weigh(found);
    if (found && !found->certain && tracked.column.Precedes(found->survivor, before.value)) {
      before = {found->survivor};
    }
  }
  for (const Watermarks& parent : parents_) {
    SPILE_ASSIGN(const auto found, parent.FindSetback(old, next, context));
    weigh(found);
  }
  return worst;
}

Result<bool> Watermarks::HasCarriedOn(Bookmarks since, const std::vector<Batch>& seen,
                                      const Context& context) const {
  Bookmarks now;
  for (const Tracked& tracked : tracked_) {
    std::vector<Witness>& witnesses = now[tracked.name].witnesses;
    for (const Batch& page : seen) WitnessesOf(tracked).Offer(*page, witnesses);
  }
  SPILE_ASSIGN(const auto setback, FindSetback(since, now, context));
  return !setback;
}

void Watermarks::FillMissing(Bookmarks& bookmarks, Micros instant) const {
  Timing then = timing_;
  then.now = std::min(instant, timing_.now);
  for (const Tracked& tracked : tracked_) {
    if (bookmarks.contains(tracked.name)) continue;
    bookmarks[tracked.name] =
        tracked.column
            .Interpret(FormatTimestamp(then.now), {FormatStamp(then.now).substr(0, 8)}, then)
            .value_or(Bookmark());
  }
  for (const Watermarks& parent : parents_) parent.FillMissing(bookmarks, instant);
}

Result<Bookmarks> Watermarks::Interpret(const std::string& text, const Context& context) const {
  Bookmarks bookmarks;
  for (const Tracked& tracked : tracked_) {
    Bookmark sample;
    if (!tracked.column.IsDateOrTimestamp()) {
      SPILE_ASSIGN(const auto greatest, Greatest(tracked, nullptr, sample.witnesses, context));
      sample.value = greatest.value_or("");
    }
    const auto bookmark = tracked.column.Interpret(text, sample, timing_);
    // A number may suit the user's counter, and not a recipe's date.
    if (!bookmark && tracked.advised && !BookmarkNames().empty()) continue;
    SPILE_ASSIGN(bookmarks[tracked.name], bookmark);
  }
  for (const Watermarks& parent : parents_) {
    SPILE_ASSIGN(Bookmarks theirs, parent.Interpret(text, context));
    bookmarks.merge(theirs);
  }
  return bookmarks;
}

Status Watermarks::OfferStaged(Storage& storage, const std::vector<Part>& parts,
                               Bookmarks& next) const {
  for (const Tracked& tracked : tracked_) {
    const Witnesses witnesses = WitnessesOf(tracked);
    if (tracked.log || Sorts(tracked) || !next.contains(tracked.name) || parts.empty()) continue;
    SPILE_ASSIGN(const Schema schema, PartSchema(storage, parts.front()));
    const Names columns = projection_.NamesOf(projection_.Narrowed(witnesses.Columns()).columns);
    if (!Except(columns, schema->field_names()).empty()) continue;
    for (const Part& part : parts) {
      SPILE_TRY(ReadPart(storage, part, columns, [&](const Batch& rows) -> Status {
        witnesses.Offer(*rows, next[tracked.name].witnesses, /*renamed=*/true);
        return {};
      }));
    }
  }
  return {};
}

Names Watermarks::DueToSettle(const Bookmarks& bookmarks) const {
  Names names;
  for (const Tracked& tracked : tracked_) {
    if (WatermarkColumn::DueToSettle(bookmarks.at(tracked.name), timing_))
      names.push_back(tracked.name);
  }
  return names;
}

}  // namespace spile
