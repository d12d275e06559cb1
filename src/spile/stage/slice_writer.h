#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <string>
#include <thread>

#include "spile/stage/stage.h"

namespace spile {

/// Stages one slice's rows on a thread of its own, so that encoding overlaps the next download.
///
/// While the source is slow, rows are saved every half second, so that a crash loses little. The
/// resulting small parts are later compacted.
class SliceWriter {
 public:
  /// Carries on from `manifest`, and keeps it up to date until `Close` returns.
  SliceWriter(const Stage& stage, std::string slice, Manifest& manifest);
  ~SliceWriter();

  /// Queues rows, or null for none, with the progress after them. Waits while the queue is full.
  Status Push(Batch rows, SliceProgress progress);

  /// Makes all that was pushed durable, and carries on.
  Status Flush();

  /// Makes all that was pushed durable, and ends.
  Status Close();

 private:
  struct Item {
    Batch rows;
    SliceProgress progress;
  };

  Status Work();
  Status Encode(const Item& item);
  Status Seal();
  Status Pack();

  const Stage& stage_;
  std::string slice_;
  Manifest& manifest_;

  std::mutex mutex_;  ///< Guards the next four.
  std::deque<Item> queue_;
  bool flushing_ = false;
  bool closing_ = false;
  Status outcome_;
  std::condition_variable changed_;

  std::unique_ptr<PartWriter> part_;
  std::optional<SliceProgress> unsaved_;
  Micros unsaved_since_ = 0;
  Micros busy_ = 0;  ///< Spent encoding since then.
  std::jthread thread_;
};

}  // namespace spile
