// Reduces a tile with any reducer, by the loop that the tile's route names.
// Every output goes through the same operations in the same order, so equal
// rows give equal bits.
//
// A general reducer has one loop for each layout and length, which stands in
// for whichever is named. So it can redo a tile that was planned for another.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_FOLD_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_FOLD_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_FOLD_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_FOLD_INL_H_
#endif

#include "function/cpu/loops/columns-inl.h"
#include "function/cpu/loops/long_rows-inl.h"
#include "function/cpu/loops/records-inl.h"
#include "function/cpu/loops/short_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// A row may be one span of any length, unless it rounds or is read in streams.
template <typename R>
constexpr bool kNeedsLongRows = R::kRounds || kStreams<R> > 1;

// The loops that Fold has for these reducers, for the planner to choose from.
template <typename R, typename ForRows = R>
constexpr LoopSet LoopsOf() {
  LoopSet loops;
  loops.is_tuned = !kIsGeneral<R>;
  loops.lanes = loops.min_row_length = ForRows::kStep;

  if (kNeedsLongRows<ForRows>)
    loops.max_short_row = kShortRowVectors * ForRows::kStep;
  // Without rounding there is no limit on depth, and one span is faster.
  if (!ForRows::kRounds)
    loops.max_short_row_in_one_stream = 4 * loops.max_short_row;
  if (!kIsGeneral<ForRows>) {
    loops.max_batched_row = kHasBursts<ForRows>
                                ? kBurstVectors * ForRows::kStep - 1
                                : loops.max_short_row;
    loops.batch_rows = kBatchRows<ForRows>;
  }
  loops.has_streams = kStreams<ForRows> > 1;
  loops.reads_ahead = kReadsAhead<ForRows>;

  loops.max_record_length = MaxRecordLength<R>();
  loops.max_band_width = kMaxBandWidth<R>;
  loops.most_lines_per_sweep = kMostLinesPerSweep<R>;
  loops.least_lines_per_sweep = LeastLinesPerSweep<R>();
  return loops;
}

// For columns or records: the layouts that give each output a lane.
template <typename R>
HWY_INLINE void FoldColumns(const R& reducer, const Tile& tile,
                            Partials<typename R::Lane> partials) {
  if constexpr (kFoldsRecords && R::kTakesRecords) {
    if (tile.layout() == Layout::kRecords) {
      return FoldRecords(reducer, tile, partials);
    }
  }
  FoldSweeps(reducer, tile, 0, NumSweeps<R>(tile), partials);
}

// How many sweeps a reducer's own lanes can take, if its partials are wider.
template <typename R>
HWY_INLINE int64_t NarrowSweeps(const Tile& tile) {
  if (!R::kRounds) return kMaxByteSweeps;
  if (kIsGeneral<R>) return kMaxGeneralSweeps;
  if (tile.route.loop == Loop::kBands) return kMaxBandSweeps;
  return tile.route.lines_per_sweep == 4 ? kMaxSweepsOfFour : kMaxSweepsOfEight;
}

// Whether the reducer's own lanes can hold the tile's totals.
template <typename R>
HWY_INLINE bool IsShallow(const Tile& tile) {
  if (tile.layout() != Layout::kColumns) return !IsLongRows(tile.route.loop);
  return !kWidens<R> || NumSweeps<R>(tile) <= NarrowSweeps<R>(tile);
}

// Whether FoldShallow needs no padding after the results.
template <typename R>
HWY_INLINE bool FitsExactly(const Tile& tile) {
  return tile.layout() != Layout::kColumns || tile.plane_outputs() >= R::kStep;
}

// Leaves the results in the reducer's own lanes. Rows may have another reducer,
// with the same lanes.
template <typename R, typename ForRows>
HWY_INLINE void FoldShallow(const R& reducer, const Tile& tile,
                            Partials<typename R::Lane> partials,
                            const ForRows& for_rows) {
  tile.layout() == Layout::kRows ? FoldShortRows(for_rows, tile, partials)
                                 : FoldColumns(reducer, tile, partials);
}

template <typename Lane, typename Partial>
HWY_NOINLINE void Widen(const Lane* HWY_RESTRICT lanes, int64_t count,
                        bool fresh, Partial* HWY_RESTRICT partials) {
  if (fresh) {
    std::copy_n(lanes, count, partials);
  } else {
    for (int64_t i = 0; i < count; ++i) partials[i] += lanes[i];
  }
}

// For a reducer that widens, and any tile but long rows.
template <bool kTakesRows = true, typename R>
HWY_NOINLINE void FoldAndWiden(const R& reducer, const Tile& tile,
                               Partials<typename R::Partial> partials) {
  constexpr int64_t kFields = kIsPair<AccOf<R>> ? 2 : 1;
  HWY_ALIGN typename R::Lane lanes[kFields][MaxOutputsFor(8 * kFields)];
  const Partials<typename R::Lane> narrow{lanes[0], lanes[kFields - 1]};
  const auto widen = [&](bool fresh) HWY_ATTR {
    Widen(narrow.first, tile.outputs, fresh, partials.first);
    if (kFields == 2)
      Widen(narrow.second, tile.outputs, fresh, partials.second);
  };
  if (IsShallow<R>(tile)) {
    if constexpr (kTakesRows) {
      FoldShallow(reducer, tile, narrow, reducer);
    } else {
      FoldColumns(reducer, tile, narrow);
    }
    return widen(true);
  }
  const int64_t sweeps = NumSweeps<R>(tile);
  const int64_t at_once = NarrowSweeps<R>(tile);
  for (int64_t i = 0; i < sweeps; i += at_once) {
    FoldSweeps(reducer, tile, i, std::min(i + at_once, sweeps), narrow);
    widen(i == 0);
  }
}

// For a reducer that does not widen.
template <typename R>
HWY_INLINE void FoldRows(const R& reducer, const Tile& tile,
                         Partials<typename R::Lane> partials) {
  if constexpr (kNeedsLongRows<R>) {
    if (IsLongRows(tile.route.loop))
      return FoldLongRows(reducer, tile, partials);
  }
  FoldShortRows(reducer, tile, partials);
}

template <typename R, typename ForRows>
HWY_INLINE void Fold(const R& reducer, const Tile& tile,
                     Partials<typename R::Partial> partials,
                     const ForRows& for_rows) {
  if constexpr (kNeedsLongRows<ForRows>) {
    if (IsLongRows(tile.route.loop))
      return FoldLongRows(for_rows, tile, partials);
  }
  if constexpr (kWidens<R>) {
    FoldAndWiden(reducer, tile, partials);
  } else {
    FoldShallow(reducer, tile, partials, for_rows);
  }
}

template <typename R>
HWY_INLINE void Fold(const R& reducer, const Tile& tile,
                     Partials<typename R::Partial> partials) {
  Fold(reducer, tile, partials, reducer);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_FOLD_INL_H_
