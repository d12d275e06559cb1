#include "spile/strategy/watermarks.h"

#include <algorithm>

#include "spile/mask/masked_object.h"
#include "spile/source/errors.h"
#include "spile/strategy/advice.h"

// Which watermarks a table has. `watermarks_take.cc` and `watermarks_changed.cc` use them.
namespace spile {
namespace {

Result<WatermarkColumn> OpenColumn(const Watermark& setting, const SourceObject& object) {
  const std::vector<Column>& columns = object.description().columns;
  SPILE_TRY(RefuseMasked(object, {setting.column, setting.time},
                         "the position would hold its clear values; choose another watermark"));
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

std::string NameOf(const Watermark& watermark) {
  if (watermark.parent) return "the parent " + watermark.parent->name.table;
  return watermark.change_class.empty() ? watermark.column : "change documents";
}

}  // namespace

Result<Watermarks> Watermarks::Make(const TableJob& job, const Projection& projection,
                                    const Context& context) {
  Watermarks made;
  made.projection_ = projection;
  made.timing_ = {job.source->Clock().value_or(context.clock->Now()), job.source->Timezone()};
  const Status added = made.AddAll(job, job.settings, context);
  if (!added) return WithContext("watermark", added.error());
  return made;
}

Status Watermarks::AddAll(const TableJob& job, const TableSettings& settings,
                          const Context& context) {
  // Users' recipes may name each other as parents.
  constexpr int kMaxAdvisedDepth = 3;
  if (!timing_.overlap) timing_.overlap = settings.overlap;
  const Recipe recipe = RecipeFor(projection_.description(), settings.recipes.get());
  for (Watermark watermark : settings.watermarks) {
    if (watermark.change_key.empty() &&
        EqualsIgnoringCase(watermark.change_class, recipe.change_class)) {
      watermark.change_key = recipe.change_key;
    }
    SPILE_TRY(Add(job, watermark, /*advised=*/false, context));
  }
  for (const Watermark& watermark : AdvisedWatermarks(settings, recipe)) {
    if (watermark.parent && depth_ >= kMaxAdvisedDepth) continue;
    SPILE_TRY(Tolerate(Add(job, watermark, true, context), true, NameOf(watermark), context));
  }
  for (Tracked& tracked : tracked_) {
    tracked.sees_changes = tracked.log || !OnlyShowsCreation(recipe, tracked.column.column().name);
  }
  return {};
}

Status Watermarks::Add(const TableJob& job, const Watermark& watermark, bool advised,
                       const Context& context) {
  if (watermark.parent) {
    Watermarks parent;
    SPILE_ASSIGN(parent.join_, ParentJoin::Open(watermark, projection_, *job.source, context));
    parent.projection_ = parent.join_->parent;
    parent.timing_ = timing_;
    parent.prefix_ = prefix_ + parent.join_->name + ".";
    parent.depth_ = depth_ + 1;
    parent.advised_ = advised;
    SPILE_TRY(parent.AddAll(job, parent.join_->settings, context));
    parents_.push_back(std::move(parent));
  } else if (!watermark.change_class.empty()) {
    SPILE_TRY(
        RefuseMasked(*projection_.object,
                     watermark.change_key.empty() ? projection_.key() : watermark.change_key,
                     "change documents name its clear values; leave them out of `watermark`"));
    const auto logs = job.change_logs ? job.change_logs : std::make_shared<ChangeLogs>();
    const auto log = logs->Open(*job.source, watermark.change_class, timing_.now, context);
    if (!log) return WithContext("CDHDR", log.error());
    SPILE_ASSIGN(ObjectIds ids, ObjectIds::Make(watermark.change_key, projection_.description()));
    tracked_.push_back({prefix_ + "CDHDR." + watermark.change_class, (*log)->date(), advised, true,
                        *log, std::move(ids)});
  } else {
    SPILE_ASSIGN(const WatermarkColumn column, OpenColumn(watermark, *projection_.object));
    tracked_.push_back({prefix_ + column.Name(), column, advised});
  }
  return {};
}

/// Passes `status` on, unless it says that a recipe's watermark cannot be read.
Status Watermarks::Tolerate(const Status& status, bool advised, std::string_view what,
                            const Context& context) {
  if (status || !advised || !CannotBeRead(status.error())) return status;
  context.progress->Note(
      Format("cannot follow {} of {} ({}); comparing finds those changes instead", what,
             projection_.description().name, status.error().message));
  dropped_ = true;
  return {};
}

Witnesses Watermarks::WitnessesOf(const Tracked& tracked) const {
  return {tracked.log ? tracked.log->headers() : projection_, tracked.column, timing_};
}

Names Watermarks::BookmarkNames() const {
  Names names;
  for (const Tracked& tracked : tracked_) {
    if (!tracked.advised) names.push_back(tracked.name);
  }
  for (const Watermarks& parent : parents_) AddMissing(names, parent.BookmarkNames());
  return names;
}

Names Watermarks::Joins() const {
  Names joins;
  for (const Watermarks& parent : parents_) {
    if (parent.advised_) continue;
    joins.push_back(parent.join_->Describe());
    joins.append_range(parent.Joins());
  }
  return joins;
}

Status Watermarks::CheckJoins(const Context& context) const {
  for (const Watermarks& parent : parents_) {
    if (parent.advised_) continue;
    SPILE_TRY(parent.join_->CheckAgainstRows(projection_, context));
    SPILE_TRY(parent.CheckJoins(context));
  }
  return {};
}

bool Watermarks::SeeChanges() const {
  return std::ranges::any_of(tracked_, &Tracked::sees_changes) ||
         std::ranges::any_of(parents_, &Watermarks::SeeChanges);
}

bool Watermarks::AnyDropped() const {
  return dropped_ || std::ranges::any_of(parents_, &Watermarks::AnyDropped);
}

void Watermarks::Rewind(Micros duration) {
  timing_.rewind = duration;
  for (Watermarks& parent : parents_) parent.Rewind(duration);
}

}  // namespace spile
