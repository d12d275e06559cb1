#include "spile/strategy/mode_rules.h"

namespace spile {

void ApplyModeRules(const settings::MapReader& map, const SourceTraits* source,
                    const WatermarkReader& read_watermarks, TableSettings& table) {
  table.source_cursor = source != nullptr && source->own_cursor;
  if (table.source_cursor && table.mode == Mode::kChanges) {
    map.Forbid(
        "mode",
        "cannot be `changes`, since the source has no feed of them; use `mode: incremental`");
  }
  const settings::Node* watermark = map.Find("watermark");
  if (watermark != nullptr && map.IsKnown("mode") && table.mode != Mode::kIncremental) {
    if (map.IsOwn("mode") == map.IsOwn("watermark")) {
      map.reader.Reject(*watermark, Format("a watermark contradicts `mode: {}`; remove one",
                                           table.mode == Mode::kFull ? "full" : "changes"));
    }
    if (map.IsOwn("mode")) watermark = nullptr;
  }
  if (watermark != nullptr) {
    table.mode = Mode::kIncremental;
    table.watermarks = read_watermarks(*watermark);
  }
  if (table.mode != Mode::kIncremental && table.overlap) {
    table.overlap.reset();
    if (map.IsOwn("overlap")) map.Forbid("overlap", "needs a 'watermark' or `mode: incremental`");
  }
  if (table.max_rows && table.mode != Mode::kFull) {
    map.Forbid("max_rows", "is only for `mode: full`, since later runs would never fetch the rest");
  }
}

}  // namespace spile
