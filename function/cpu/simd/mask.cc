#include "function/cpu/simd/mask.h"

#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/simd/mask.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/sums-inl.h"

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
               std::byte* tile, uint8_t* keep) {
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
    auto* at = reinterpret_cast<std::byte*>(keep + i);
    auto left_out =
        hn::Gt(hn::And(x, hn::Set(d, hwy::LimitsMax<Lane>())), infinity);
    if constexpr (kHasMask) {
      const auto masked =
          hn::Eq(hn::BitCast(d, LoadAs<uint8_t>(flags, at)), hn::Zero(d));
      left_out = kSkipsNan ? hn::Or(left_out, masked) : masked;
    }
    if constexpr (kSkipsNan) {
      const auto kept =
          hn::BitCast(flags, hn::VecFromMask(d, hn::Not(left_out)));
      StoreAt(hn::TruncateTo(bytes, kept), bytes, at);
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
           std::byte* tile, uint8_t* keep) {
  VisitDType(masking.dtype, [&](auto zero) {
    return ChooseMaskLanes<hwy::SignedFromSize<sizeof(zero)>>(masking);
  })(masking, source, count, tile, keep);
}

void Count(const Tile& tile, int64_t* counts) {
  SumBytes<bool>({reinterpret_cast<const std::byte*>(tile.keep), tile.width(),
                  tile.outputs, tile.length, tile.layout},
                 counts);
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(Apply);
HWY_EXPORT(Count);

void ApplyMask(const Masking& masking, const std::byte* source, int64_t count,
               std::byte* tile, uint8_t* keep) {
  AXISFOLD_DISPATCH(Apply)(masking, source, count, tile, keep);
}

void CountKept(const Tile& tile, int64_t* counts) {
  AXISFOLD_DISPATCH(Count)(tile, counts);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
