#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spile/read/staged_read.h"
#include "spile/table/position.h"
#include "spile/table/table_settings.h"

namespace spile {

/// Whether a run reads all rows, or only what has changed.
struct Extent {
  bool whole = true;
  std::string why;  ///< Why a table that could be kept current is read whole.
};

/// A table of fewer rows is so cheap to read that a run may do so to be sure.
inline constexpr int64_t kSmallTableRows = 10'000;

/// The rows that a run asks the source for.
struct ReadRequest {
  std::vector<Condition> conditions = std::vector<Condition>(1);  ///< One query each.
  Bookmarks bookmarks;  ///< Those of the next position that are known before the read.
  Urgency urgency = Urgency::kScheduled;
  bool voids_comparisons = false;  ///< So what this run cannot afford to compare stays due.
  std::string description;
};

/// Conditions that together match all that a run would read.
struct Watch {
  std::vector<Condition> changed;
  std::vector<Condition> unmarked;  ///< Ways to ask for the rows without a watermark, best first.
};

/// How a table finds what has changed at its source. It knows nothing of how rows are written.
class SyncStrategy {
 public:
  SyncStrategy(const TableJob& job, Projection projection)
      : job_(job), projection_(std::move(projection)) {}
  virtual ~SyncStrategy() = default;

  /// By default, reads all rows only if asked to or if the table has no position. Fails if its
  /// position no longer holds.
  virtual Result<Extent> Choose(const Table& table, const Position& position,
                                const RunOptions& options) const;

  /// Reads a few rows to find what `StrategyKind::make` cannot tell from the metadata.
  virtual Status CheckValues(const Context& /*context*/) const { return {}; }

  /// What to ask of the source's own record of changes, if the strategy uses one.
  virtual std::optional<Changes> ChangesToRead(const Extent& /*extent*/,
                                               const Position& /*position*/) const {
    return std::nullopt;
  }

  /// Takes the new bookmarks, and only then works out what to read. The source's clock may have
  /// been set back by `rewind` since the position was taken.
  virtual Result<ReadRequest> Plan(const Extent& /*extent*/, const Table& /*table*/,
                                   const Position& /*position*/, Micros /*rewind*/,
                                   const Context& /*context*/) const {
    return ReadRequest{};
  }

  /// Like `Plan`, for a dry run: it takes no bookmarks, writes nothing and gives a description.
  virtual Result<ReadRequest> Preview(const Extent& /*extent*/, const Position& /*position*/,
                                      const Context& /*context*/) const {
    return ReadRequest{};
  }

  /// Adds to the `next` position what only the finished read tells.
  virtual Status Advance(const Table& /*table*/, const Staged& /*staged*/,
                         Position& /*next*/) const {
    return {};
  }

  /// What a run from `bookmarks` would read. Nothing if it takes requests to learn that, or if the
  /// run would do more than read it and look for deletes.
  virtual std::optional<Watch> WatchFrom(const Bookmarks& /*bookmarks*/,
                                         const Table& /*table*/) const {
    return std::nullopt;
  }

  /// False at any sign that the source has gone back since `bookmarks`. `seen` are the pages that
  /// it has just sent for a `Watch`.
  virtual Result<bool> HasCarriedOn(const Bookmarks& /*bookmarks*/,
                                    const std::vector<Batch>& /*seen*/,
                                    const Context& /*context*/) const {
    return true;
  }

  /// The bookmarks for the value of `spile position set`.
  virtual Result<Bookmarks> Parse(const std::string& value, const Context& context) const = 0;

  /// Matches the rows whose own columns date them after `bookmarks`, so that the next run would
  /// read them anyway. Nothing if the strategy does not claim to see changes.
  virtual std::optional<Condition> Dated(const Bookmarks& /*bookmarks*/) const { return AnyOf({}); }

  /// The bookmarks without which a position does not hold.
  virtual Names NeededBookmarks() const { return {kChangesBookmark}; }

  /// The names of the user's watermarks.
  virtual Names WatermarkNames() const { return {}; }

  /// The joins to parent tables that its bookmarks depend on.
  virtual Names Joins() const { return {}; }

 protected:
  /// Stops a run whose stored position says nothing about what the table lacks.
  std::unexpected<Error> PositionIsStale(std::string_view reason) const;

  const TableJob& job_;
  const Projection projection_;
};

/// What is known of a strategy without its source.
struct StrategyKind {
  enum class DeleteDetection {
    kInRead,    ///< The read shows deletes.
    kBySearch,  ///< Each run must look for them.
    kOnReload,  ///< Looking would cost quota, so only a reload finds them.
  };

  const char* how;  ///< What a run that does not read all rows is called.
  DeleteDetection deletes;
  bool keeps_position = true;  ///< Without one, every run reads all rows.
  bool subscribes = false;     ///< It follows a feed, which another reader could drain.

  /// Fails if the strategy cannot serve. Reads no rows. `job` must outlive the result.
  Result<std::unique_ptr<SyncStrategy>> (*make)(const TableJob& job, const Projection& projection,
                                                const Context& context);
};

/// The `StrategyKind::make` of a strategy that cannot fail.
template <typename Strategy>
Result<std::unique_ptr<SyncStrategy>> MakeStrategy(const TableJob& job,
                                                   const Projection& projection,
                                                   const Context& /*context*/) {
  return std::make_unique<Strategy>(job, projection);
}

}  // namespace spile
