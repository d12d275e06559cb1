#include "spile/stage/slice_writer.h"

#include <arrow/record_batch.h>
#include <malloc.h>

namespace spile {
namespace {

constexpr size_t kQueueLength = 1;
constexpr Micros kSaveInterval = 500 * kMillisecond;

/// Packing encodes rows again, which is only worth it if reading them took this much longer.
constexpr int kSlowSourceFactor = 10;

Status Write(std::unique_ptr<PartWriter>& part, const std::shared_ptr<Storage>& storage,
             const Batch& rows) {
  if (!part) {
    SPILE_ASSIGN(part, PartWriter::Make(storage, rows->schema()));
  }
  return part->Write(rows);
}

}  // namespace

SliceWriter::SliceWriter(const Stage& stage, std::string slice, Manifest& manifest)
    : stage_(stage), slice_(std::move(slice)), manifest_(manifest), thread_([this] {
        Status outcome = Work();
        const std::scoped_lock lock(mutex_);
        outcome_ = std::move(outcome);
        changed_.notify_all();
      }) {}

SliceWriter::~SliceWriter() { std::ignore = Close(); }

Status SliceWriter::Push(Batch rows, SliceProgress progress) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return queue_.size() < kQueueLength || !outcome_; });
  queue_.push_back({std::move(rows), std::move(progress)});
  changed_.notify_all();
  return outcome_;
}

Status SliceWriter::Flush() {
  std::unique_lock lock(mutex_);
  flushing_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !flushing_ || !outcome_; });
  return outcome_;
}

Status SliceWriter::Close() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    changed_.notify_all();
  }
  if (thread_.joinable()) thread_.join();
  return outcome_;
}

Status SliceWriter::Work() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::chrono::microseconds(kSaveInterval / 5),
                      [&] { return closing_ || flushing_ || !queue_.empty(); });
    std::optional<Item> item;
    if (!queue_.empty()) {
      item = std::move(queue_.front());
      queue_.pop_front();
      changed_.notify_all();
    }
    const bool finished = closing_ && !item;
    const bool flushes = flushing_ && !item;
    lock.unlock();

    if (finished) return Seal();
    if (item) SPILE_TRY(Encode(*item));
    const bool full = part_ && part_->rows() >= kRowsPerPart;
    const bool due = unsaved_ && !unsaved_->checkpoint.empty() &&
                     Ticks() - unsaved_since_ > kSaveInterval + kSlowSourceFactor * busy_;
    if (full || due || flushes) SPILE_TRY(Seal());
    if (flushes) {
      lock.lock();
      flushing_ = false;
      changed_.notify_all();
    }
  }
}

Status SliceWriter::Encode(const Item& item) {
  const Micros start = Ticks();
  if (!unsaved_) {
    unsaved_since_ = start;
    busy_ = 0;
  }
  if (item.rows && item.rows->num_rows() > 0) SPILE_TRY(Write(part_, stage_.parts(), item.rows));
  unsaved_ = item.progress;
  busy_ += Ticks() - start;
  return {};
}

Status SliceWriter::Seal() {
  if (!unsaved_) return {};
  if (part_) {
    SPILE_ASSIGN(Part part, part_->Finish());
    part_.reset();
    manifest_.parts.push_back(std::move(part));
  }
  manifest_.progress = *std::exchange(unsaved_, std::nullopt);
  SPILE_TRY(stage_.Save(slice_, manifest_));
  return Pack();
}

Status SliceWriter::Pack() {
  std::vector<Part>& parts = manifest_.parts;
  auto first = parts.end();
  int64_t rows = 0;
  while (first != parts.begin() && first[-1].rows < kRowsPerPart / 2) rows += (--first)->rows;
  if (parts.end() - first < 2 || (rows < kRowsPerPart && !manifest_.progress.done)) return {};

  // A reader and a writer of a wide table take much memory, and slices tend to end together.
  static std::mutex one_at_a_time;
  const std::scoped_lock lock(one_at_a_time);
  const std::vector<Part> small(first, parts.end());
  std::unique_ptr<PartWriter> writer;
  for (const Part& part : small) {
    SPILE_TRY(ReadPart(*stage_.parts(), part, {},
                       [&](const Batch& batch) { return Write(writer, stage_.parts(), batch); }));
  }
  SPILE_ASSIGN(Part packed, writer->Finish());
  writer.reset();
  malloc_trim(0);  // Or each slice's thread would keep what its packing took.
  parts.erase(first, parts.end());
  parts.push_back(std::move(packed));
  SPILE_TRY(stage_.Save(slice_, manifest_));
  for (const Part& part : small) SPILE_TRY(stage_.parts()->Remove(part.path));
  return {};
}

}  // namespace spile
