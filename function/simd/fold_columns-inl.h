// The loop for tiles in which neighbouring outputs are adjacent.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#endif

#include <cstdlib>
#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Lines this far apart are streams of their own. No packed tile has two.
constexpr int64_t kDistantBytes = kTileBytes;

constexpr int64_t kLeadAlongLines = 384;

// A sweep merges 4 or 8 lines in registers; this is the logarithm. Caches serve
// four best and DRAM eight. It also takes eight to repay loading and storing a
// partial that is wider than its elements, or merging one of 64-bit integers.
template <typename R>
HWY_INLINE int SweepShift(const Tile& tile) {
  using Lane = typename R::Lane;
  constexpr bool kLight = sizeof(AccOf<R>) == R::kStep * R::kSize &&
                          (kIsFloat<Lane> || sizeof(Lane) < 8);
  const bool four = R::kIsSlow || (kLight && tile.hints.streams_from_cache);
  return four && !kIsCompact<R> ? 2 : 3;
}

// Reduces the kCount vectors `load(first)`, `load(first + 1)` and so on, whose
// positions count from `position`. If the reducer rounds, that is a tree.
template <int64_t kCount, typename R, typename Load>
HWY_INLINE AccOf<R> FoldVectors(const R& reducer, const Load& load,
                                int64_t position, int64_t first = 0) {
  const int64_t last = first + kCount - 1;
  if constexpr (kCount == 1) {
    return reducer.Lift(load(first), position + first);
  } else if constexpr (kCount == 2) {
    return LiftTwo(reducer, load(first), position + first, load(last),
                   position + last);
  } else if constexpr (kCount <= 4 || !R::kRounds) {
    return StepTwice(
        reducer, FoldVectors<kCount - 2>(reducer, load, position, first),
        load(last - 1), position + last - 1, load(last), position + last);
  } else {
    constexpr int64_t kHalf = kCount / 2;
    return reducer.Merge(
        FoldVectors<kHalf>(reducer, load, position, first),
        FoldVectors<kCount - kHalf>(reducer, load, position, first + kHalf));
  }
}

template <typename R>
HWY_INLINE int64_t NumSweeps(const Tile& tile) {
  return ((tile.length - 1) >> SweepShift<R>(tile)) + 1;
}

// Goes across kLines lines of a plane, into a strip of partials that stays in
// cache. Walking down a narrow strip instead would starve the prefetchers. The
// last vector ends where the line does, but has a whole slot of its own.
template <int kLines, typename R>
HWY_INLINE void Sweep(R& reducer, const std::byte* plane,
                      const int64_t* offsets, int64_t line,
                      int64_t first_output, int64_t width, bool fresh,
                      Partials<typename R::Lane> partials) {
  const int64_t last = std::max<int64_t>(width - R::kStep, 0);
  const std::byte* lines[kLines];
  Unroll<kLines>([&](int i) HWY_ATTR { lines[i] = plane + offsets[i]; });
  // Whole vectors, and then once more for a last one that overlaps.
  for (int64_t column = 0, slot = first_output;;) {
    do {
      reducer.StartColumns(first_output + column);
      AccOf<R> acc = FoldVectors<kLines>(
          reducer,
          [&](int64_t i) HWY_ATTR {
            const std::byte* from = lines[i] + column * R::kSize;
            // Light reducers have enough loads under way without it.
            if (kReadsAhead<R> && R::kNeedsChains)
              Prefetch(from, kLeadAlongLines);
            return reducer.Load(from);
          },
          line);
      if (!fresh)
        acc = reducer.Merge(LoadAcc<AccOf<R>>(partials, slot + column), acc);
      StoreAcc(acc, partials, slot + column);
    } while ((column += R::kStep) <= last);
    if (column >= width) return;
    slot += column - last;
    column = last;
  }
}

// The offsets of `count` lines, from `first` on and `apart` from each other.
HWY_INLINE void ListLines(const Tile& tile, int64_t first, int64_t apart,
                          int64_t count, int64_t (&offsets)[8]) {
  if (tile.line_offsets == nullptr) {
    // Unsigned, since those past `count` lie anywhere.
    const uint64_t step = apart * tile.stride;
    Unroll<8>([&](int i)
                  HWY_ATTR { offsets[i] = first * tile.stride + i * step; });
    return;
  }
#pragma GCC unroll 1
  for (int64_t i = 0; i < count; ++i)
    offsets[i] = tile.line_offsets[first + i * apart];
}

// Folds sweeps `begin` to `end`. The lines left over count as the last one.
template <typename R>
AXISFOLD_LOOP void FoldSweeps(R reducer, const Tile& given, int64_t begin,
                              int64_t end,
                              Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  const int shift = SweepShift<R>(tile);
  const int64_t full = tile.length >> shift;
  // Unless positions matter, a sweep takes narrow lines from distant parts of
  // the tile, which makes several long streams of them.
  const bool spreads =
      !R::kTracksPosition && std::abs(tile.stride) < kDistantBytes;
  const int64_t width = tile.plane_outputs();
  int64_t offsets[8];
  for (int64_t p = 0, first = 0; first < tile.outputs; ++p, first += width) {
    const std::byte* plane = tile.plane(p);
    for (int64_t i = begin; i < end; ++i) {
      const int64_t count =
          i < full ? 1 << shift : tile.length - (full << shift);
      const bool spread = spreads && i < full;
      const int64_t line = spread ? i : i << shift;
      if (p == 0 || end - begin > 1)
        ListLines(tile, line, spread ? full : 1, count, offsets);
      const auto sweep = [&](auto lines, int64_t done) HWY_ATTR {
        Sweep<lines()>(reducer, plane, offsets + done, line + done, first,
                       width, i == begin && done == 0, partials);
      };
      if (shift == 3 && count == 8) {
        sweep(std::integral_constant<int, 8>(), 0);
      } else if constexpr (kIsCompact<R>) {
        for (int64_t done = 0; done < count; ++done)
          sweep(std::integral_constant<int, 1>(), done);
      } else {
        if (count >= 4) sweep(std::integral_constant<int, 4>(), 0);
        if (count % 4 == 3) sweep(std::integral_constant<int, 3>(), count - 3);
        if (count % 4 == 2) sweep(std::integral_constant<int, 2>(), count - 2);
        if (count % 4 == 1) sweep(std::integral_constant<int, 1>(), count - 1);
      }
    }
    if (const int64_t over = width % R::kStep; over > 0 && width > R::kStep) {
      StoreAcc(LoadAcc<AccOf<R>>(partials, first + width - over), partials,
               first + width - R::kStep);
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
