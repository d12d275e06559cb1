#include "spile/strategy/chooser.h"

// The two strategies whose bookmark the source gives at the end of a read.
namespace spile {
namespace {

std::optional<std::string> TokenOf(const Position& position) {
  const auto found = position.bookmarks.find(kChangesBookmark);
  return found == position.bookmarks.end() ? std::nullopt : std::optional(found->second.value);
}

Status StoreToken(const Staged& staged, Position& next) {
  if (!staged.position) return Fail(ErrorKind::kData, "the feed's position was lost; run again");
  next.bookmarks[kChangesBookmark] = {*staged.position};
  return {};
}

/// Follows a subscription that gives upserts and deletes, such as ODP's.
class ChangeFeed final : public SyncStrategy {
 public:
  using SyncStrategy::SyncStrategy;

  Result<Extent> Choose(const Table& table, const Position& position,
                        const RunOptions& options) const override {
    SPILE_ASSIGN(Extent extent, SyncStrategy::Choose(table, position, options));
    const bool kept_deleted = position.settings && position.settings->keeps_deleted;
    if (extent.whole || !kept_deleted || job_.settings.KeepsHistory()) return extent;
    return PositionIsStale("it has kept rows whose deletes the feed will not repeat");
  }

  std::optional<Changes> ChangesToRead(const Extent& /*extent*/,
                                       const Position& position) const override {
    return Changes{.since = TokenOf(position), .as_log = WritesLog(job_.settings, projection_)};
  }

  Status Advance(const Table& /*table*/, const Staged& staged, Position& next) const override {
    if (job_.settings.write != Write::kAppend) next.deletes_checked_at = next.read_at;
    return StoreToken(staged, next);
  }

  Result<Bookmarks> Parse(const std::string& value, const Context& /*context*/) const override {
    return Bookmarks{{kChangesBookmark, {value}}};
  }
};

/// Leaves the position to a source that gives rows by time, such as Ariba. A load may take days of
/// quota, so it commits step by step.
class SourceCursor final : public SyncStrategy {
 public:
  using SyncStrategy::SyncStrategy;

  Result<Extent> Choose(const Table& table, const Position& position,
                        const RunOptions& options) const override {
    SPILE_ASSIGN(Extent extent, SyncStrategy::Choose(table, position, options));
    if (!extent.whole && options.backfill && !position.awaiting_backfill.empty()) {
      return Extent{.why = "--backfill"};
    }
    // An empty table has no rows that a whole read would have to replace in one commit.
    if (!options.full && table.rows() == 0) extent.whole = false;
    return extent;
  }

  std::optional<Changes> ChangesToRead(const Extent& extent,
                                       const Position& position) const override {
    return Changes{
        .since = TokenOf(position), .overlap = job_.settings.overlap, .stepwise = !extent.whole};
  }

  Status Advance(const Table& /*table*/, const Staged& staged, Position& next) const override {
    return StoreToken(staged, next);
  }

  Result<Bookmarks> Parse(const std::string& value, const Context& context) const override {
    // Planning contacts nothing, and tells whether the value can serve.
    SPILE_TRY(projection_.object->Plan({.changes = Changes{.since = value}}, 0, 1, context));
    return Bookmarks{{kChangesBookmark, {value}}};
  }
};

}  // namespace

const StrategyKind kChangeFeed{.how = "changes",
                               .deletes = StrategyKind::DeleteDetection::kInRead,
                               .subscribes = true,
                               .make = MakeStrategy<ChangeFeed>};

const StrategyKind kSourceCursor{.how = "incremental",
                                 .deletes = StrategyKind::DeleteDetection::kOnReload,
                                 .make = MakeStrategy<SourceCursor>};

}  // namespace spile
