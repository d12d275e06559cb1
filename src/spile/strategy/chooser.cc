#include "spile/strategy/chooser.h"

#include "spile/mask/masked_object.h"
#include "spile/strategy/open_items.h"

namespace spile {
namespace {

Status CheckMode(const TableSettings& settings, const Projection& projection) {
  const std::string& name = projection.description().name;
  const Capabilities& capabilities = projection.capabilities();
  const StrategyKind* const strategy = &ChooseStrategy(settings);
  const bool merges = settings.write != Write::kAppend;
  const bool keyless = projection.key().empty();
  if (keyless && settings.write == Write::kHistory) {
    return Fail(
        ErrorKind::kUsage,
        "{} has no key, by which `write: history` could tell a row's versions; name a `key`", name);
  }
  if (keyless && strategy->keeps_position && (merges || !strategy->subscribes)) {
    return Fail(ErrorKind::kUsage, "{} has no key, so it allows only `mode: full`; or name a `key`",
                name);
  }
  if (keyless && settings.deletes == Deletes::kKeep && merges) {
    return Fail(ErrorKind::kUsage,
                "{} has no key, by which `deletes: keep` could tell a vanished row; name a `key`, "
                "or use `write: append`",
                name);
  }
  if (strategy == &kChangeFeed && !capabilities.changes) {
    return Fail(ErrorKind::kUsage, "{} does not track changes; use a watermark or `mode: full`",
                name);
  }
  if (strategy == &kSourceCursor && merges && !capabilities.changes) {
    return Fail(ErrorKind::kUsage,
                "{} cannot be filtered by the time of update, so `mode: incremental` would miss "
                "changes; use `mode: full`, or `write: append` if its rows never change",
                name);
  }
  if (capabilities.window && (strategy->keeps_position || !projection.where.MatchesAll())) {
    return Fail(ErrorKind::kUsage,
                "$top or $skip in `query` fixes which rows are read, so it goes with neither "
                "`where` nor a mode other than full");
  }
  return {};
}

/// As a watermark's columns are always copied, so are those that tell an open item.
void AddOpenItemColumns(const TableSettings& settings, Projection& projection) {
  if (settings.columns.empty() || !settings.watermarks.empty()) return;
  const auto items = RecipeFor(projection.description(), settings.recipes.get()).open_items;
  if (!items || !CopiesOpenItemData(*items, projection)) return;
  AddMissing(projection.columns,
             ColumnsOf(OpenItemsCondition(*items, projection.description()).value_or(Condition())));
}

}  // namespace

const StrategyKind& ChooseStrategy(const TableSettings& settings) {
  if (settings.mode == Mode::kFull) return kFullReload;
  if (settings.mode == Mode::kChanges) return kChangeFeed;
  return settings.source_cursor ? kSourceCursor : kWatermarkSync;
}

bool NeedsMerge(const TableSettings& settings) {
  return settings.write != Write::kAppend &&
         (ChooseStrategy(settings).keeps_position || settings.HoldsOldValues());
}

bool WritesLog(const TableSettings& settings, const Projection& projection) {
  return ChooseStrategy(settings).subscribes && settings.write == Write::kAppend &&
         projection.capabilities().change_log;
}

Result<Projection> OpenProjection(const TableSettings& settings, Source& source,
                                  const Context& context,
                                  const std::shared_ptr<SourceObject>& open) {
  SPILE_ASSIGN(auto object, open ? open : source.Open(settings.object, context));
  SPILE_TRY(object->description().readable);
  const bool follows_recipe = &ChooseStrategy(settings) == &kWatermarkSync;
  // An object that is open may be masked already, which makes text of its dates.
  if (follows_recipe && (!open || settings.mask.columns.empty())) {
    SPILE_TRY(CheckOwnRecipe(object->description(), settings.recipes.get()));
  }
  SPILE_ASSIGN(object, MaskObject(object, settings.mask, settings.object));
  SPILE_TRY(RefuseMasked(*object, ColumnsOf(settings.where),
                         "`where` would store its values with the position; filter by other "
                         "columns"));
  SPILE_ASSIGN(Projection projection,
               Project(settings, object, ChooseStrategy(settings).subscribes, context));
  SPILE_TRY(CheckMode(settings, projection));
  if (follows_recipe) AddOpenItemColumns(settings, projection);
  return projection;
}

}  // namespace spile
