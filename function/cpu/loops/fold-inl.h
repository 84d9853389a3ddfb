// Reduces a tile with any reducer. Every output goes through the same
// operations in the same order, so equal rows give equal bits.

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
#include "function/cpu/ops/families.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// For columns or records: the layouts that give each output a lane.
template <typename R>
HWY_INLINE void FoldColumns(const R& reducer, const Tile& tile,
                            Partials<typename R::Lane> partials) {
  if constexpr (kFoldsRecords && R::kTakesRecords) {
    if (tile.layout == Layout::kRecords)
      return FoldRecords(reducer, tile, partials);
  }
  FoldSweeps(reducer, tile, 0, NumSweeps<R>(tile), partials);
}

// How many sweeps a reducer's own lanes can take if its partials are wider:
// 14 additions deep for floats, and 128 bytes in 16 bits.
template <typename R>
HWY_INLINE int64_t NarrowSweeps(const Tile& tile) {
  if (!R::kRounds) return 16;
  if (kIsCompact<R>) return 6;  // Its last lines come one by one.
  if (IsBand<R>(tile)) return 8;
  return SweepShift<R>(tile) == 2 ? 13 : 11;
}

// Whether FoldShallow can take `tile`.
template <typename R>
HWY_INLINE bool IsShallow(const Tile& tile) {
  if (tile.layout == Layout::kRows) {
    const bool any_depth = !R::kRounds && ReadsOneStream<R>(tile);
    return tile.length <= (any_depth ? 4 : 1) * kShortRowVectors * R::kStep;
  }
  return !kWidens<R> || NumSweeps<R>(tile) <= NarrowSweeps<R>(tile);
}

// Whether FoldShallow needs no padding after the results.
template <typename R>
HWY_INLINE bool FitsExactly(const Tile& tile) {
  return tile.layout != Layout::kColumns || tile.plane_outputs() >= R::kStep;
}

// Leaves the results in the reducer's own lanes. Rows may have another reducer,
// with the same lanes.
template <typename R, typename ForRows>
HWY_INLINE void FoldShallow(const R& reducer, const Tile& tile,
                            Partials<typename R::Lane> partials,
                            const ForRows& for_rows) {
  tile.layout == Layout::kRows ? FoldShortRows(for_rows, tile, partials)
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
  IsShallow<R>(tile) ? FoldShortRows(reducer, tile, partials)
                     : FoldLongRows(reducer, tile, partials);
}

template <typename R, typename ForRows>
HWY_INLINE void Fold(const R& reducer, const Tile& tile,
                     Partials<typename R::Partial> partials,
                     const ForRows& for_rows) {
  if (tile.layout == Layout::kRows && !IsShallow<R>(tile)) {
    FoldLongRows(for_rows, tile, partials);
  } else if constexpr (kWidens<R>) {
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
