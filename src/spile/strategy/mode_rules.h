#pragma once

#include <functional>

#include "spile/source/traits.h"
#include "spile/table/table_settings.h"

namespace spile {

using WatermarkReader = std::function<std::vector<Watermark>(const settings::Node&)>;

/// Applies the rules that tie `mode`, `watermark`, `overlap` and `max_rows` together, after `map`
/// was read into `table`. Of two keys that contradict each other, the table's own wins over its
/// job's default. `source` is null while the source's kind is not known.
void ApplyModeRules(const settings::MapReader& map, const SourceTraits* source,
                    const WatermarkReader& read_watermarks, TableSettings& table);

}  // namespace spile
