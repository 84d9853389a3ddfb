// Small questions about axes and addresses that several layers ask.

#ifndef AXISFOLD_SDK_GEOMETRY_H_
#define AXISFOLD_SDK_GEOMETRY_H_

#include <cstdint>

#include "axisfold/status.h"
#include "axisfold/tensor_spec.h"

namespace axisfold::internal {

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }

// Sets bit i of `set` for each axis i, after counting negative ones from the
// end. An axis that is out of range or repeated is an error.
Status ResolveAxes(const Dims& axes, int rank, uint32_t* set);

// The bytes that a tensor spans, counted from its first element.
struct Footprint {
  int64_t begin = 0;
  int64_t end = 0;
};

inline Footprint FootprintOf(const TensorSpec& spec) {
  Footprint bytes{0, SizeOf(spec.dtype)};
  for (int i = 0; i < spec.rank(); ++i) {
    if (spec.shape[i] == 0) return {};
    const int64_t reach = (spec.shape[i] - 1) * spec.byte_strides[i];
    (reach < 0 ? bytes.begin : bytes.end) += reach;
  }
  return bytes;
}

inline bool Overlap(const void* a, Footprint a_bytes, const void* b,
                    Footprint b_bytes) {
  const auto a_at = reinterpret_cast<uintptr_t>(a);
  const auto b_at = reinterpret_cast<uintptr_t>(b);
  return a_at + a_bytes.begin < b_at + b_bytes.end &&
         b_at + b_bytes.begin < a_at + a_bytes.end && a_bytes.end != 0 &&
         b_bytes.end != 0;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_GEOMETRY_H_
