// Counts zeros, infinities and NaNs by their bits, so that one loop serves
// every type of a width.

#ifndef AXISFOLD_FUNCTION_INSPECT_CENSUS_H_
#define AXISFOLD_FUNCTION_INSPECT_CENSUS_H_

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "axisfold/cast.h"

namespace axisfold::internal {

// A float type, seen as unsigned integers that order as its magnitudes do.
template <typename Bits>
struct FloatBits {
  Bits Magnitude(const std::byte* data, int64_t i) const {
    return ReadElement<Bits>(data, i) & std::numeric_limits<Bits>::max() / 2;
  }

  Bits infinity;  // NaNs are above it.
};

template <typename Visitor>
auto VisitFloatBits(DType dtype, const Visitor& visit) {
  switch (dtype) {
    case DType::kFloat16:
      return visit(FloatBits<uint16_t>{Float16::kInfinityBits});
    case DType::kBFloat16:
      return visit(FloatBits<uint16_t>{BFloat16::kInfinityBits});
    case DType::kFloat32:
      return visit(FloatBits<uint32_t>{BitsAs<uint32_t>(HUGE_VALF)});
    default:
      return visit(FloatBits<uint64_t>{BitsAs<uint64_t>(HUGE_VAL)});
  }
}

struct Census {
  int64_t zeros = 0;
  int64_t infinities = 0;
  int64_t nans = 0;
};

// So that the counts fit narrow lanes.
inline constexpr int64_t kMaxCensusSize = UINT16_MAX;

Census TakeCensus(DType dtype, const std::byte* data, int64_t count);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_CENSUS_H_
