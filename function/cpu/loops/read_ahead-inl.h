// When the loops prefetch, and how far.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
#endif

#include "function/cpu/loops/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Zen 5, which has AVX-512, reads its shared cache fastest as one prefetched
// stream. Zen 3, which has not, wants several streams, as DRAM does on both.
template <typename R>
constexpr bool kReadsAhead = AXISFOLD_AVX512 && !R::kIsSlow;

// A reducer that widens into two accumulators has too few loads under way
// without prefetches, even in several streams.
template <typename R>
constexpr bool PrefetchesStreams() {
  const bool widens = sizeof(typename R::Element) < sizeof(typename R::Lane);
  return widens && kReadsAhead<R> && kIsPair<AccOf<R>>;
}

// In bytes, for all of a loop's streams together.
constexpr int64_t kLead = 4096;

// How far to read ahead along a tile's rows, across any gaps between them. Zero
// if that would not pay.
template <typename R>
HWY_INLINE int64_t LeadAlongRows(const Tile& tile) {
  const Source source = tile.hints.source;
  if (R::kIsSlow || source == Source::kFirstCache) return 0;
  const int64_t bytes = tile.length * R::kSize;
  if (bytes > kLead)
    return kReadsAhead<R> &&
                   (source != Source::kMemory || PrefetchesStreams<R>())
               ? kLead / 2
               : 0;
  if (tile.line_offsets != nullptr) return 0;
  if (tile.stride >= bytes && tile.stride <= bytes + 64) return kLead;
  return tile.stride * (kLead >> (63 - __builtin_clzll(bytes)));
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_READ_AHEAD_INL_H_
