#pragma once

#include <string>

#include "spile/importer/work.h"

namespace spile::importer {

struct TranslatedTrigger {
  std::string rule;  ///< For `schedule`. Counts only if `work` was not refused.
  bool running = true;
};

/// Takes a schedule trigger's or a tumbling window trigger's properties.
TranslatedTrigger TranslateTrigger(const Value& properties, Micros now, Work& work);

}  // namespace spile::importer
