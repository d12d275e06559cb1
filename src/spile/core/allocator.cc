#include "spile/core/allocator.h"

#include <cstdlib>
#include <mutex>

#include <malloc.h>

namespace spile {
namespace {

std::mutex reuse_mutex;
int reusers = 0;

void ReturnLargeBuffers() {
  mallopt(M_MMAP_THRESHOLD, 256 << 10);
  mallopt(M_TRIM_THRESHOLD, 128 << 10);
}

}  // namespace

void KeepMemoryFlat() {
  // Arrow's own allocator holds half as much memory again, in huge pages.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", /*replace=*/0);
  ReturnLargeBuffers();
}

void ReturnFreedMemory() { malloc_trim(0); }

BufferReuse::BufferReuse() {
  const std::scoped_lock lock(reuse_mutex);
  ++reusers;
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

BufferReuse::~BufferReuse() {
  const std::scoped_lock lock(reuse_mutex);
  if (--reusers > 0) return;
  ReturnLargeBuffers();
  ReturnFreedMemory();
}

}  // namespace spile
