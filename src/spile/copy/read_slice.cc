#include "spile/copy/read_slice.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/copy/bounded_repeats.h"
#include "spile/core/arrow_result.h"
#include "spile/core/column_builder.h"
#include "spile/stage/slice_writer.h"

namespace spile {
namespace {

int64_t CountRescued(const arrow::RecordBatch& rows) {
  const auto rescued = rows.GetColumnByName(kRescuedColumn);
  if (rescued->null_count() == rows.num_rows()) return 0;
  int64_t values = 0;
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    if (rescued->IsNull(row)) continue;
    values += std::ssize(nlohmann::json::parse(CellBytes(*rescued, row), nullptr, false));
  }
  return values;
}

class SliceReader {
 public:
  SliceReader(const Projection& projection, const SliceTask& task, const Stage& stage,
              Manifest& manifest, const Context& context)
      : projection_(projection),
        task_(task),
        stage_(stage),
        manifest_(manifest),
        context_(context),
        changes_(task.query.changes),
        repeats_(Distinguishes() ? projection.key() : Names()) {}

  Status Read() {
    const bool restarts = manifest_.mark.checkpoint.empty();
    const int shortfalls = manifest_.mark.shortfalls;
    if (restarts && !manifest_.parts.empty() && (shortfalls == 0 || !Distinguishes())) {
      SPILE_TRY(stage_.Clear(task_.name, manifest_));
    }
    SPILE_TRY(RememberStaged());
    mark_ = manifest_.mark;
    mark_.shortfalls = shortfalls;
    if (restarts) mark_.dropped = 0;

    room_ = task_.max_rows.value_or(INT64_MAX) - manifest_.Rows();

    SliceWriter writer(stage_, task_.name, manifest_);
    const ReadOptions options{mark_.checkpoint, shortfalls, task_.counted};
    const PageSink stage_page = [&](const Page& page) -> Result<bool> {
      if (repeats_.MustRecall(*page.rows)) {
        SPILE_TRY(writer.Flush());
        SPILE_TRY(RememberStaged());
      }
      SPILE_ASSIGN(const Batch rows, Accept(page.rows));
      mark_.checkpoint = page.checkpoint;
      advanced_ = true;
      SPILE_TRY(writer.Push(rows, mark_));
      if (page.durable) SPILE_TRY(writer.Flush());
      SPILE_TRY(context_.Check());
      return room_ > 0;
    };
    ReadEnd end;
    if (room_ > 0) {
      SPILE_ASSIGN(
          end, projection_.object->Read(task_.query, task_.slice, options, stage_page, context_));
    }
    mark_.done = true;
    mark_.checkpoint.clear();
    mark_.gapless = end.gapless;
    mark_.at_least = end.at_least;
    if (end.position) mark_.position = end.position;
    SPILE_TRY(writer.Push(nullptr, mark_));
    return writer.Close();
  }

  bool advanced() const { return advanced_; }

 private:
  /// Whether a key that comes again is a repeat. In a feed it is another change.
  bool Distinguishes() const {
    const bool feed =
        changes_ && (changes_->since || projection_.description().abilities.change_log);
    return !feed && !projection_.metered() && !projection_.key().empty();
  }

  Status RememberStaged() {
    if (!Distinguishes()) return {};
    const Names key = projection_.NamesOf(projection_.key());
    for (const Part& part : manifest_.parts) {
      SPILE_TRY(ReadPart(*stage_.parts(), part, key, [&](const Batch& rows) -> Status {
        repeats_.Remember(*rows, key);
        return {};
      }));
    }
    return {};
  }

  /// The new rows of a page that belong in the table, in its shape.
  Result<Batch> Accept(Batch rows) {
    SPILE_ASSIGN(std::vector<bool> keep, repeats_.Fresh(*rows));
    // The row at a slice's lower bound is the previous slice's, whatever the source thinks.
    if (const auto& after = task_.slice.range.after;
        after && !keep.empty() && KeyColumns(*rows, projection_.key()).At(0) == after) {
      keep.front() = false;
    }
    context_.progress->Advance(std::ranges::count(keep, true));
    std::vector<bool> belong = projection_.Belong(*rows);
    if (const int at = rows->schema()->GetFieldIndex(kDeleteColumn); at >= 0) {
      SPILE_ASSIGN(rows, SettleDeletes(rows, at, belong));
    }
    for (size_t row = 0; row < keep.size(); ++row) {
      if (keep[row] && !belong[row]) ++mark_.dropped;
      keep[row] = keep[row] && belong[row] && room_ > 0;
      if (keep[row]) --room_;
    }
    SPILE_ASSIGN(rows, KeepRows(projection_.Shape(*rows), keep));
    mark_.rescued += CountRescued(*rows);
    return rows;
  }

  /// Among changes, a row that no longer belongs is a delete. A first load has nothing to delete.
  Result<Batch> SettleDeletes(const Batch& rows, int at, std::vector<bool>& belong) const {
    ColumnBuilder deletes(arrow::boolean());
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      const bool gone = !belong[row] || CellNumber(*rows->column(at), row) != 0;
      deletes.AppendText(gone ? "true" : "false");
      belong[row] = changes_->since || !gone;
    }
    if (!changes_->since) return FromArrow(rows->RemoveColumn(at));
    SPILE_ASSIGN(const auto column, deletes.Finish());
    return FromArrow(rows->SetColumn(at, rows->schema()->field(at), column));
  }

  const Projection& projection_;
  const SliceTask& task_;
  const Stage& stage_;
  Manifest& manifest_;
  const Context& context_;
  const std::optional<Changes>& changes_;
  BoundedRepeats repeats_;
  ReadMark mark_;
  int64_t room_ = 0;  ///< For more rows.
  bool advanced_ = false;
};

}  // namespace

Status ReadSlice(const Projection& projection, const SliceTask& task, const Stage& stage,
                 Manifest& manifest, const Context& context) {
  const bool resumes = !manifest.mark.checkpoint.empty();
  SliceReader reader(projection, task, stage, manifest, context);
  Status read = reader.Read();
  if (read || !resumes) return read;
  const ErrorKind kind = read.error().kind;
  // Whether the source has forgotten the checkpoint. Rows that cost quota go only if it says so.
  const bool forgotten =
      projection.metered()
          ? kind == ErrorKind::kNotFound && manifest.mark.checkpoint.empty()
          : !reader.advanced() && (kind == ErrorKind::kRefused || kind == ErrorKind::kNotFound);
  if (!forgotten) return read;
  SPILE_TRY(stage.Clear(task.name, manifest));
  return SliceReader(projection, task, stage, manifest, context).Read();
}

}  // namespace spile
