#include "spile/project/mask_reader.h"

#include <algorithm>
#include <ranges>

namespace spile::project {

decltype(MaskSettings::key) MaskKeyOf(const Project& project, const std::string& source) {
  const Node* const entry = project.Section("sources").Child(source);
  const Node* const given = entry != nullptr ? entry->Find("mask_key") : nullptr;
  if (given == nullptr) return nullptr;
  return [node = *given, folder = project.folder()]() -> Result<Secret> {
    Secret secret;
    KeyList keys;
    const settings::Key& key = keys.Text("mask_key", secret).Required();
    Reader reader(folder, Pass::kUse);
    key.read(key, node, reader);
    return reader.Finish(secret);
  };
}

void FinishMasks(const Project& project, const std::string& source,
                 const settings::MapReader& table, MaskSettings& masks) {
  const Node* const entry = project.Section("sources").Child(source);
  masks.key = MaskKeyOf(project, source);  // Without masks, a tag may still hold its hashes.
  if (masks.columns.empty() || entry == nullptr) return;
  if (!masks.key && std::ranges::contains(std::views::values(masks.columns), Mask::kHash)) {
    table.Forbid("mask", Format("hashes, which needs a 'mask_key' in the source {}; give it a long "
                                "random text, such as `${{env:MASK_KEY}}`",
                                source));
  }
  if (table.reader.Boolean(entry->Find("push")).value_or(false)) {
    table.Forbid("mask", Format("does not go with `push`, which leaves clear rows in a store; read "
                                "this table through another source than {}",
                                source));
  }
}

}  // namespace spile::project
