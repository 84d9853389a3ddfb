// Plain loops, which the compiler vectorises for each target.

#include "function/inspect/census.h"

#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/inspect/census.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename Bits, typename Count = Bits>
Census CountIntegers(const std::byte* data, int64_t count) {
  Count zeros = 0;
  for (int64_t i = 0; i < count; ++i) zeros += ReadElement<Bits>(data, i) == 0;
  return {static_cast<int64_t>(zeros)};
}

template <typename Bits>
Census CountFloats(FloatBits<Bits> bits, const std::byte* data, int64_t count) {
  // Before AVX-512, only signed comparisons are one instruction.
  using Signed = std::make_signed_t<Bits>;
  const Signed infinity = bits.infinity;
  Bits zeros = 0;
  Bits infinities = 0;
  Bits nans = 0;
  for (int64_t i = 0; i < count; ++i) {
    const Signed magnitude = bits.Magnitude(data, i);
    zeros += magnitude == 0;
    infinities += magnitude == infinity;
    nans += magnitude > infinity;
  }
  return {Cast<int64_t>(zeros), Cast<int64_t>(infinities), Cast<int64_t>(nans)};
}

Census CountKinds(DType dtype, const std::byte* data, int64_t count) {
  if (IsFloat(dtype)) {
    return VisitFloatBits(
        dtype, [&](auto bits) { return CountFloats(bits, data, count); });
  }
  if (SizeOf(dtype) == 1) return CountIntegers<uint8_t, uint16_t>(data, count);
  if (SizeOf(dtype) == 2) return CountIntegers<uint16_t>(data, count);
  if (SizeOf(dtype) == 4) return CountIntegers<uint32_t>(data, count);
  return CountIntegers<uint64_t>(data, count);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(CountKinds);

Census TakeCensus(DType dtype, const std::byte* data, int64_t count) {
  return AXISFOLD_DISPATCH(CountKinds)(dtype, data, count);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
