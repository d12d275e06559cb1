#include "spile/source/abap/key_text.h"

namespace spile::abap {
namespace {

constexpr char kKeyTextVersion[] = "1";

}  // namespace

std::string KeysToText(std::span<const StoredKey> keys) {
  Names texts;
  for (const StoredKey& key : keys) {
    texts.emplace_back(kKeyTextVersion);
    for (const std::string& value : key) texts.back() += "," + Hex(value);
  }
  return Join(texts, " ");
}

Result<std::vector<StoredKey>> KeysFromText(const std::string& text, size_t width) {
  std::vector<StoredKey> keys;
  if (text.empty()) return keys;
  for (const std::string& word : Split(text, ' ')) {
    const Names parts = Split(word, ',');
    StoredKey& key = keys.emplace_back();
    for (size_t i = 1; i < parts.size(); ++i) {
      if (auto value = ParseHex(parts[i])) key.push_back(*std::move(value));
    }
    if (parts.front() != kKeyTextVersion || key.size() != width) {
      return Fail(ErrorKind::kRefused, "the unfinished load does not fit the table's key");
    }
  }
  return keys;
}

}  // namespace spile::abap
