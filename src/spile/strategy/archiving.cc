#include "spile/strategy/archiving.h"

#include "spile/core/calendar.h"
#include "spile/read/completeness.h"
#include "spile/strategy/chooser.h"
#include "spile/table/recipe.h"

namespace spile {
namespace {

Result<bool> HasArchived(Source& source, const std::string& object, Micros since,
                         const Context& context) {
  // A run is dated when it writes its files, and deletes the rows some days later.
  constexpr Micros kMaxDelay = 7 * kDay;
  const TableSettings settings{.object = {.name = "ADMI_RUN"},
                               .where = AllOf({{Condition::Op::kEqual, "OBJECT", object},
                                               {Condition::Op::kGreaterEqual, "CREAT_DATE",
                                                FormatDate(DayOf(since - kMaxDelay))}})};
  SPILE_ASSIGN(const Projection runs, OpenProjection(settings, source, context));
  return YieldsRow(*runs.object, runs.Narrowed().QueryFor(), context);
}

}  // namespace

std::string WhyRowsLeft(const TableJob& job, const Projection& projection, Micros since,
                        const Context& context) {
  const Description& table = projection.description();
  const std::string object = RecipeFor(table, job.settings.recipes.get()).archiving_object;
  if (!object.empty() && HasArchived(*job.source, object, since, context).value_or(false)) {
    return Format(
        "SAP has recently archived {}, and archived rows still count in its totals; `deletes: "
        "keep` "
        "would keep them",
        object);
  }
  if (!FindColumn(table.columns, "_DATAAGING")) return "";
  return "SAP may only have aged the rows, which hides them from reads; see `aged_rows`";
}

}  // namespace spile
