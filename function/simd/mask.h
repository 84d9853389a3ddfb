// What `where` and skip_nan do to a packed tile.

#ifndef AXISFOLD_FUNCTION_SIMD_MASK_H_
#define AXISFOLD_FUNCTION_SIMD_MASK_H_

#include <cstdint>

#include "function/kernel.h"

namespace axisfold::internal {

// Clears `keep` where one of `count` floats is NaN. Integers have none.
void LeaveOutNans(DType dtype, const void* values, int64_t count,
                  uint8_t* keep);

// Overwrites the left-out elements, of `size` bytes, with the low bits of
// `fill`.
void FillLeftOut(const Tile& tile, int size, uint64_t fill);

// Counts each output's kept elements into an array that is padded like States.
void CountKept(const Tile& tile, int64_t* counts);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_SIMD_MASK_H_
