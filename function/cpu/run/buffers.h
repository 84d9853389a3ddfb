// One thread's buffers for a fold, on its stack.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_BUFFERS_H_
#define AXISFOLD_FUNCTION_CPU_RUN_BUFFERS_H_

#include <cstddef>
#include <cstdint>

#include "function/cpu/run/tile_reader.h"

namespace axisfold::internal {

// Calls `body(states, scratch)`. The buffers are only as large as the schedule
// needs, since each new page of stack is probed, which a small call would feel.
template <typename Body>
__attribute__((noinline, flatten)) void WithBuffers(const Schedule& schedule,
                                                    const Body& body) {
  const BufferSizes& sizes = schedule.buffers;
  const int64_t bytes[4] = {sizes.states, sizes.scratch, sizes.scratch,
                            sizes.flags};
  std::byte* buffers[4] = {};
#pragma GCC unroll 4
  for (int i = 0; i < 4; ++i) {
    if (bytes[i] == 0) continue;
    auto* start = static_cast<std::byte*>(
        __builtin_alloca(kMaxLanes + bytes[i] + kBufferSlack));
    // Aligned, with a vector's room before it.
    buffers[i] =
        start + kMaxLanes + (-reinterpret_cast<uintptr_t>(start) % kMaxLanes);
  }
  TileScratch scratch{buffers[1], buffers[2],
                      reinterpret_cast<uint8_t*>(buffers[3])};
  body(States{buffers[0], schedule.states.pitch}, &scratch);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_BUFFERS_H_
