#include "spile/source/abap/read_table/key_bounds.h"

#include <algorithm>

#include "spile/source/abap/read_table/open_sql.h"

namespace spile::abap {
namespace {

/// A key that fits in OPTIONS, at or a little before `key`.
std::optional<StoredKey> ToLiteralKey(const FieldList& fields, StoredKey key) {
  for (size_t i = 0; i < key.size(); ++i) {
    std::string& value = key[i];
    while (fields[i]->storage() == StorageType::kText &&
           (!FitsOptions(value) || value.ends_with(' '))) {
      value.erase(
          std::ranges::find_last_if(value, [](char c) { return (c & 0xC0) != 0x80; }).begin(),
          value.end());
    }
    if (!IsLiteral(*fields[i], value)) return std::nullopt;
  }
  return key;
}

}  // namespace

KeyOrder::KeyOrder(const FieldList& key) {
  for (const Field* field : key) scales_.push_back(field->HasFixedScale() ? field->decimals : -1);
}

bool KeyOrder::operator()(const StoredKey& left, const StoredKey& right) const {
  for (size_t i = 0; i < scales_.size(); ++i) {
    if (left[i] == right[i]) continue;
    if (scales_[i] < 0) return left[i] < right[i];
    const auto number = [&](const StoredKey& key) {
      return ParseScaled(key[i], scales_[i]).value_or(Scaled{}).value;
    };
    return number(left) < number(right);
  }
  return false;
}

bool IsLiteral(const Field& field, const std::string& value) {
  const StorageType storage = field.storage();
  const bool digits = storage == StorageType::kDigits || storage == StorageType::kDate ||
                      storage == StorageType::kTime;
  return FitsOptions(value) &&
         (!digits || (std::ssize(value) == field.length && std::ranges::all_of(value, IsDigit)));
}

std::vector<StoredKey> ChooseBounds(const FieldList& key, std::vector<StoredKey> sample,
                                    size_t step) {
  const KeyOrder precedes(key);
  std::ranges::sort(sample, std::cref(precedes));
  std::vector<StoredKey> bounds;
  // If no key from the first step on will do, an earlier one may.
  for (const size_t start : {step - 1, size_t{0}}) {
    for (size_t at = start; at < sample.size(); ++at) {
      auto bound = ToLiteralKey(key, sample[at]);
      if (!bound || precedes(*bound, sample.front()) || !precedes(*bound, sample.back()) ||
          (!bounds.empty() && !precedes(bounds.back(), *bound))) {
        continue;
      }
      bounds.push_back(*std::move(bound));
      at += step - 1;
    }
    if (!bounds.empty()) break;
  }
  return bounds;
}

bool HasKnownOrder(const FieldList& key) {
  return std::ranges::none_of(key, [](const Field* field) {
    const StorageType storage = field->storage();
    return storage == StorageType::kFloat || storage == StorageType::kDecfloat ||
           storage == StorageType::kUtcLong;
  });
}

std::vector<Partition> ToPartitions(std::vector<StoredKey> bounds, size_t wanted) {
  const size_t pages = bounds.size() + 1;
  std::vector<Partition> partitions(1);
  for (size_t i = 0; i < bounds.size(); ++i) {
    if ((i + 1) * wanted >= partitions.size() * pages && std::ranges::all_of(bounds[i], IsAscii)) {
      partitions.back().up_to = std::move(bounds[i]);
      partitions.emplace_back();
    } else {
      partitions.back().page_bounds.push_back(std::move(bounds[i]));
    }
  }
  return partitions;
}

}  // namespace spile::abap
