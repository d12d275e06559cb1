#include "spile/erasure/partial_keys.h"

#include <algorithm>
#include <map>

namespace spile {
namespace {

/// The whole keys that agree with a partial one.
struct Candidates {
  std::optional<Key> first;
  bool several = false;
  bool all_matched = true;
};

Key WithNulls(Key key, const std::vector<bool>& nulls) {
  for (size_t i = 0; i < key.size(); ++i) {
    if (nulls[i]) key[i].reset();
  }
  return key;
}

}  // namespace

std::vector<bool> NullsOf(const Key& key) {
  std::vector<bool> nulls;
  for (const auto& cell : key) nulls.push_back(!cell);
  return nulls;
}

Result<KeyLinks> LinkKeys(std::set<Key> matched, const std::set<std::vector<bool>>& shapes,
                          const WholeKeyScan& scan) {
  KeyLinks links;
  if (shapes.empty() || matched.empty()) return links;
  std::map<Key, Candidates> partials;
  for (const Key& key : matched) {
    for (const auto& shape : shapes) partials[WithNulls(key, shape)];
  }
  SPILE_TRY(scan([&](const Key& key) {
    for (const auto& shape : shapes) {
      const auto found = partials.find(WithNulls(key, shape));
      if (found == partials.end()) continue;
      Candidates& candidates = found->second;
      if (!candidates.first) candidates.first = key;
      candidates.several = candidates.several || candidates.first != key;
      candidates.all_matched = candidates.all_matched && matched.contains(key);
    }
  }));
  for (const auto& [partial, candidates] : partials) {
    if (!candidates.several && candidates.first == partial) continue;  // Its nulls are values.
    const bool tells = std::ranges::contains(NullsOf(partial), false) && candidates.first &&
                       (candidates.all_matched || !candidates.several);
    (tells ? links.partial : links.doubtful).insert(partial);
    if (tells && !candidates.all_matched) links.whole.insert(*candidates.first);
  }
  if (links.whole.empty()) return links;
  // Those keys may have further partial forms.
  matched.insert_range(links.whole);
  SPILE_ASSIGN(KeyLinks all, LinkKeys(std::move(matched), shapes, scan));
  all.whole.merge(links.whole);
  return all;
}

}  // namespace spile
