// Folds across the lanes of accumulators, which is the last step for a row.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_LANES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_LANES_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_LANES_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_LANES_INL_H_
#endif

#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Folds a vector's worth of accumulators to one lane each: lane i of the result
// is that of `acc(i)`. Together they cost about one merge each. The levels
// within 16-byte blocks come first, as the most numerous, because they are
// cheapest. With kSame, all are one accumulator.
template <bool kSame, int64_t kCount, typename R, typename GetAcc>
HWY_INLINE auto FoldTree(const R& reducer, const GetAcc& acc, int64_t first) {
  if constexpr (kCount == 1) {
    return acc(first);
  } else {
    constexpr int64_t kAll = kLanes<typename R::Lane>;
    constexpr int64_t kBlock = 16 / sizeof(typename R::Lane);
    constexpr int64_t kApart =
        kCount <= kBlock ? kBlock / kCount : kAll * kBlock / kCount;
    constexpr int kPartBytes =
        kCount <= kBlock ? 0 : kApart * sizeof(typename R::Lane);
    const auto a = FoldTree<kSame, kCount / 2>(reducer, acc, first);
    auto b = a;
    if constexpr (!kSame) {
      b = FoldTree<kSame, kCount / 2>(reducer, acc, first + kApart);
    }
    const auto parts = Regroup<kPartBytes>(a, b);
    return reducer.Merge(parts.first, parts.second);
  }
}

// Every lane of the result is the fold of `acc`'s.
template <typename R, typename Acc>
HWY_INLINE Acc FoldLanes(const R& reducer, Acc acc) {
  return FoldTree<true, kLanes<typename R::Lane>>(
      reducer, [&](int64_t) HWY_ATTR { return acc; }, 0);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_LANES_INL_H_
