// Choices between lanes: extremes that keep a NaN, and the positions that go
// with them. Each target has its own cheapest way.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_SIMD_COMPARE_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_SIMD_COMPARE_INL_H_
#undef AXISFOLD_FUNCTION_CPU_SIMD_COMPARE_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_SIMD_COMPARE_INL_H_
#endif

#include <cmath>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename V>
HWY_INLINE auto EitherIsNan(V a, V b) {
#if HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  // One comparison, where Highway 1.0.3 needs two.
  using Mask = hn::Mask<hn::DFromV<V>>;
  if constexpr (sizeof(hn::TFromV<V>) == 4) {
    return Mask{_mm256_cmp_ps(a.raw, b.raw, _CMP_UNORD_Q)};
  } else {
    return Mask{_mm256_cmp_pd(a.raw, b.raw, _CMP_UNORD_Q)};
  }
#else
  return hn::Or(hn::IsNaN(a), hn::IsNaN(b));
#endif
}

// The larger or the smaller. A NaN in `a` stays, but one in `b` may be lost.
template <bool kLargest, typename V>
HWY_INLINE V RunningExtreme(V a, V b) {
#if HWY_TARGET == HWY_SCALAR
  // One instruction, where Highway's Max branches on each operand.
  return V((kLargest ? b.raw > a.raw : b.raw < a.raw) ? b.raw : a.raw);
#else
  const V extreme = kLargest ? hn::Max(b, a) : hn::Min(b, a);
  // x86 gives the second operand if either is a NaN.
  if constexpr (HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128) return extreme;
  return hn::Or(extreme, hn::VecFromMask(hn::DFromV<V>(), hn::IsNaN(a)));
#endif
}

// Anything if either is a NaN.
template <bool kLargest, typename V>
HWY_INLINE V ExtremeOfNumbers(V a, V b) {
  if constexpr (HWY_TARGET == HWY_SCALAR) return RunningExtreme<kLargest>(a, b);
  return kLargest ? hn::Max(a, b) : hn::Min(a, b);
}

// As RunningExtreme, but a NaN also where `x` or `y` is one.
template <bool kLargest, typename V>
HWY_INLINE V ExtremeUnlessNan(V a, V b, V x, V y) {
  const hn::DFromV<V> d;
#if AXISFOLD_AVX512
  // Highway has no masked Max.
  const auto nan = hn::NaN(d).raw;
  if constexpr (sizeof(hn::TFromV<V>) == 4) {
    const auto numbers = _mm512_cmp_ps_mask(x.raw, y.raw, _CMP_ORD_Q);
    return V{kLargest ? _mm512_mask_max_ps(nan, numbers, b.raw, a.raw)
                      : _mm512_mask_min_ps(nan, numbers, b.raw, a.raw)};
  } else {
    const auto numbers = _mm512_cmp_pd_mask(x.raw, y.raw, _CMP_ORD_Q);
    return V{kLargest ? _mm512_mask_max_pd(nan, numbers, b.raw, a.raw)
                      : _mm512_mask_min_pd(nan, numbers, b.raw, a.raw)};
  }
#elif HWY_TARGET == HWY_SCALAR
  if (HWY_UNLIKELY(std::isunordered(x.raw, y.raw))) return hn::NaN(d);
  return RunningExtreme<kLargest>(a, b);
#else
  return hn::Or(RunningExtreme<kLargest>(a, b),
                hn::VecFromMask(d, EitherIsNan(x, y)));
#endif
}

// The larger or the smaller, or some NaN if any is one.
template <bool kLargest, typename V>
HWY_INLINE V ExtremeOrNan(V a, V b) {
  // Sooner ready than by way of a mask. A NaN survives Or.
  if constexpr (AXISFOLD_AVX512) {
    return hn::Or(RunningExtreme<kLargest>(a, b),
                  RunningExtreme<kLargest>(b, a));
  }
  return ExtremeUnlessNan<kLargest>(a, b, b, b);
}

template <bool kLargest, typename V>
HWY_INLINE V ExtremeOrNan(V a, V b, V c) {
  return ExtremeUnlessNan<kLargest>(a, ExtremeOfNumbers<kLargest>(b, c), b, c);
}

// Lanes in which every target can compare the small counts that V holds.
#if HWY_TARGET == HWY_SCALAR
template <typename V>
using CountTag = Tag<hwy::MakeUnsigned<hn::TFromV<V>>>;
#else
template <typename V>
using CountTag =
    Tag<hwy::UnsignedFromSize<std::min<size_t>(sizeof(hn::TFromV<V>), 4)>>;
#endif

// `later` where `mask` is set, and otherwise `earlier`, which is no larger.
template <typename Mask, typename V>
HWY_INLINE V LaterWhere(Mask mask, V later, V earlier) {
#if AXISFOLD_AVX512
  return hn::IfThenElse(mask, later, earlier);
#else
  // A blend is slower.
  const CountTag<V> d;
  return hn::BitCast(hn::DFromV<V>(),
                     hn::Max(hn::BitCast(d, earlier),
                             hn::BitCast(d, hn::IfThenElseZero(mask, later))));
#endif
}

// Adds 1 where `mask` is set.
template <typename Mask, typename V>
HWY_INLINE V CountWhere(Mask mask, V counts) {
  const hn::DFromV<V> d;
  if constexpr (AXISFOLD_AVX512)
    return hn::IfThenElse(mask, hn::Add(counts, hn::Set(d, 1)), counts);
  return hn::Sub(counts, hn::VecFromMask(d, mask));
}

// The smaller of two counts, unless one of them has lost.
template <typename Mask, typename V>
HWY_INLINE V EarlierUnlessLost(V a, Mask a_lost, V b, Mask b_lost) {
  const hn::DFromV<V> d;
  const auto smaller = [&](V x, V y) HWY_ATTR {
    const CountTag<V> counts;
    return hn::BitCast(d,
                       hn::Min(hn::BitCast(counts, x), hn::BitCast(counts, y)));
  };
#if AXISFOLD_AVX512
  return hn::IfThenElse(a_lost, b, hn::IfThenElse(b_lost, a, smaller(a, b)));
#else
  return smaller(hn::Or(a, hn::VecFromMask(d, a_lost)),
                 hn::Or(b, hn::VecFromMask(d, b_lost)));
#endif
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_COMPARE_INL_H_
