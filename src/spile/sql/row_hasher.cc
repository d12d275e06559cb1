#include "spile/sql/row_hasher.h"

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

namespace spile::sql {

Block HashBytes(const void* bytes, size_t size) {
  return std::bit_cast<Block>(XXH3_128bits(bytes, size));
}

}  // namespace spile::sql
