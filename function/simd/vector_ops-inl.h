// What the kernels need beyond Highway 1.0.3, and every difference between
// targets that they would otherwise see.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_VECTOR_OPS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_VECTOR_OPS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_VECTOR_OPS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_VECTOR_OPS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "axisfold/cast.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Lane>
using Tag = hn::ScalableTag<Lane>;
template <typename Lane>
using Vector = hn::Vec<Tag<Lane>>;
template <typename Lane>
constexpr int64_t kLanes = hn::MaxLanes(Tag<Lane>());

#undef AXISFOLD_NATIVE_FLOAT16
#define AXISFOLD_NATIVE_FLOAT16                \
  ((HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || \
   (HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128))

template <typename V>
struct Pair {
  V first;
  V second;
};

// Loads a vector's worth of T, at any alignment, and widens it to d's lanes.
template <typename T, typename D>
HWY_INLINE hn::Vec<D> LoadAs(D d, const std::byte* from) {
  using Lane = hn::TFromD<D>;
  const hn::Rebind<float, D> floats;
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::Set(d, Cast<Lane>(ReadElement<T>(from)));
  } else if constexpr (std::is_same_v<T, Lane>) {
    return hn::LoadU(d, reinterpret_cast<const T*>(from));
  } else if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(LoadAs<uint8_t>(d, from), hn::Set(d, 1));
  } else if constexpr (kIsHalf<T> && !std::is_same_v<Lane, float>) {
    return hn::PromoteTo(d, LoadAs<T>(floats, from));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::Rebind<uint32_t, D> words;
    return hn::BitCast(d, hn::ShiftLeft<16>(LoadAs<uint16_t>(words, from)));
  } else if constexpr (std::is_same_v<T, Float16>) {
#if AXISFOLD_NATIVE_FLOAT16
    const hn::Rebind<uint16_t, D> bits;
    const hn::Rebind<hwy::float16_t, D> halves;
    return hn::PromoteTo(d, hn::BitCast(halves, LoadAs<uint16_t>(bits, from)));
#else
    // Highway's emulation loses infinities and NaN.
    HWY_ALIGN float lanes[hn::MaxLanes(D())];
    for (size_t i = 0; i < hn::MaxLanes(D()); ++i) {
      lanes[i] = Cast<float>(ReadElement<T>(from, i));
    }
    return hn::Load(d, lanes);
#endif
  } else {
    return hn::PromoteTo(d, LoadAs<T>(hn::Rebind<T, D>(), from));
  }
}

template <typename D>
HWY_INLINE void StoreAt(hn::Vec<D> v, D d, std::byte* to) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    WriteElement(hn::GetLane(v), to);
  } else {
    hn::StoreU(v, d, reinterpret_cast<hn::TFromD<D>*>(to));
  }
}

// Calls `use(part, first_lane)` on v's lanes, promoted to twice their width.
template <typename Wide, typename V, typename Use>
HWY_INLINE void ForEachPromoted(V v, const Use& use) {
#if HWY_TARGET == HWY_SCALAR
  use(hn::PromoteTo(Tag<Wide>(), v), 0);
#else
  const hn::Half<hn::DFromV<V>> half;
  use(hn::PromoteTo(Tag<Wide>(), hn::LowerHalf(half, v)), 0);
  use(hn::PromoteTo(Tag<Wide>(), hn::UpperHalf(half, v)), kLanes<Wide>);
#endif
}

// The even lanes of `low` and then `high`, and their odd lanes.
template <typename V>
HWY_INLINE Pair<V> Deal(V low, V high) {
#if HWY_TARGET == HWY_SCALAR
  return {low, high};
#else
  const hn::DFromV<V> d;
  return {hn::ConcatEven(d, high, low), hn::ConcatOdd(d, high, low)};
#endif
}

template <typename V>
HWY_INLINE Pair<Pair<V>> Deal(Pair<V> low, Pair<V> high) {
  const Pair<V> firsts = Deal(low.first, high.first);
  const Pair<V> seconds = Deal(low.second, high.second);
  return {{firsts.first, seconds.first}, {firsts.second, seconds.second}};
}

// The larger, or some NaN if either is one.
template <typename V>
HWY_INLINE V MaxOrNan(V a, V b) {
  const hn::DFromV<V> d;
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
  // x86 returns the second operand if either is NaN.
  return hn::Or(hn::Max(b, a), hn::VecFromMask(d, hn::IsNaN(b)));
#else
  return hn::Or(hn::Max(b, a),
                hn::VecFromMask(d, hn::Or(hn::IsNaN(a), hn::IsNaN(b))));
#endif
}

// Bit i is lane i.
template <typename D>
HWY_INLINE uint64_t MaskBits(D d, hn::Mask<D> mask) {
  using Bits = hwy::UnsignedFromSize<(hn::MaxLanes(D()) + 7) / 8>;
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  return ReadElement<Bits>(bytes);
}

// A plain loop, in the form that compilers vectorise: `value` must capture by
// copy, and read nothing that is written here.
template <typename T, typename Value>
HWY_INLINE void Generate(void* HWY_RESTRICT to, int64_t count, Value value) {
  for (int64_t i = 0; i < count; ++i) {
    WriteElement(static_cast<T>(value(i)), to, i);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_VECTOR_OPS_INL_H_
