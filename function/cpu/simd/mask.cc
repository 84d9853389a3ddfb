#include "function/cpu/simd/mask.h"

#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/simd/mask.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/simd/read_ahead.h"
#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename Lane>
Lane InfinityBits(DType dtype) {
  if (sizeof(Lane) == 8) return static_cast<Lane>(0x7FF0000000000000);
  if (sizeof(Lane) == 4) return static_cast<Lane>(0x7F800000);
  return static_cast<Lane>(dtype == DType::kFloat16 ? Float16::kInfinityBits
                                                    : BFloat16::kInfinityBits);
}

// Lanes are signed integers, in which a NaN's magnitude exceeds infinity's.
template <typename Lane, bool kHasMask, bool kSkipsNan>
void MaskLanes(const Masking& masking, const std::byte* source, int64_t count,
               std::byte* tile, uint8_t* included) {
  using Flags = hwy::MakeUnsigned<Lane>;
  const Tag<Lane> d;
  const Tag<Flags> flags;
  const hn::Rebind<uint8_t, Tag<Lane>> bytes;
  const auto fill = hn::Set(d, static_cast<Lane>(masking.fill));
  const auto infinity = hn::Set(d, InfinityBits<Lane>(masking.dtype));
  const int64_t lead = source == tile ? 0 : kLead;
  const auto apply = [&](int64_t i) HWY_ATTR {
    Prefetch(source + i * sizeof(Lane), lead);
    const auto x = InRegister(LoadAs<Lane>(d, source + i * sizeof(Lane)));
    auto* at = reinterpret_cast<std::byte*>(included + i);
    auto left_out =
        hn::Gt(hn::And(x, hn::Set(d, hwy::LimitsMax<Lane>())), infinity);
    if constexpr (kHasMask) {
      const auto masked =
          hn::Eq(hn::BitCast(d, LoadAs<uint8_t>(flags, at)), hn::Zero(d));
      left_out = kSkipsNan ? hn::Or(left_out, masked) : masked;
    }
    if constexpr (kSkipsNan) {
      const auto flag =
          hn::BitCast(flags, hn::VecFromMask(d, hn::Not(left_out)));
      StoreAt(hn::TruncateTo(bytes, flag), bytes, at);
    }
    StoreAt(hn::IfThenElse(left_out, fill, x), d, tile + i * sizeof(Lane));
  };
  // In place, the last vector runs on into the slack. Else it steps back.
  const int64_t last = source == tile ? count : count - kLanes<Lane>;
  for (int64_t i = 0; i < last; i += kLanes<Lane>) apply(i);
  if (source != tile) apply(last);
}

template <typename Lane>
auto* ChooseMaskLanes(const Masking& masking) {
  if constexpr (sizeof(Lane) > 1) {
    if (masking.skip_nan) {
      return masking.has_mask ? MaskLanes<Lane, true, true>
                              : MaskLanes<Lane, false, true>;
    }
  }
  return MaskLanes<Lane, true, false>;
}

void Apply(const Masking& masking, const std::byte* source, int64_t count,
           std::byte* tile, uint8_t* included) {
  VisitComputedType(masking.dtype, [&](auto zero) {
    return ChooseMaskLanes<hwy::SignedFromSize<sizeof(zero)>>(masking);
  })(masking, source, count, tile, included);
}

// All bits but the sign make a NaN in every format.
template <typename Bits>
void FillLanes(const int64_t* HWY_RESTRICT counts, int64_t outputs,
               void* HWY_RESTRICT results) {
  constexpr Bits kNan = hwy::LimitsMax<Bits>() >> 1;
  for (int64_t i = 0; i < outputs; ++i) {
    const auto is_empty = static_cast<Bits>(-(counts[i] == 0));
    WriteElement<Bits>(
        (ReadElement<Bits>(results, i) & ~is_empty) | (kNan & is_empty),
        results, i);
  }
}

void Fill(const int64_t* counts, int64_t outputs, int size, void* results) {
  (size == 2   ? FillLanes<uint16_t>
   : size == 4 ? FillLanes<uint32_t>
               : FillLanes<uint64_t>)(counts, outputs, results);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(Apply);
HWY_EXPORT(Fill);

void ApplyMask(const Masking& masking, const std::byte* source, int64_t count,
               std::byte* tile, uint8_t* included) {
  AXISFOLD_DISPATCH(Apply)(masking, source, count, tile, included);
}

void FillWithNan(const int64_t* counts, int64_t outputs, int size,
                 void* results) {
  AXISFOLD_DISPATCH(Fill)(counts, outputs, size, results);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
