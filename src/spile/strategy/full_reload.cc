#include "spile/strategy/chooser.h"

namespace spile {
namespace {

/// Reads all rows in every run.
class FullReload final : public SyncStrategy {
 public:
  using SyncStrategy::SyncStrategy;

  Result<Extent> Choose(const Table& /*table*/, const Position& /*position*/,
                        const RunOptions& /*options*/) const override {
    return Extent{};
  }

  Result<Bookmarks> Parse(const std::string& /*value*/, const Context& /*context*/) const override {
    return Bookmarks{};
  }
};

}  // namespace

const StrategyKind kFullReload{.how = "full",
                               .deletes = StrategyKind::DeleteDetection::kInRead,
                               .keeps_position = false,
                               .make = MakeStrategy<FullReload>};

}  // namespace spile
