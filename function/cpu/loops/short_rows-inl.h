// The loops for rows of one span.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_SHORT_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_SHORT_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_SHORT_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_SHORT_ROWS_INL_H_
#endif

#include "function/cpu/loops/lanes-inl.h"
#include "function/cpu/loops/span-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename R>
AXISFOLD_LOOP void FoldRowByRow(const R reducer, const Tile& given,
                                Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  const Span<R> span(tile.length, LeadFor<R>(tile));
  // A float sum folds its lanes quickly. Other reducers do better to hold a
  // batch of rows, and to fold their lanes together.
  constexpr int64_t kHeld = R::kRounds || kIsGeneral<R> ? 1 : kBatchRows<R>;
  AccOf<R> accs[kHeld];
  for (int64_t row = 0; row < tile.outputs; row = Opaque(row + 1)) {
    const int64_t slot = row & (kHeld - 1);
    accs[slot] = FoldOneRow(reducer, span, row, tile.line(row));
    if (kHeld == 1 || row >= (tile.outputs & -kHeld)) {
      StoreAcc<1>(FoldLanes(reducer, accs[slot]), partials, row);
    } else if (slot == kHeld - 1) {
      StoreBatch<1>(reducer, accs, partials, row - slot);
    }
  }
}

// Folds kRows neighbours side by side, so that they share the loop's branches.
template <int kRows, typename R>
HWY_INLINE AccOf<R> FoldGroup(const R& reducer, const Span<R>& span,
                              const Tile& tile, int64_t first) {
  const std::byte* lines[kRows];
  if (HWY_LIKELY(tile.line_offsets == nullptr)) {
    Unroll<kRows>([&](int i) HWY_ATTR {
      lines[i] = Opaque(i == 0 ? tile.data + first * tile.stride
                               : lines[i - 1] + tile.stride);
    });
  } else {
    Unroll<kRows>([&](int i) HWY_ATTR { lines[i] = tile.line(first + i); });
  }
  AccOf<R> accs[kRows];
  span.template FoldBeforeBursts<true>(
      Abreast<R, kRows>(
          reducer, [&](int i) HWY_ATTR { return first + i; },
          [&](int i) HWY_ATTR { return lines[i]; }),
      accs);
  return FoldTree<1, kRows>(reducer,
                            [&](int64_t i) HWY_ATTR { return accs[i]; });
}

// For rows with no bursts. The last batch overlaps the one before it.
template <typename R>
AXISFOLD_LOOP void FoldBatches(const R reducer, const Tile& given,
                               Partials<typename R::Lane> partials) {
  constexpr int kBatch = kBatchRows<R>;
  constexpr int kRows = std::min(4, kBatch);
  const Tile tile = given;  // Stores cannot alias a copy.
  const Span<R> span(tile.length, LeadFor<R>(tile));
  for (int64_t row = 0; row < tile.outputs;) {
    row = std::min(row, tile.outputs - kBatch);
    AccOf<R> groups[kBatch / kRows];
#pragma GCC unroll 1
    for (AccOf<R>& group : groups) {
      group = FoldGroup<kRows>(reducer, span, tile, row);
      row = Opaque(row + kRows);
    }
    StoreBatch<kRows>(reducer, groups, partials, row - kBatch);
  }
}

// Writes nothing past the tile's outputs.
template <typename R>
HWY_INLINE void FoldShortRows(const R& reducer, const Tile& tile,
                              Partials<typename R::Lane> partials) {
  if constexpr (!kIsGeneral<R>) {
    // The last block may have too few rows for a batch.
    if (tile.route.loop == Loop::kRowBatches && tile.outputs >= kBatchRows<R>) {
      return FoldBatches(reducer, tile, partials);
    }
  }
  FoldRowByRow(reducer, tile, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_SHORT_ROWS_INL_H_
