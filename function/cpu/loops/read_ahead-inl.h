// Which reducers prefetch, and in how many streams they read long rows.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#endif

#include "function/cpu/loops/reducer-inl.h"
#include "function/cpu/simd/read_ahead.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// A 64-byte vector takes one prefetch for each load, which is cheap enough to
// read the shared cache as one stream. Narrower vectors do better with several
// streams, as all do from memory.
template <typename R>
constexpr bool kReadsAhead = kLanes<uint8_t> == 64 && !R::kIsSlow;

// A reducer that widens its elements is bound by arithmetic sooner, and so two
// streams are enough.
template <typename R>
constexpr int kStreams =
    kIsGeneral<R> || R::kIsSlow                              ? 1
    : kReadsAhead<R> || R::kStep* R::kSize < kLanes<uint8_t> ? 2
                                                             : 4;

// A reducer that widens into two accumulators has too few loads under way
// without prefetches, even in several streams.
template <typename R>
constexpr bool PrefetchesStreams() {
  const bool widens = sizeof(typename R::Element) < sizeof(typename R::Lane);
  return widens && kReadsAhead<R> && kIsPair<AccOf<R>>;
}

template <typename R>
HWY_INLINE int64_t LeadFor(const Tile& tile) {
  if (R::kIsSlow) return 0;
  return LeadAlongRows(
      tile, tile.length * R::kSize,
      kReadsAhead<R> &&
          (tile.route.source != Source::kMemory || PrefetchesStreams<R>()));
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
