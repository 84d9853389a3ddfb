// The loop for tiles in which neighbouring outputs are adjacent.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_COLUMNS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_COLUMNS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_COLUMNS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_COLUMNS_INL_H_
#endif

#include <cstdlib>

#include "function/cpu/loops/bands-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Lines this far apart are streams of their own. No packed tile has two.
constexpr int64_t kDistantBytes = kTileBytes;

// A sweep merges a few lines in registers before it stores their partials. A
// slow reducer gains nothing from more than four, and a general one has four
// alone.
template <typename R>
constexpr int kMostLinesPerSweep = R::kIsSlow || kIsGeneral<R> ? 4 : 8;

// It takes all eight lines to repay loading and storing a partial that is wider
// than its elements, or merging one of 64-bit integers. Only a reducer that
// prefetches, and never widens, gains from as few as two.
template <typename R>
constexpr int LeastLinesPerSweep() {
  using Lane = typename R::Lane;
  constexpr bool kIsLight = sizeof(AccOf<R>) == R::kStep * R::kSize &&
                            (kIsFloat<Lane> || sizeof(Lane) < 8);
  if (kIsGeneral<R> || !kIsLight) return kMostLinesPerSweep<R>;
  return kReadsAhead<R> && R::kIdempotent ? 2 : 4;
}

// The logarithm of the lines in a sweep.
template <typename R>
HWY_INLINE int SweepShift(const Tile& tile) {
  return kIsGeneral<R> ? 2 : __builtin_ctz(tile.route.lines_per_sweep);
}

template <typename R>
HWY_INLINE int64_t NumSweeps(const Tile& tile) {
  return ((tile.length - 1) >> SweepShift<R>(tile)) + 1;
}

// Sweeps of `lines` lines each. Their first lines are `begin` to `end`, `step`
// at a time, and the other lines of each lie `apart`.
struct Sweeps {
  int64_t lines;
  int64_t begin;
  int64_t end;
  int64_t step;
  int64_t apart;
  bool fresh;  // The first has no partials to merge with.
};

// The whole sweeps, and then up to two series for the lines left over.
struct SweepOrder {
  Sweeps series[3];
  int count = 0;
};

// Lists sweeps `begin` to `end`. The lines left over count as the last one, and
// are taken up to `most_left` at a time.
HWY_NOINLINE inline void OrderSweeps(const Tile& tile, int shift, bool in_order,
                                     int most_left, int64_t begin, int64_t end,
                                     SweepOrder* order) {
  const auto add = [&](Sweeps sweeps) HWY_ATTR {
    sweeps.fresh = order->count == 0;
    order->series[order->count++] = sweeps;
  };
  const int64_t lines = int64_t{1} << shift;
  const int64_t full = tile.length >> shift;
  if (begin < full) {
    // Narrow lines from distant parts of the tile make several long streams.
    const bool spreads = !in_order && std::abs(tile.stride) < kDistantBytes;
    const int64_t step = spreads ? 1 : lines;
    add({lines, begin * step, std::min(end, full) * step, step,
         spreads ? full : 1, false});
  }
  for (int64_t line = full * lines; end > full && line < tile.length;) {
    const int64_t some = std::min<int64_t>(tile.length - line, most_left);
    const int64_t stop = some == 1 ? tile.length : line + some;
    add({some, line, stop, some, 1, false});
    line = stop;
  }
}

// Goes across some lines, into partials that stay in cache. Walking down a few
// columns instead would starve the prefetchers. If the last vector
// overlaps the one before it, its partials are in `edge`.
template <int kLines, typename R>
HWY_INLINE void Sweep(R& reducer, const std::byte* const (&lines)[kLines],
                      int64_t position, int64_t first_output, int64_t width,
                      bool fresh, Partials<typename R::Lane> partials,
                      Partials<typename R::Lane> edge) {
  // Other sweeps have enough loads under way without it.
  constexpr bool kPrefetches =
      kReadsAhead<R> && (kLines == 2 || kIsPair<AccOf<R>>);
  const int64_t last = std::max<int64_t>(width - R::kStep, 0);
  // Whole vectors, and then once more for a last one that overlaps.
  for (int64_t column = 0, slot = first_output;;) {
    do {
      reducer.StartColumns(first_output + column);
      AccOf<R> acc = FoldVectors<kLines>(
          reducer,
          [&](int64_t i) HWY_ATTR {
            const std::byte* from = lines[i] + column * R::kSize;
            if (kPrefetches) Prefetch(from, LeadInSweep(kLines));
            return reducer.Load(from);
          },
          position);
      // This keeps g++ from copying the loop for each value of `fresh`, which
      // would gain little for its size.
      fresh = Opaque(fresh);
      if (!fresh) acc = reducer.Merge(LoadAcc<AccOf<R>>(partials, slot), acc);
      StoreAcc(acc, partials, slot);
      slot += R::kStep;
    } while ((column = Opaque(column + R::kStep)) <= last);
    if (column >= width) return;
    partials = edge;
    slot = 0;
    column = last;
  }
}

template <int kLines, typename R>
AXISFOLD_LOOP void SweepPlanes(const R& original, const Tile& given,
                               const Sweeps& series,
                               Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  const Sweeps sweeps = series;
  R reducer = original;
  const int64_t width = tile.plane_outputs();
  const int64_t gap = sweeps.apart * tile.stride;
  const bool has_edge = width > R::kStep && width % R::kStep != 0;
  HWY_ALIGN typename R::Lane lanes[2][R::kStep];
  const Partials<typename R::Lane> edge{lanes[0], lanes[1]};
  for (int64_t p = 0, first = 0; first < tile.outputs; ++p, first += width) {
    const int64_t last = first + width - R::kStep;
    if (has_edge && !sweeps.fresh)
      StoreAcc(LoadAcc<AccOf<R>>(partials, last), edge, 0);
    for (int64_t line = sweeps.begin; line < sweeps.end;
         line = Opaque(line + sweeps.step)) {
      const std::byte* lines[kLines];
      if (tile.line_offsets == nullptr) {
        Unroll<kLines>([&](int i) HWY_ATTR {
          lines[i] = Opaque(i == 0 ? tile.plane(p) + line * tile.stride
                                   : lines[i - 1] + gap);
        });
      } else {
        const int64_t* offset = tile.line_offsets + line;
        Unroll<kLines>([&](int i) HWY_ATTR {
          if (i > 0) offset = Opaque(offset + sweeps.apart);
          lines[i] = tile.plane(p) + *offset;
        });
      }
      Sweep(reducer, lines, line, first, width,
            sweeps.fresh && line == sweeps.begin, partials, edge);
    }
    if (has_edge) StoreAcc(LoadAcc<AccOf<R>>(edge, 0), partials, last);
  }
}

// Folds sweeps `begin` to `end`.
template <typename R>
HWY_NOINLINE void FoldSweeps(const R& reducer, const Tile& tile, int64_t begin,
                             int64_t end, Partials<typename R::Lane> partials) {
  if constexpr (kFoldsBands<R>) {
    if (tile.route.loop == Loop::kBands) {
      return FoldBand(reducer, tile, 8 * begin, std::min(8 * end, tile.length),
                      partials);
    }
  }
  SweepOrder order;
  OrderSweeps(tile, SweepShift<R>(tile), R::kTracksPosition,
              kIsGeneral<R> ? 1 : 4, begin, end, &order);
#pragma GCC unroll 1
  for (int i = 0; i < order.count; ++i) {
    const Sweeps& sweeps = order.series[i];
    auto* loop = SweepPlanes<1, R>;
    if constexpr (kMostLinesPerSweep<R> == 8) {
      if (sweeps.lines == 8) loop = SweepPlanes<8, R>;
    }
    if (sweeps.lines == 4) loop = SweepPlanes<4, R>;
    if constexpr (!kIsGeneral<R>) {
      if (sweeps.lines == 3) loop = SweepPlanes<3, R>;
      if (sweeps.lines == 2) loop = SweepPlanes<2, R>;
    }
    loop(reducer, tile, sweeps, partials);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_COLUMNS_INL_H_
