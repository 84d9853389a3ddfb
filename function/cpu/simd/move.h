// The inner two sides of a strided copy. Transposing is how short rows become
// columns, so its speed is that of every op on them.

#ifndef AXISFOLD_FUNCTION_CPU_SIMD_MOVE_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_MOVE_H_

#include <cstddef>
#include <cstdint>

namespace axisfold::internal {

// One side of the box that is copied.
struct Stepping {
  int64_t extent;
  int64_t source_stride;  // In bytes.
  int64_t target_stride;
};

struct Move {
  Stepping inner;
  Stepping outer;
  int size;                     // Of an element: 1, 2, 4 or 8 bytes.
  const std::byte* source_end;  // Nothing is read from here on.
};

using Mover = void (*)(const Move& move, const std::byte* source,
                       std::byte* target);

Mover FindMover(const Move& move);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_MOVE_H_
