#include "spile/delta/repack.h"

#include <ranges>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include "spile/delta/row_groups.h"

namespace spile::delta {
namespace {

/// A revision is the sum of the files' weights. This tag of a new file holds what it must add to
/// its own weight for the sum to stay the same.
constexpr char kCarryTag[] = "spile.carry";

uint64_t WeightOf(const DataFile& file) {
  const std::string text = Format("{} {} {}", file.Identity(), file.bytes, file.time);
  const auto carry = file.tags.find(kCarryTag);
  return XXH3_64bits(text.data(), text.size()) +
         (carry == file.tags.end() ? 0 : carry->second.and_then(ParseInteger).value_or(0));
}

uint64_t WeightOf(const DataFiles& files) {
  uint64_t sum = 0;
  for (const DataFile& file : files) sum += WeightOf(file);
  return sum;
}

}  // namespace

Result<Actions> Repack(const Snapshot& table, const std::vector<Group>& groups, NewFiles& target,
                       const Context& context) {
  Actions actions;
  for (const size_t index : groups | std::views::join)
    actions.removes.push_back(table.files[index]);
  SPILE_ASSIGN(actions.adds, Rewrite(table.files, groups, {}, target, context));
  SPILE_TRY(JoinNewFiles(table, table.metadata, target, actions, context));
  for (DataFile& file : actions.adds) file.data_change = false;
  for (DataFile& file : actions.removes) file.data_change = false;
  if (!actions.adds.empty()) {
    const auto carry = static_cast<int64_t>(WeightOf(actions.removes) - WeightOf(actions.adds));
    actions.adds.front().tags[kCarryTag] = std::to_string(carry);
  }
  return actions;
}

std::string RevisionOf(const Snapshot& table) {
  return Format("{} {} {}", table.metadata.id, table.metadata.schema, WeightOf(table.files));
}

}  // namespace spile::delta
