#include "spile/strategy/watermarks.h"

#include <set>

#include <arrow/record_batch.h>

#include "spile/read/completeness.h"
#include "spile/source/errors.h"
#include "spile/source/key_lookup.h"

namespace spile {
namespace {

Result<WatermarkColumn> OpenColumn(const Watermark& setting, const SourceObject& object) {
  const std::vector<Column>& columns = object.description().columns;
  SPILE_ASSIGN(const Column* column, FindColumn(columns, setting.column));
  const Column* time = nullptr;
  if (!setting.time.empty()) {
    SPILE_ASSIGN(time, FindColumn(columns, setting.time));
  }
  SPILE_ASSIGN(WatermarkColumn watermark, WatermarkColumn::Make(*column, time));
  if (object.CanPushDown(watermark.AtLeast(nullptr))) return watermark;
  return Fail(ErrorKind::kUsage,
              "the source cannot filter by {}; use the change time of its parent, as "
              "`watermark: {{parent: TABLE, join: [COLUMN]}}`, or `mode: full`",
              column->name);
}

/// If the source cannot run a condition or ignores it, one read of everything is the gentler way.
Result<bool> Narrows(const Projection& projection, const Condition& condition,
                     const Context& context) {
  SourceObject& object = *projection.object;
  if (!object.CanPushDown(condition)) return false;
  SPILE_ASSIGN(const auto some, object.Count(projection.QueryFor(condition), context));
  if (!some) return true;
  SPILE_ASSIGN(const auto all, object.Count(projection.QueryFor(), context));
  return !all || *some * 10 < *all * 9;
}

}  // namespace

Result<Watermarks> Watermarks::Make(const TableSettings& settings, const Projection& projection,
                                    Source& source, const Context& context) {
  const Timing timing{source.Clock().value_or(context.clock->Now()), source.Timezone(),
                      settings.overlap};
  auto watermarks = MakeNamed(settings, projection, source, timing, "", context);
  if (!watermarks) return WithContext("watermark", watermarks.error());
  return watermarks;
}

Result<Watermarks> Watermarks::MakeNamed(const TableSettings& settings, Projection projection,
                                         Source& source, const Timing& timing, std::string prefix,
                                         const Context& context) {
  Watermarks made;
  made.projection_ = std::move(projection);
  made.timing_ = timing;
  if (!timing.overlap) made.timing_.overlap = settings.overlap;
  made.prefix_ = std::move(prefix);
  for (const Watermark& watermark : settings.watermarks) {
    if (watermark.parent) {
      SPILE_TRY(made.AddParent(watermark, source, context));
    } else {
      SPILE_ASSIGN(WatermarkColumn column, OpenColumn(watermark, *made.projection_.object));
      made.columns_.push_back(std::move(column));
    }
  }
  return made;
}

Status Watermarks::AddParent(const Watermark& watermark, Source& source, const Context& context) {
  SPILE_ASSIGN(ParentJoin join, ParentJoin::Open(watermark, projection_, source, context));
  SPILE_ASSIGN(Watermarks watermarks, MakeNamed(join.settings, join.parent, source, timing_,
                                                prefix_ + join.name + ".", context));
  parents_.push_back({std::make_shared<const Watermarks>(std::move(watermarks)), std::move(join)});
  return {};
}

Names Watermarks::Joins() const {
  Names joins;
  for (const auto& [watermarks, join] : parents_) {
    joins.push_back(join.Describe());
    joins.append_range(watermarks->Joins());
  }
  return joins;
}

Status Watermarks::CheckJoins(const Context& context) const {
  for (const auto& [watermarks, join] : parents_) {
    SPILE_TRY(join.CheckAgainstRows(projection_, context));
    SPILE_TRY(watermarks->CheckJoins(context));
  }
  return {};
}

Names Watermarks::BookmarkNames() const {
  Names names;
  for (const WatermarkColumn& watermark : columns_) names.push_back(prefix_ + watermark.Name());
  for (const Parent& parent : parents_) AddMissing(names, parent.watermarks->BookmarkNames());
  return names;
}

Names Watermarks::DueToSettle(const Bookmarks& bookmarks) const {
  Names names;
  for (const WatermarkColumn& watermark : columns_) {
    const std::string name = prefix_ + watermark.Name();
    if (WatermarkColumn::DueToSettle(bookmarks.at(name), timing_)) names.push_back(name);
  }
  return names;
}

Result<std::optional<std::string>> Watermarks::Greatest(const WatermarkColumn& watermark,
                                                        const Bookmark* old,
                                                        const Context& context) const {
  Names columns = {watermark.column().name};
  if (watermark.time()) columns.push_back(watermark.time()->name);
  Query query = projection_.Narrowed(columns).QueryFor(watermark.AtLeast(old));
  const bool sorted =
      watermark.column().sortable && projection_.description().capabilities.first_rows;
  if (sorted) {
    query.limit = 5;  // Enough to notice a source that ignores the order.
    query.order = {{columns.front(), true}};
    if (watermark.time() && watermark.time()->sortable)
      query.order.push_back({columns.back(), true});
  }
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
    return !query.limit;
  };
  if (sorted) {
    const auto end = projection_.object->Read(query, {}, {}, keep_greatest, context);
    if (end && descends) return greatest;
    if (!end && !Declined(end.error())) return std::unexpected(end.error());
  }
  if (watermark.IsDateOrTimestamp()) return "9999-12-31";  // Leaves it to the clock.
  query.limit.reset();
  query.order.clear();
  SPILE_TRY(projection_.object->Read(query, {}, {}, keep_greatest, context));
  return greatest;
}

Result<Bookmarks> Watermarks::Take(const Bookmarks& old, const Context& context) const {
  Bookmarks bookmarks;
  for (const WatermarkColumn& watermark : columns_) {
    const std::string name = prefix_ + watermark.Name();
    const Bookmark* previous = old.contains(name) ? &old.at(name) : nullptr;
    SPILE_ASSIGN(const auto greatest, Greatest(watermark, previous, context));
    SPILE_ASSIGN(bookmarks[name], watermark.Advance(previous, greatest, timing_));
  }
  for (const Parent& parent : parents_) {
    SPILE_ASSIGN(Bookmarks theirs, parent.watermarks->Take(old, context));
    bookmarks.merge(theirs);
  }
  return bookmarks;
}

Result<Bookmarks> Watermarks::Interpret(const std::string& text, const Context& context) const {
  Bookmarks bookmarks;
  for (const WatermarkColumn& watermark : columns_) {
    Bookmark sample;
    if (!watermark.IsDateOrTimestamp()) {
      SPILE_ASSIGN(const auto greatest, Greatest(watermark, nullptr, context));
      sample.value = greatest.value_or("");
    }
    SPILE_ASSIGN(bookmarks[prefix_ + watermark.Name()], watermark.Interpret(text, sample, timing_));
  }
  for (const Parent& parent : parents_) {
    SPILE_ASSIGN(Bookmarks theirs, parent.watermarks->Interpret(text, context));
    bookmarks.merge(theirs);
  }
  return bookmarks;
}

/// Rows in which every watermark is empty could change unseen, so they are read each time.
Result<std::optional<Condition>> Watermarks::Unmarked(const Context& context) const {
  if (columns_.empty() || !parents_.empty()) return std::nullopt;
  for (const bool nulls : {true, false}) {
    std::vector<Condition> empties;
    for (const WatermarkColumn& watermark : columns_) {
      if (auto empty = watermark.Empty(nulls)) empties.push_back(*std::move(empty));
    }
    const Condition all = AllOf(empties);
    if (empties.size() < columns_.size() || !projection_.object->CanPushDown(all)) continue;
    const auto any = YieldsRow(*projection_.object, projection_.Narrowed().QueryFor(all), context);
    if (any) return *any ? std::optional(all) : std::nullopt;
    if (!Declined(any.error())) return std::unexpected(any.error());
  }
  // A source that refuses the question holds that the column is never empty.
  return std::nullopt;
}

Result<std::vector<Key>> Watermarks::ChangedValues(const Names& columns, const Bookmarks& bookmarks,
                                                   const Context& context) const {
  SPILE_ASSIGN(const auto conditions, Changed(bookmarks, context));
  std::set<Key> values;
  const auto collect = [&](const Batch& rows) -> Status {
    const KeyColumns cells(*rows, columns);
    for (int64_t row = 0; row < rows->num_rows(); ++row) values.insert(cells.At(row));
    return {};
  };
  for (const Condition& condition : conditions) {
    SPILE_TRY(ReadCompletely(*projection_.object, projection_.Narrowed(columns).QueryFor(condition),
                             collect, context));
  }
  return std::vector<Key>(values.begin(), values.end());
}

Result<std::vector<Condition>> Watermarks::Changed(const Bookmarks& bookmarks,
                                                   const Context& context) const {
  std::vector<Condition> conditions;
  for (const WatermarkColumn& watermark : columns_) {
    conditions.append_range(watermark.Since(bookmarks.at(prefix_ + watermark.Name()), timing_));
  }
  SPILE_ASSIGN(const auto unmarked, Unmarked(context));
  if (unmarked) conditions.push_back(*unmarked);
  for (const Parent& parent : parents_) {
    // The table holds none of its parent's numbers, by which a late one could be recognised.
    if (!parent.watermarks->DueToSettle(bookmarks).empty()) return std::vector<Condition>(1);
    SPILE_ASSIGN(const auto values,
                 parent.watermarks->ChangedValues(parent.join.parent_columns, bookmarks, context));
    const auto choices =
        ValueConditions(projection_.description().capabilities, parent.join.columns, values);
    if (!choices.empty()) {
      // Changed parents without rows may mean that the join no longer holds.
      const Query query = projection_.Narrowed().QueryFor(choices.front());
      SPILE_ASSIGN(const bool any, YieldsRow(*projection_.object, query, context));
      if (!any) SPILE_TRY(parent.join.CheckAgainstRows(projection_, context));
    }
    if (choices.size() > 1) {
      SPILE_ASSIGN(const bool narrows, Narrows(projection_, choices.front(), context));
      if (!narrows) return std::vector<Condition>(1);
    }
    conditions.append_range(choices);
  }
  return conditions;
}

std::string Watermarks::Describe(const Bookmarks& bookmarks) const {
  Names parts;
  for (const WatermarkColumn& watermark : columns_) {
    parts.push_back(
        ToSql(AnyOf(watermark.Since(bookmarks.at(prefix_ + watermark.Name()), timing_))));
  }
  for (const Parent& parent : parents_) {
    parts.push_back(
        Format("its {} has {}", parent.join.name, parent.watermarks->Describe(bookmarks)));
  }
  return Join(parts, " OR ");
}

}  // namespace spile
