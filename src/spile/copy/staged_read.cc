#include "spile/copy/staged_read.h"

#include <algorithm>

#include "spile/copy/completeness.h"
#include "spile/core/allocator.h"
#include "spile/core/credentials.h"
#include "spile/core/parallel.h"

namespace spile {
namespace {

struct Work {
  SliceTask task;
  Manifest manifest;

  int64_t Distinct() const { return manifest.Rows() + manifest.mark.dropped; }
};

using Works = std::vector<Work>;

Tally TallyOf(const Works& works) {
  Tally tally;
  for (const Work& work : works) {
    tally.distinct += work.Distinct();
    tally.at_least += work.manifest.mark.at_least;
    tally.gapless = tally.gapless && work.manifest.mark.gapless;
  }
  return tally;
}

int64_t RowsIn(const Works& works) {
  int64_t rows = 0;
  for (const Work& work : works) rows += work.manifest.Rows();
  return rows;
}

class StagedRead {
 public:
  StagedRead(const Projection& projection, ReadPlan plan, const Stage& stage, int connections)
      : projection_(projection),
        plan_(std::move(plan)),
        stage_(stage),
        connections_(projection.metered() ? 1 : connections) {}

  Result<Staged> Run(const Context& context) {
    std::vector<Works> selections(plan_.selections.size());
    std::vector<Work*> all;
    for (size_t i = 0; i < selections.size(); ++i) {
      SPILE_ASSIGN(selections[i], Open(i));
      for (Work& work : selections[i]) all.push_back(&work);
      context.progress->Expect(std::max<int64_t>(
          0, plan_.selections[i].count.value_or(0) - TallyOf(selections[i]).distinct));
    }
    context.progress->Step("reading");
    SPILE_TRY(plan_.max_rows ? FinishTrial(selections.front(), context) : Finish(all, context));

    Staged staged{.unique = selections.size() == 1 && !plan_.changes && !projection_.metered()};
    int64_t dropped = 0;
    for (size_t i = 0; i < selections.size(); ++i) {
      SPILE_TRY(Confirm(i, selections[i], context));
      const Tally tally = TallyOf(selections[i]);
      staged.gapless = staged.gapless && tally.gapless;
      // Slices only overlap if the source mistakes their bounds, which would show in the total.
      if (selections[i].size() > 1 && tally.distinct != plan_.selections[i].count) {
        staged.unique = false;
      }
      for (const auto& [task, manifest] : selections[i]) {
        staged.parts.append_range(manifest.parts);
        staged.rows += manifest.Rows();
        staged.rescued += manifest.mark.rescued;
        staged.position = manifest.mark.position;
        dropped += manifest.mark.dropped;
      }
    }
    staged.cut = staged.rows == plan_.max_rows;
    if (dropped > 0 && !plan_.changes && !projection_.metered() &&
        projection_.object->RunsExactly(projection_.where)) {
      context.progress->Note(
          Format("the source sent {} rows that do not match the condition; they were left out",
                 Grouped(dropped)));
    }
    return staged;
  }

 private:
  Result<Works> Open(size_t index) const {
    Works works;
    for (SliceTask& task : SliceTasks(projection_, plan_, index)) {
      SPILE_ASSIGN(Manifest manifest, stage_.Read(task.name));
      // Once a feed's first load has its position, rows that it lacks come from a plain read.
      if (!manifest.mark.position) task.query.changes = plan_.changes;
      works.push_back({std::move(task), std::move(manifest)});
    }
    return works;
  }

  Status Finish(std::vector<Work*> works, const Context& context) const {
    std::erase_if(works, [](const Work* work) { return work->manifest.mark.done; });
    return ForEachParallel(works.size(), connections_, context, [&](size_t i, const Context& own) {
      return ReadSlice(projection_, works[i]->task, stage_, works[i]->manifest, own);
    });
  }

  /// Reads one slice after another, each with the room that the others leave.
  Status FinishTrial(Works& works, const Context& context) {
    for (Work& work : works) {
      work.task.max_rows = *plan_.max_rows - (RowsIn(works) - work.manifest.Rows());
      SPILE_TRY(Finish({&work}, context));
    }
    if (RowsIn(works) == plan_.max_rows || projection_.metered()) return {};
    // Fewer rows claim to be all there are.
    SPILE_ASSIGN(plan_.selections.front().count,
                 projection_.object->Count(projection_.QueryFor(), context));
    return {};
  }

  Status Confirm(size_t index, Works& works, const Context& context) {
    const Selection& selection = plan_.selections[index];
    CountCheck check(*projection_.object, projection_.QueryFor(selection.condition),
                     selection.count);
    while (RowsIn(works) != plan_.max_rows) {
      SPILE_ASSIGN(const bool whole, check.Judge(TallyOf(works), context));
      if (whole) return {};
      context.progress->Step("reading again what fell short of its count");
      SPILE_ASSIGN(std::vector<Work*> suspects, Suspects(works, context));
      if (suspects.empty() && check.shortfalls() > 1) {
        SPILE_TRY(Unsplit(index, works));
        suspects = {&works.front()};
      }
      for (Work* work : suspects) {
        work->manifest.mark.done = false;
        work->manifest.mark.shortfalls =
            std::min(work->manifest.mark.shortfalls + 1, check.shortfalls());
        work->task.query.changes.reset();
      }
      SPILE_TRY(Finish(suspects, context));
    }
    return {};
  }

  /// The slices that may lack rows.
  Result<std::vector<Work*>> Suspects(Works& works, const Context& context) const {
    std::vector<Work*> suspects;
    for (Work& work : works) {
      if (works.size() > 1 && work.manifest.mark.gapless) {
        Query query = work.task.query;
        query.range = work.task.slice.range;
        SPILE_ASSIGN(const auto count, projection_.object->Count(query, context));
        if (count && *count <= work.Distinct()) continue;
      }
      suspects.push_back(&work);
    }
    return suspects;
  }

  /// Every slice is whole but the total is not, so some rows lie in no range, as null keys do.
  Status Unsplit(size_t index, Works& works) {
    plan_.selections[index].slices = {Slice{}};
    for (Work& work : works) SPILE_TRY(stage_.Clear(work.task.name, work.manifest));
    SPILE_TRY(stage_.SavePlan(plan_.ToJson()));
    SPILE_ASSIGN(works, Open(index));
    return {};
  }

  const Projection& projection_;
  ReadPlan plan_;
  const Stage& stage_;
  int connections_;
};

}  // namespace

Result<Staged> ReadToStage(const Projection& projection, ReadPlan plan, const Stage& stage,
                           int connections, const Context& context) {
  auto staged = StagedRead(projection, std::move(plan), stage, connections).Run(context);
  ReturnFreedMemory();
  return staged;
}

Result<Staged> StageAll(const Projection& projection, const Stage& stage,
                        const std::string& definition, int connections, const Context& context) {
  SPILE_ASSIGN(std::optional<ReadPlan> plan, SavedPlan(stage));
  if (!plan || !Conceals(plan->definition, definition)) {
    SPILE_TRY(stage.Discard());
    plan = {.definition = Conceal(definition)};
    SPILE_ASSIGN(plan->selections,
                 PlanSelections(projection, {Condition{}}, std::nullopt, connections, context));
    SPILE_TRY(stage.SavePlan(plan->ToJson()));
  }
  return ReadToStage(projection, *std::move(plan), stage, connections, context);
}

}  // namespace spile
