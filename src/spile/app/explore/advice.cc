#include "spile/app/explore/advice.h"

#include <algorithm>

#include "spile/read/lookup.h"
#include "spile/strategy/advice.h"
#include "spile/strategy/strategy.h"

namespace spile::app {
namespace {

bool DatesOnlyCreation(const Recipe& recipe, const std::string& column) {
  const auto names_it = [&](const Watermark& date) {
    return EqualsIgnoringCase(date.column, column);
  };
  if (std::ranges::any_of(recipe.changed, names_it)) return false;
  return OnlyShowsCreation(recipe, column) || Lower(column).contains("creat") ||
         Contains(Names{"erdat", "ersda", "cpudt"}, Lower(column));
}

std::vector<WatermarkOffer> OfferWatermarks(const Description& object, const Recipe& recipe) {
  std::vector<WatermarkOffer> offers;
  for (const std::string& written : UsableWatermarks(object)) {
    const std::string column = ReplaceAll(Split(written, ',').front(), "{date: ", "");
    offers.push_back({written, DatesOnlyCreation(recipe, column)});
  }
  std::ranges::stable_sort(offers, {}, &WatermarkOffer::creation_only);
  return offers;
}

/// What comparing adds to a recipe's watermarks. `dated` says that some of them show changes.
std::string ExplainComparing(const Recipe& recipe, bool dated) {
  if (recipe.always_compare) return "Rows come and go undated, so each run compares them all.";
  if (dated && !recipe.undated) {
    return "Whatever that misses is found by comparing every row within `sweep_every`.";
  }
  return Format("{} found only by comparing: in each run under {} rows, else within `sweep_every`.",
                dated ? "Some everyday changes leave no date, and are" : "Changes are",
                FormatCount(kSmallTableRows));
}

Names ExplainRecipe(const Recipe& recipe) {
  Names created;
  Names changed;
  Names parents;
  for (const Watermark& watermark : AdvisedWatermarks({}, recipe)) {
    if (watermark.parent) {
      parents.push_back(watermark.parent->name.table);
    } else if (watermark.change_class.empty()) {
      Names& dates = OnlyShowsCreation(recipe, watermark.column) ? created : changed;
      dates.push_back(watermark.column);
    }
  }
  Names how;
  if (!created.empty()) how.push_back(Format("New rows are found by {}.", Join(created, " or ")));
  if (!changed.empty()) how.push_back(Format("Changes are found by {}.", Join(changed, " or ")));
  if (!parents.empty()) {
    how.push_back(
        Format("A row is read again when its parent in {} shows a change.", Join(parents, " or ")));
  }
  if (!recipe.change_class.empty()) {
    how.push_back(Format("A row is read again when a change document of class {} names it.",
                         recipe.change_class));
  }
  if (recipe.open_items) {
    how.emplace_back("Each run checks the open items, which finds clearings, resets and blocks.");
  }
  const bool dated = !changed.empty() || !parents.empty() || !recipe.change_class.empty();
  how.push_back(ExplainComparing(recipe, dated));
  return how;
}

Advice ReadInFull(std::string_view because) {
  return {"full", {Format("{}, so each run reads all rows.", because)}};
}

Advice ChooseMode(const Description& object, const Recipe& recipe, bool merges) {
  if (object.key.empty()) return ReadInFull("It has no key");
  if (!merges) return ReadInFull("The destination cannot merge");
  if (object.capabilities.costs_quota) {
    if (!object.capabilities.changes) return ReadInFull("It has no filter on the time of update");
    return {"incremental",
            {"Changes are found by the source's own time of update.",
             "Reads spend a quota, so rows are not compared, and deletes are not looked for."}};
  }
  if (!object.subscription.empty()) {
    return {"changes",
            {"The extractor's own queue reports changes and deletes.",
             "The first run subscribes to it, which ends this user's earlier subscription."}};
  }
  return {"incremental", ExplainRecipe(recipe)};
}

}  // namespace

Result<Advice> Advise(const project::Project& project, const std::string& source,
                      const Description& object, bool merges) {
  SPILE_ASSIGN(const auto recipes, project.RecipesOf(source));
  const Recipe recipe = RecipeFor(object, recipes.get());
  Advice advice = ChooseMode(object, recipe, merges);
  if (recipe.max_delete) {
    advice.how.emplace_back("Mass deletes are routine, so its recipe sets `max_delete`.");
  }
  advice.watermarks = OfferWatermarks(object, recipe);
  return advice;
}

}  // namespace spile::app
