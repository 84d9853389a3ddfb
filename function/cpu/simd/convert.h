// Converts arrays between any two element types, by the rules of Cast.

#ifndef AXISFOLD_FUNCTION_CPU_SIMD_CONVERT_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_CONVERT_H_

#include <cstdint>

#include "axisfold/dtype.h"

namespace axisfold::internal {

// The arrays have any alignment, and do not overlap.
using Converter = void (*)(const void* from, void* to, int64_t count);

Converter FindConverter(DType from, DType to);

// The bits of `value` as an element of `dtype`.
inline uint64_t BitsOf(double value, DType dtype) {
  uint64_t bits = 0;
  FindConverter(DType::kFloat64, dtype)(&value, &bits, 1);
  return bits;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_CONVERT_H_
