#include "spile/read/read_slice.h"

#include <algorithm>

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/core/arrow_result.h"
#include "spile/core/column_builder.h"
#include "spile/read/deduplicator.h"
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
        deduplicator_(Deduplicates() ? projection.key() : Names()) {}

  Status Read() {
    const bool restarts = manifest_.progress.checkpoint.empty();
    const int shortfalls = manifest_.progress.shortfalls;
    if (restarts && !manifest_.parts.empty() && (shortfalls == 0 || !Deduplicates())) {
      SPILE_TRY(stage_.Clear(task_.name, manifest_));
    }
    SPILE_TRY(RememberStaged());
    progress_ = manifest_.progress;
    progress_.shortfalls = shortfalls;
    if (restarts) progress_.dropped = progress_.erased = 0;
    if (task_.checksums && manifest_.parts.empty()) progress_.checksum = Checksum();
    // Rows of several passes are not the rows of any one digest.
    if (restarts && task_.digest_rows > 0) progress_.blocks.emplace();
    if (shortfalls > 0) progress_.blocks.reset();

    room_ = task_.max_rows.value_or(INT64_MAX) - manifest_.Rows();

    SliceWriter writer(stage_, task_.name, manifest_);
    const ReadOptions options{progress_.checkpoint, shortfalls, task_.counted, task_.digest_rows,
                              restarts && shortfalls == 0 ? task_.known_digest : std::nullopt};
    const PageSink stage_page = [&](const Page& page) -> Result<bool> {
      if (deduplicator_.MustRecall(*page.rows)) {
        SPILE_TRY(writer.Flush());
        SPILE_TRY(RememberStaged());
      }
      RecordDigests(page);
      SPILE_ASSIGN(const Batch rows, Accept(page.rows));
      if (progress_.checksum) progress_.checksum->Add(*rows);
      if (task_.sums != nullptr) task_.sums->Add(*rows);
      progress_.checkpoint = page.checkpoint;
      advanced_ = true;
      SPILE_TRY(writer.Push(rows, progress_));
      if (page.durable) SPILE_TRY(writer.Flush());
      SPILE_TRY(context_.Check());
      return room_ > 0;
    };
    ReadEnd end;
    if (room_ > 0) {
      SPILE_ASSIGN(
          end, projection_.object->Read(task_.query, task_.slice, options, stage_page, context_));
    }
    if (end.unchanged) {
      manifest_.progress = {.done = true, .unchanged = true};
      return {};
    }
    progress_.done = true;
    progress_.checkpoint.clear();
    progress_.gapless = end.gapless;
    progress_.at_least = end.at_least;
    if (end.position) progress_.position = end.position;
    SPILE_TRY(writer.Push(nullptr, progress_));
    return writer.Close();
  }

  bool advanced() const { return advanced_; }

 private:
  /// Whether a key that comes again is a repeat. In a feed it is another change.
  bool Deduplicates() const {
    const bool feed =
        changes_ && (changes_->since || projection_.description().capabilities.change_log);
    return !feed && !projection_.capabilities().serial_slices && !projection_.key().empty();
  }

  void RecordDigests(const Page& page) {
    if (!progress_.blocks) return;
    const KeyColumns keys(*page.rows, projection_.key());
    int64_t end = 0;
    for (const auto& [rows, hash] : page.digests) {
      end += rows;
      if (rows > 0 && end <= page.rows->num_rows()) {
        progress_.blocks->push_back({keys.At(end - 1), rows, hash});
      }
    }
    if (end != page.rows->num_rows()) progress_.blocks.reset();
  }

  Status RememberStaged() {
    if (!Deduplicates()) return {};
    const Names key = projection_.NamesOf(projection_.key());
    for (const Part& part : manifest_.parts) {
      SPILE_TRY(ReadPart(*stage_.parts(), part, key, [&](const Batch& rows) -> Status {
        deduplicator_.Remember(*rows, key);
        return {};
      }));
    }
    return {};
  }

  /// The new rows of a page that belong in the table, in its shape.
  Result<Batch> Accept(Batch rows) {
    SPILE_ASSIGN(std::vector<bool> keep, deduplicator_.Fresh(*rows));
    // The row at a slice's lower bound is the previous slice's, whatever the source thinks.
    if (const auto& after = task_.slice.range.after;
        after && !keep.empty() && KeyColumns(*rows, projection_.key()).At(0) == after) {
      keep.front() = false;
    }
    if (std::ranges::contains(keep, false)) progress_.blocks.reset();
    context_.progress->Advance(std::ranges::count(keep, true));
    std::vector<bool> belong = projection_.Belong(*rows);
    if (const int at = rows->schema()->GetFieldIndex(kDeleteColumn); at >= 0) {
      SPILE_ASSIGN(rows, MarkDeletes(rows, at, belong));
    }
    if (projection_.erased) DropErased(*rows, keep, belong);
    for (size_t row = 0; row < keep.size(); ++row) {
      if (keep[row] && !belong[row]) ++progress_.dropped;
      keep[row] = keep[row] && belong[row] && room_ > 0;
      if (keep[row]) --room_;
    }
    SPILE_ASSIGN(rows, KeepRows(projection_.Shape(*rows), keep));
    progress_.rescued += CountRescued(*rows);
    return rows;
  }

  /// An erased row is not even staged as a delete.
  void DropErased(const arrow::RecordBatch& rows, const std::vector<bool>& fresh,
                  std::vector<bool>& belong) {
    const std::vector<bool> erased = projection_.Erased(rows);
    for (size_t row = 0; row < erased.size(); ++row) {
      if (erased[row] && fresh[row] && belong[row]) ++progress_.erased;
      if (erased[row]) belong[row] = false;
    }
  }

  /// Among changes, a row that no longer belongs is a delete. A first load has nothing to delete.
  Result<Batch> MarkDeletes(const Batch& rows, int at, std::vector<bool>& belong) const {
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
  BoundedDeduplicator deduplicator_;
  SliceProgress progress_;
  int64_t room_ = 0;  ///< For more rows.
  bool advanced_ = false;
};

}  // namespace

Status ReadSlice(const Projection& projection, const SliceTask& task, const Stage& stage,
                 Manifest& manifest, const Context& context) {
  const bool resumes = !manifest.progress.checkpoint.empty();
  SliceReader reader(projection, task, stage, manifest, context);
  Status read = reader.Read();
  if (read || !resumes) return read;
  const ErrorKind kind = read.error().kind;
  // The source may have forgotten the checkpoint. Rows that cost quota are dropped only if it says
  // so.
  const bool forgotten =
      projection.capabilities().costs_quota
          ? kind == ErrorKind::kNotFound && manifest.progress.checkpoint.empty()
          : !reader.advanced() && (kind == ErrorKind::kRefused || kind == ErrorKind::kNotFound);
  if (!forgotten) return read;
  SPILE_TRY(stage.Clear(task.name, manifest));
  return SliceReader(projection, task, stage, manifest, context).Read();
}

}  // namespace spile
