#include "spile/core/calendar.h"
#include "spile/core/remedy.h"
#include "spile/source/errors.h"
#include "spile/strategy/chooser.h"
#include "spile/strategy/late_numbers.h"
#include "spile/strategy/open_items.h"
#include "spile/strategy/watermarks.h"

namespace spile {
namespace {

/// A position needs some bookmark, even if comparing alone keeps its table current.
constexpr char kComparisonBookmark[] = "comparison";

/// Reads the rows that the table's watermarks, and its recipe's, show as changed.
class WatermarkSync final : public SyncStrategy {
 public:
  WatermarkSync(const TableJob& job, const Projection& projection, Watermarks watermarks)
      : SyncStrategy(job, projection),
        recipe_(RecipeFor(projection.description(), job.settings.recipes.get())),
        watermarks_(std::move(watermarks)) {}

  static Result<std::unique_ptr<SyncStrategy>> Make(const TableJob& job,
                                                    const Projection& projection,
                                                    const Context& context) {
    SPILE_ASSIGN(Watermarks watermarks, Watermarks::Make(job, projection, context));
    return std::make_unique<WatermarkSync>(job, projection, std::move(watermarks));
  }

  Status CheckValues(const Context& context) const override {
    const Status checked = watermarks_.CheckValues(context);
    return checked ? checked : WithContext("watermark", checked.error());
  }

  Result<ReadRequest> Plan(const Extent& extent, const Table& table, const Position& position,
                           Micros rewind, const Context& context) const override {
    Watermarks watermarks = watermarks_;
    watermarks.Rewind(rewind);
    SPILE_ASSIGN(ReadRequest request, extent.whole
                                          ? PlanWhole(watermarks, context)
                                          : PlanChanges(watermarks, table, position, context));
    // A watermark that cannot be read now carries on from its old bookmark once it can.
    if (watermarks.AnyDropped()) request.bookmarks.insert_range(position.bookmarks);
    if (request.bookmarks.empty())
      request.bookmarks[kComparisonBookmark] = {FormatTimestamp(SourceNow(context))};
    return request;
  }

  Result<ReadRequest> Preview(const Extent& extent, const Position& position,
                              const Context& context) const override {
    if (extent.whole) return ReadRequest{};
    const Bookmarks since = BookmarksOf(position, context);
    ReadRequest request{.description = watermarks_.Describe(since)};
    if (request.description.empty()) request.description = "a comparison shows a change";
    SPILE_ASSIGN(request.conditions,
                 Watermarks(watermarks_).Changed(since, request.bookmarks, context));
    return request;
  }

  Status Advance(const Table& table, const Staged& staged, Position& next) const override {
    return watermarks_.OfferStaged(*table.Staging(), staged.parts, next.bookmarks);
  }

  std::optional<Watch> WatchFrom(const Bookmarks& bookmarks, const Table& table) const override {
    if (recipe_.open_items || ComparesAll(watermarks_, table)) return std::nullopt;
    return watermarks_.WatchFrom(bookmarks);
  }

  Result<bool> HasCarriedOn(const Bookmarks& bookmarks, const std::vector<Batch>& seen,
                            const Context& context) const override {
    return watermarks_.HasCarriedOn(bookmarks, seen, context);
  }

  Result<Bookmarks> Parse(const std::string& value, const Context& context) const override {
    SPILE_ASSIGN(Bookmarks bookmarks, watermarks_.Interpret(value, context));
    if (bookmarks.empty()) bookmarks[kComparisonBookmark] = {value};
    return bookmarks;
  }

  std::optional<Condition> Dated(const Bookmarks& bookmarks) const override {
    if (!ClaimsChanges(watermarks_)) return std::nullopt;
    return watermarks_.Dated(bookmarks);
  }

  Names NeededBookmarks() const override { return WatermarkNames(); }
  Names WatermarkNames() const override { return watermarks_.BookmarkNames(); }
  Names Joins() const override { return watermarks_.Joins(); }

 private:
  bool ClaimsChanges(const Watermarks& watermarks) const {
    return !job_.settings.watermarks.empty() || watermarks.SeeChanges() || recipe_.open_items;
  }

  /// Whether each run compares all rows, as in a small table that nothing else keeps current.
  bool ComparesAll(const Watermarks& watermarks, const Table& table, bool items_read = true) const {
    const bool blind =
        recipe_.undated || !items_read || watermarks.AnyDropped() || !ClaimsChanges(watermarks);
    return recipe_.always_compare || (blind && table.rows() < kSmallTableRows);
  }

  Micros SourceNow(const Context& context) const {
    return job_.source->Clock().value_or(context.clock->Now());
  }

  /// When the table was last read, by the source's clock.
  Micros LastRead(const Position& position, const Context& context) const {
    const Micros now = context.clock->Now();
    return position.coverage.source_clock.value_or(SourceNow(context) -
                                                   (now - position.read_at.value_or(now)));
  }

  Bookmarks BookmarksOf(const Position& position, const Context& context) const {
    Bookmarks bookmarks = position.bookmarks;
    watermarks_.FillMissing(bookmarks, LastRead(position, context));
    return bookmarks;
  }

  static Result<ReadRequest> PlanWhole(Watermarks& watermarks, const Context& context) {
    ReadRequest request;
    SPILE_TRY(watermarks.CheckJoins(context));
    SPILE_ASSIGN(request.bookmarks, watermarks.Take({}, context));
    SPILE_TRY(watermarks.FindWitnesses(request.bookmarks, context));
    return request;
  }

  Result<ReadRequest> PlanChanges(Watermarks& watermarks, const Table& table,
                                  const Position& position, const Context& context) const {
    ReadRequest request;
    Bookmarks since = BookmarksOf(position, context);
    SPILE_ASSIGN(request.bookmarks, watermarks.Take(since, context));
    SPILE_ASSIGN(const auto setback, watermarks.FindSetback(since, request.bookmarks, context));
    const bool large = table.rows() > job_.settings.large_rows;
    if (setback && setback->certain) return CatchUp(watermarks, *setback, large, context);
    if (setback) {
      // The bookmarks that were lowered must not rise again to what they were.
      SPILE_ASSIGN(Bookmarks lowered, watermarks.Take(since, context));
      for (auto& [name, bookmark] : lowered) bookmark.witnesses = request.bookmarks[name].witnesses;
      request.bookmarks = std::move(lowered);
      request.voids_comparisons = !large;
      context.progress->Note(
          setback->sign + (large ? ", so the read starts earlier" : ", so all rows are compared"));
    }
    SPILE_ASSIGN(since, RewindToLateNumbers(job_, projection_, table, watermarks, since, context));
    SPILE_ASSIGN(request.conditions, watermarks.Changed(since, request.bookmarks, context));
    SPILE_ASSIGN(const bool items_read, AddOpenItems(table, position, request.conditions, context));
    if (!large && CostsMoreThanReload(request.conditions, table))
      request.conditions = {Condition()};

    if ((setback && !large) || ComparesAll(watermarks, table, items_read)) {
      request.urgency = Urgency::kAll;
    }
    return request;
  }

  /// No bookmark says what the table lacks after a setback, so all rows are compared.
  static Result<ReadRequest> CatchUp(Watermarks& watermarks, const Setback& setback, bool large,
                                     const Context& context) {
    const std::string cause =
        Format("the source seems to have gone back, as after a restore or a system copy: {}",
               setback.sign);
    if (large) {
      return Fail(
          ErrorKind::kData, Remedy::kReload,
          "{}. The table is above `large_rows`, so it is not compared unasked. If the source is "
          "as it should be, go on from a time with `spile position set`; otherwise reload it",
          cause);
    }
    context.progress->Note(cause + ". All rows are compared");
    ReadRequest request{.conditions = {}, .urgency = Urgency::kAllNow};
    SPILE_ASSIGN(request.bookmarks, watermarks.Take({}, context));
    SPILE_TRY(watermarks.FindWitnesses(request.bookmarks, context));
    return request;
  }

  /// Returns false if the table has open items that cannot be read.
  Result<bool> AddOpenItems(const Table& table, const Position& position,
                            std::vector<Condition>& conditions, const Context& context) const {
    const auto& items = recipe_.open_items;
    if (!items || !CopiesOpenItemData(*items, projection_)) return true;
    if (conditions.size() == 1 && conditions.front().MatchesAll()) return true;
    const auto changed =
        ChangedOpenItems(job_, *items, projection_, table, LastRead(position, context), context);
    if (changed) conditions.append_range(*changed);
    if (changed) return true;
    if (!CannotBeRead(changed.error())) return std::unexpected(changed.error());
    context.progress->Note(
        Format("cannot follow open items ({}); comparing finds clearings instead",
               changed.error().message));
    return false;
  }

  /// Each condition takes a count and a read, and a request costs about as much as some rows do.
  static bool CostsMoreThanReload(const std::vector<Condition>& conditions, const Table& table) {
    constexpr int64_t kRowsPerCondition = 200;
    constexpr int64_t kFewConditions = 20;
    return std::ssize(conditions) > std::max(kFewConditions, table.rows() / kRowsPerCondition);
  }

  const Recipe recipe_;
  const Watermarks watermarks_;
};

}  // namespace

const StrategyKind kWatermarkSync{.how = "incremental",
                                  .deletes = StrategyKind::DeleteDetection::kBySearch,
                                  .make = WatermarkSync::Make};

}  // namespace spile
