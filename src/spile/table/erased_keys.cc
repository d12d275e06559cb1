#include "spile/table/erased_keys.h"

#include <algorithm>

#include <arrow/record_batch.h>
#include <nlohmann/json.hpp>

#include "spile/core/credentials.h"

namespace spile {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ErasedColumn, source, form)

namespace {

constexpr int kErasureFormat = 1;
constexpr char kNumberForm[] = "number";

/// The same for a number of any scale.
std::string_view WithoutTrailingZeros(std::string_view number) {
  if (!number.contains('.')) return number;
  number = number.substr(0, number.find_last_not_of('0') + 1);
  return number.substr(0, number.size() - (number.ends_with('.') ? 1 : 0));
}

Names SourcesOf(const ErasedKey& key) {
  Names names;
  for (const ErasedColumn& column : key) names.push_back(column.source);
  return names;
}

}  // namespace

std::string FormOf(const arrow::DataType& type, const std::string& source,
                   const StoredSettings& settings, const StoredMasks& masks) {
  if (masks.contains(source)) return masks.at(source);
  if (IsExactNumber(type)) return kNumberForm;
  std::string form = TypeName(type);
  if (type.id() != arrow::Type::STRING) return form;
  if (settings.types.contains(source)) form += " by `types`";
  if (settings.type_mapping != "exact") form += " as in " + settings.type_mapping;
  return form;
}

std::string ErasedKeys::HashOf(size_t key, const Key& cells) const {
  std::string text = salt + std::to_string(key);
  for (size_t i = 0; i < cells.size(); ++i) {
    text += ',';
    if (!cells[i]) continue;
    const std::string_view cell =
        keys[key][i].form == kNumberForm ? WithoutTrailingZeros(*cells[i]) : *cells[i];
    text.append(std::to_string(cell.size())).append(":").append(cell);
  }
  return Digest(text).substr(kDigestLead.size());
}

std::vector<bool> ErasedKeys::Find(const arrow::RecordBatch& page) const {
  std::vector<bool> erased(page.num_rows());
  for (size_t key = 0; key < keys.size(); ++key) {
    const KeyColumns cells(page, SourcesOf(keys[key]));
    for (int64_t row = 0; row < page.num_rows(); ++row) {
      if (!erased[row]) erased[row] = hashes.contains(HashOf(key, cells.At(row)));
    }
  }
  return erased;
}

bool ErasedKeys::Holds(const Names& names, const Key& cells) const {
  for (size_t key = 0; key < keys.size(); ++key) {
    Key own;
    for (const ErasedColumn& column : keys[key]) {
      const size_t at = std::ranges::find(names, column.source) - names.begin();
      if (at < std::min(names.size(), cells.size())) own.push_back(cells[at]);
    }
    if (own.size() == keys[key].size() && hashes.contains(HashOf(key, own))) return true;
  }
  return false;
}

Names ErasedKeys::Columns() const {
  Names names;
  for (const ErasedKey& key : keys) AddMissing(names, SourcesOf(key));
  return names;
}

void ErasedKeys::RemoveFrom(Position& position, const Names& key) const {
  for (auto& [name, bookmark] : position.bookmarks) {
    // The rows of a parent or of CDHDR may name an erased row in ways that no hash shows.
    const bool of_other_object = name.contains('.');
    std::erase_if(bookmark.witnesses, [&](const Witness& witness) {
      return of_other_object || Holds(key, witness.key);
    });
  }
  std::vector<ComparedRange> ranges;
  for (const ComparedRange& range : position.coverage.ranges) {
    if (ranges.empty() || !ranges.back().up_to || !Holds(key, *ranges.back().up_to)) {
      ranges.push_back(range);
      continue;
    }
    ComparedRange& last = ranges.back();
    last = {.up_to = range.up_to,
            .rows = last.rows + range.rows,
            .compared_at = std::min(last.compared_at, range.compared_at),
            .active = last.active || range.active};
  }
  position.coverage.ranges = std::move(ranges);
}

std::string ErasedKeys::ToJson(bool with_hashes) const {
  nlohmann::json json = {
      {"erasure_format", kErasureFormat}, {"salt", salt}, {"keys", keys}, {"latest", latest}};
  if (with_hashes) json["hashes"] = hashes;
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

Result<std::optional<ErasedKeys>> ErasedKeys::FromJson(const std::string& text) try {
  const auto json = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.contains("erasure_format")) return std::nullopt;
  if (json["erasure_format"] != kErasureFormat) {
    return Fail(ErrorKind::kRefused, "a later version of spile wrote it; upgrade");
  }
  ErasedKeys erased{json.at("salt"), json.at("keys"), json.at("latest")};
  if (json.contains("hashes")) json["hashes"].get_to(erased.hashes);
  return erased;
} catch (const nlohmann::json::exception&) {
  return Fail(ErrorKind::kMalformed, "it is damaged; put it back from a backup");
}

}  // namespace spile
