#pragma once

#include <array>
#include <map>
#include <set>
#include <string>

#include <openssl/hmac.h>

#include "sync/simulation/model.h"

namespace spile::simulation {

/// Some seeds hash a text, and some of those the key too. The model knows nothing of that, since
/// stored hashes are turned back into the source's values before it sees them.
class Masks {
 public:
  Masks(uint64_t seed, Story& story, const Scenario& scenario) : data_(scenario.data()) {
    const bool of_items = data_.description.key.size() > 1;
    if (seed % 3 == 1) columns_ = {of_items ? "Material" : "Customer"};
    // Items join their parent by the order.
    if (seed % 6 == 1) columns_.emplace_back(of_items ? "Item" : "Order");
    if (!columns_.empty()) story.Tell("hashed: {}", Join(columns_, ", "));
  }

  TableSettings AddTo(TableSettings table) const {
    table.mask.key = [] { return Secret(std::string(kKey)); };
    for (const std::string& column : columns_) {
      table.mask.columns[column] = Mask::kHash;
      table.object.types.erase(column);
    }
    return table;
  }

  /// Fails if a row holds the text in the clear.
  void Unmask(Rows& rows) {
    if (columns_.empty()) return;
    for (const auto& record : data_.log) Learn(record.row);
    for (const auto& [key, row] : data_.rows) Learn(row);
    for (Row& row : rows) {
      for (auto& [column, cell] : row) {
        Require(!texts_.contains(cell), "{} holds the clear value {}", column, cell);
        if (const auto clear = values_.find(cell); clear != values_.end()) cell = clear->second;
      }
    }
  }

 private:
  static constexpr std::string_view kKey = "the simulation's mask key";

  void Learn(const Row& row) {
    for (const std::string& column : columns_) {
      if (!row.contains(column)) continue;
      const std::string& value = row.at(column);
      if (column == columns_.front()) texts_.insert(value);
      std::array<unsigned char, 32> hash{};
      HMAC(EVP_sha256(), kKey.data(), static_cast<int>(kKey.size()),
           reinterpret_cast<const unsigned char*>(value.data()), value.size(), hash.data(),
           nullptr);
      values_[Lower(Hex(std::string(hash.begin(), hash.end())))] = value;
    }
  }

  const fake::Dataset& data_;
  Names columns_;
  std::set<std::string> texts_;
  std::map<std::string, std::string> values_;  ///< By their hashes.
};

}  // namespace spile::simulation
