#include "spile/strategy/chooser.h"
#include "spile/strategy/late_numbers.h"
#include "spile/strategy/watermarks.h"

namespace spile {
namespace {

/// Reads the rows whose watermark, or whose parent's, has moved since the last run.
class WatermarkSync final : public SyncStrategy {
 public:
  WatermarkSync(const TableJob& job, const Projection& projection, Watermarks watermarks)
      : SyncStrategy(job, projection), watermarks_(std::move(watermarks)) {}

  static Result<std::unique_ptr<SyncStrategy>> Make(const TableJob& job,
                                                    const Projection& projection,
                                                    const Context& context) {
    SPILE_ASSIGN(Watermarks watermarks,
                 Watermarks::Make(job.settings, projection, *job.source, context));
    return std::make_unique<WatermarkSync>(job, projection, std::move(watermarks));
  }

  Result<ReadRequest> Plan(const Extent& extent, const Table& table, const Position& position,
                           const Context& context) const override {
    ReadRequest request;
    if (extent.whole) SPILE_TRY(watermarks_.CheckJoins(context));
    SPILE_ASSIGN(request.bookmarks, watermarks_.Take(position.bookmarks, context));
    if (extent.whole) return request;
    SPILE_ASSIGN(const Bookmarks since, RewindToLateNumbers(job_, projection_, table, watermarks_,
                                                            position.bookmarks, context));
    SPILE_ASSIGN(request.conditions, watermarks_.Changed(since, context));
    return request;
  }

  Result<ReadRequest> Preview(const Extent& extent, const Position& position,
                              const Context& context) const override {
    if (extent.whole) return ReadRequest{};
    ReadRequest request{.description = watermarks_.Describe(position.bookmarks)};
    SPILE_ASSIGN(request.conditions, watermarks_.Changed(position.bookmarks, context));
    return request;
  }

  Result<Bookmarks> Parse(const std::string& value, const Context& context) const override {
    return watermarks_.Interpret(value, context);
  }

  Names WatermarkNames() const override { return watermarks_.BookmarkNames(); }
  Names Joins() const override { return watermarks_.Joins(); }

 private:
  Watermarks watermarks_;
};

}  // namespace

const StrategyKind kWatermarkSync{.how = "incremental",
                                  .deletes = StrategyKind::DeleteDetection::kBySearch,
                                  .make = WatermarkSync::Make};

}  // namespace spile
