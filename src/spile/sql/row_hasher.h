#pragma once

#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <vector>

#include "spile/core/decimal.h"

namespace spile::sql {

/// A value or a hash in 128 bits. DuckDB's and Arrow's widest integers have this layout.
struct Block {
  uint64_t low = 0;
  uint64_t high = 0;
};

/// No decimal is so large, and no short text so long.
inline constexpr Block kNullBlock{UINT64_MAX, INT64_MAX};

/// The block of a text of up to so many bytes is its length in 32 bits, its bytes, and then zeros.
/// That of a longer one is its `HashBytes`.
inline constexpr uint32_t kShortTextBytes = 12;

Block HashBytes(const void* bytes, size_t size);

inline Block BlockOf(Block value) { return value; }

inline Block BlockOf(std::integral auto value) { return std::bit_cast<Block>(Int128{value}); }

/// Databases do not keep the payload of a NaN.
inline Block BlockOf(std::floating_point auto value) {
  const double wide = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value;
  return {std::bit_cast<uint64_t>(wide), 0};
}

/// Hashes a batch of rows, column by column, with NH, the hash of UMAC (RFC 4418). On words of 64
/// bits, any two rows collide for only 2^-64 of its keys. It runs with two independent keys.
class RowHasher {
 public:
  explicit RowHasher(size_t rows) : sums_(rows) {}

  /// `block_at(row)` gives the next column's values.
  void AddColumn(const auto& block_at) {
    const Block first_key = NextKey();
    const Block second_key = NextKey();
    for (size_t row = 0; Sums& sums : sums_) {
      const Block block = block_at(row++);
      sums[0] += Term(block, first_key);
      sums[1] += Term(block, second_key);
    }
  }

  /// Mixes NH's sums, so that adding up hashes still shows two rows that swapped a value.
  Block HashAt(size_t row) const { return HashBytes(&sums_[row], sizeof(Sums)); }

 private:
  using Sums = std::array<__uint128_t, 2>;

  static __uint128_t Term(Block block, Block key) {
    return __uint128_t{block.low + key.low} * (block.high + key.high);
  }

  Block NextKey() { return HashBytes(&++keys_, sizeof keys_); }

  std::vector<Sums> sums_;
  uint64_t keys_ = 0;
};

}  // namespace spile::sql
