// What `where` and skip_nan do to a packed tile.

#ifndef AXISFOLD_FUNCTION_CPU_SIMD_MASK_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_MASK_H_

#include <cstdint>

#include "axisfold/dtype.h"
#include "function/cpu/tile.h"

namespace axisfold::internal {

// Copies `count` elements to a packed tile, with the bits of `fill` for those
// that are left out. `source` is the tile itself, or at least kMaxLanes long.
struct Masking {
  DType dtype;
  uint64_t fill;
  bool has_mask;  // `included` holds flags already.
  bool skip_nan;  // NaN is left out too, and `included` is brought up to date.
};
void ApplyMask(const Masking& masking, const std::byte* source, int64_t count,
               std::byte* tile, uint8_t* included);

// Gives a packed tile's left-out elements another value.
inline void Refill(const Tile& tile, DType dtype, uint64_t fill) {
  auto* data = const_cast<std::byte*>(tile.data);
  ApplyMask({dtype, fill, true, false}, data, tile.outputs * tile.length, data,
            const_cast<uint8_t*>(tile.included));
}

// Makes NaN of each float result whose count is zero. `size` is a result's.
void FillWithNan(const int64_t* counts, int64_t outputs, int size,
                 void* results);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_MASK_H_
