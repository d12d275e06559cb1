#include "spile/source/ariba/settings.h"

#include "spile/core/calendar.h"

namespace spile::ariba {
namespace {

/// A date alone stands for its first second.
Result<Micros> ParseFirstInstant(std::string_view text) {
  const ParsedTime time = ParseTimestamp(Trim(text));
  if (time.state == ParsedTime::State::kValid && time.micros >= 0) return time.micros;
  return Fail(ErrorKind::kUsage, "it takes a time from 1970 on, such as 2021-12-01T00:00:00Z");
}

Result<Micros> ParseLastInstant(std::string_view text) {
  SPILE_ASSIGN(const Micros first, ParseFirstInstant(text));
  return text.contains(':') ? first : first + kDay - kSecond;
}

settings::KeyList TableKeys(ObjectSettings& object) {
  settings::KeyList keys;
  keys.Parsed("from", object.from, ParseFirstInstant)
      .Help("For Ariba: the first day or second to read.");
  keys.Parsed("to", object.to, ParseLastInstant).Help("For Ariba: the last day or second to read.");
  keys.Boolean("flatten", object.flatten).Help("For Ariba: gives plain columns and child tables.");
  return keys;
}

void CheckTableKeys(const settings::MapReader& table, const ObjectSettings& object) {
  if (object.from && object.to && object.to < object.from) table.Forbid("to", "is before 'from'");
}

}  // namespace

SourceTraits Settings::Traits() {
  return {.table_keys = TableKeys,
          .check_table = CheckTableKeys,
          .refused_table_keys = {"service", "parameters", "query", "watermark", "sweep_every"},
          .own_cursor = true,
          .other_mapping = TypeMapping::kDataFusion};
}

}  // namespace spile::ariba
