#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "spile/core/decimal.h"

namespace spile {

/// A set of `KeyColumns::Hash` values, in at most 43 bytes each.
class KeySet {
 public:
  /// False if it was there already.
  bool Insert(Int128 hash) {
    if (size_ * 4 >= slots_.size() * 3) Grow();
    hash |= 1;  // Zero marks a free slot.
    const size_t mask = slots_.size() - 1;
    size_t at = static_cast<size_t>(hash >> 64) & mask;
    for (; slots_[at] != 0; at = (at + 1) & mask) {
      if (slots_[at] == hash) return false;
    }
    slots_[at] = hash;
    ++size_;
    return true;
  }

 private:
  void Grow() {
    const std::vector<Int128> old = std::exchange(slots_, std::vector<Int128>(slots_.size() * 2));
    size_ = 0;
    for (const Int128 hash : old) {
      if (hash != 0) Insert(hash);
    }
  }

  std::vector<Int128> slots_ = std::vector<Int128>(1024);
  size_t size_ = 0;
};

}  // namespace spile
