#pragma once

#include "spile/strategy/strategy.h"

namespace spile {

extern const StrategyKind kFullReload;
extern const StrategyKind kWatermarkSync;
extern const StrategyKind kChangeFeed;
extern const StrategyKind kSourceCursor;

const StrategyKind& ChooseStrategy(const TableSettings& settings);

/// Whether a table's runs merge by key, which not every destination can.
bool NeedsMerge(const TableSettings& settings);

/// Whether a table keeps the records of a feed as they come, to be summed.
bool WritesLog(const TableSettings& settings, const Projection& projection);

/// Opens a table's object, unless it is `open` already, and checks that the settings and the
/// strategy suit it. Reads no rows.
Result<Projection> OpenProjection(const TableSettings& settings, Source& source,
                                  const Context& context,
                                  const std::shared_ptr<SourceObject>& open = nullptr);

}  // namespace spile
