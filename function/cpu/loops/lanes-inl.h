// Folds across the lanes of accumulators, which is the last step for a row.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_LANES_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_LANES_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_LANES_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_LANES_INL_H_
#endif

#include <array>

#include "function/cpu/loops/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Gives one accumulator for kCount rows, from two for half as many. The levels
// within 16-byte blocks come first, as the most numerous, because they are
// cheapest.
template <int64_t kCount, typename R, typename Acc>
HWY_INLINE Acc FoldLevel(const R& reducer, Acc a, Acc b) {
  constexpr int kBytes = kCount * sizeof(typename R::Lane);
  const auto parts = Regroup<(kBytes <= 16 ? 0 : kBytes / 2)>(a, b);
  return reducer.Merge(parts.first, parts.second);
}

// Gives one accumulator for kCount rows, from `acc(i)` for kEach of them each.
// That costs about one merge a row.
template <int64_t kEach, int64_t kCount, typename R, typename GetAcc>
HWY_INLINE AccOf<R> FoldTree(const R& reducer, const GetAcc& acc,
                             int64_t node = 0) {
  if constexpr (kCount == kEach) {
    return acc(node);
  } else {
    const auto a = FoldTree<kEach, kCount / 2>(reducer, acc, 2 * node);
    const auto b = FoldTree<kEach, kCount / 2>(reducer, acc, 2 * node + 1);
    return FoldLevel<kCount>(reducer, a, b);
  }
}

// A whole tree leaves the rows of each block in bit-reversed order.
template <typename V>
HWY_INLINE V InRowOrder(V acc) {
  if constexpr (kIsPair<V>) {
    return {InRowOrder(acc.first), InRowOrder(acc.second)};
  } else if constexpr (sizeof(V) < 16 || sizeof(hn::TFromV<V>) == 8) {
    return acc;
  } else {
    alignas(16) static constexpr auto kSources = [] {
      constexpr int kSize = sizeof(hn::TFromV<V>);
      std::array<uint8_t, 16> sources{};
      for (int byte = 0; byte < 16; ++byte) {
        sources[byte] = byte % kSize;
        for (int bit = kSize; bit < 16; bit *= 2)
          sources[byte] += (byte & bit) != 0 ? 8 * kSize / bit : 0;
      }
      return sources;
    }();
    const hn::Repartition<uint8_t, hn::DFromV<V>> d;
    return hn::BitCast(
        hn::DFromV<V>(),
        hn::TableLookupBytes(hn::BitCast(d, acc),
                             hn::LoadDup128(d, kSources.data())));
  }
}

// Ends a tree that has come to kRows rows. They take the first lanes; a single
// row takes all.
template <int64_t kRows = 1, typename R, typename Acc>
HWY_INLINE Acc FoldLanes(const R& reducer, Acc acc) {
  if constexpr (kRows == kLanes<typename R::Lane>) {
    return acc;
  } else {
    return FoldLanes<2 * kRows>(reducer,
                                FoldLevel<2 * kRows>(reducer, acc, acc));
  }
}

// So many rows share a tree, which fills a 16-byte block at the least.
template <typename R>
constexpr int64_t kBatchRows = std::min<int64_t>(kLanes<typename R::Lane>, 16);

// Stores a batch's results, from accumulators for kEach rows each.
template <int64_t kEach, typename R>
HWY_INLINE void StoreBatch(const R& reducer, const AccOf<R>* accs,
                           Partials<typename R::Lane> partials, int64_t at) {
  constexpr int64_t kRows = kBatchRows<R>;
  const auto tree = FoldTree<kEach, kRows>(
      reducer, [&](int64_t i) HWY_ATTR { return accs[i]; });
  StoreAcc<kRows>(InRowOrder(FoldLanes<kRows>(reducer, tree)), partials, at);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_LANES_INL_H_
