#pragma once

namespace spile {

/// Makes freed buffers go back to the system, so that memory does not creep up in long loads. Call
/// it first thing in a program.
void KeepMemoryFlat();

/// Gives back the small buffers too that threads have freed, before work of another kind begins.
void ReturnFreedMemory();

/// While one of these lives, large buffers are kept for reuse instead. Work that makes and frees
/// them in quick succession would otherwise spend a fifth of its time on page faults.
class BufferReuse {
 public:
  BufferReuse();
  BufferReuse(const BufferReuse&) = delete;
  BufferReuse& operator=(const BufferReuse&) = delete;
  ~BufferReuse();
};

}  // namespace spile
