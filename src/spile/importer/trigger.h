#pragma once

#include <string>

#include "spile/importer/activity_context.h"

namespace spile::importer {

struct TranslatedTrigger {
  std::string rule;  ///< For `schedule`. Counts only if `context` was not refused.
  bool running = true;
};

/// Takes a schedule trigger's or a tumbling window trigger's properties.
TranslatedTrigger TranslateTrigger(const Value& properties, Micros now, ActivityContext& context);

}  // namespace spile::importer
