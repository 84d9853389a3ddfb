// The loops for tiles in which each output's elements are adjacent. Caches and
// DRAM serve several distant streams faster than one, so each loop reads from
// the four quarters of a tile, or of a row.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#endif

#include "function/simd/fold_lanes-inl.h"
#include "function/simd/span-inl.h"
#include "sdk/geometry.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The most vectors in a short row, and in one span of a long row. Either is at
// most 14 additions deep, lanes included: within float32's 16 roundings.
constexpr int64_t kShortRowVectors = 4 * kRunVectors + 2;
constexpr int64_t kSpanVectors = 8 * kRunVectors;
constexpr int64_t kMinQuarteredBytes = 40 << 10;

// Folds short row `row`, into every lane.
template <typename R>
HWY_INLINE AccOf<R> FoldOneRow(R reducer, const Span<R>& span, const Tile& tile,
                               int64_t row) {
  AccOf<R> acc;
  reducer.StartRow(row, 0);
  span.template Fold<1>(&reducer, tile.line(row), 0, 0, &acc);
  return FoldLanes(reducer, acc);
}

// Folds a batch of short rows, from row `first` on, into one lane each.
template <typename R>
HWY_INLINE AccOf<R> FoldBatch(const R& reducer, const Span<R>& span,
                              const Tile& tile, int64_t first) {
  constexpr int64_t kBatch = kLanes<typename R::Lane>;
  constexpr int kRows = std::min<int64_t>(kAbreast, kBatch);
  AccOf<R> accs[kBatch];
#pragma GCC unroll 1
  for (int64_t i = 0; i < kBatch; i += kRows) {
    const auto reducers = CopiesOf<kRows>(
        reducer,
        [&](R& copy, int row) HWY_ATTR { copy.StartRow(first + i + row, 0); });
    span.template Fold<kRows>(reducers.data(), tile.line(first + i),
                              tile.stride, 0, accs + i);
  }
  return FoldTree<false, kBatch>(
      reducer, [&](int64_t lane) HWY_ATTR { return accs[lane]; }, 0);
}

// Calls `visit(first_row)` for batches that cover a tile of at least one. The
// last may overlap the one before.
template <int64_t kBatch, typename Visit>
HWY_INLINE void ForEachBatch(const Tile& tile, const Visit& visit) {
  const int64_t apart = CeilDiv(tile.outputs, 4 * kBatch) * kBatch;
  for (int64_t first = 0; first < apart; first += kBatch) {
    for (int64_t row = first; row < tile.outputs; row += apart) {
      visit(std::min(row, tile.outputs - kBatch));
    }
  }
}

template <typename R>
HWY_NOINLINE void FoldShortRows(const R reducer, const Tile& given,
                                Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  constexpr int64_t kBatch = kLanes<typename R::Lane>;
  const Span<R> span(tile.length);
  if (kBatch == 1 || tile.outputs < kBatch) {
    for (int64_t row = 0; row < tile.outputs; ++row) {
      StoreFirstLane(FoldOneRow(reducer, span, tile, row), partials, row);
    }
    return;
  }
  ForEachBatch<kBatch>(tile, [&](int64_t first) HWY_ATTR {
    StoreAcc(FoldBatch(reducer, span, tile, first), partials, first);
  });
}

// What the spans of one long row have come to so far.
template <typename R>
class RowTotal {
 public:
  using Acc = AccOf<R>;
  using Partial = typename R::Partial;

  HWY_INLINE void Add(const R& reducer, Acc span, bool first) {
    if constexpr (!kWidens<R>) {
      StoreAcc(first ? span : reducer.Merge(LoadAcc<Acc>(lanes(), 0), span),
               lanes(), 0);
    } else if constexpr (kIsPair<Acc>) {
      AddPromoted(span.first, first, lanes_[0]);
      AddPromoted(span.second, first, lanes_[1]);
    } else {
      AddPromoted(span, first, lanes_[0]);
    }
  }

  HWY_INLINE void Finish(const R& reducer, Partials<Partial> partials,
                         int64_t at) {
    if constexpr (kWidens<R>) {
      partials.first[at] = AddUp(lanes_[0]);
      if constexpr (kIsPair<Acc>) partials.second[at] = AddUp(lanes_[1]);
    } else {
      StoreFirstLane(FoldLanes(reducer, LoadAcc<Acc>(lanes(), 0)), partials,
                     at);
    }
  }

 private:
  Partials<Partial> lanes() { return {lanes_[0], lanes_[1]}; }

  template <typename V>
  static HWY_INLINE void AddPromoted(V v, bool first, Partial* to) {
    const Tag<Partial> d;
    ForEachPromoted<Partial>(v, [&](Vector<Partial> part, int64_t i) HWY_ATTR {
      hn::Store(first ? part : hn::Add(hn::Load(d, to + i), part), d, to + i);
    });
  }

  HWY_ALIGN Partial lanes_[2][kLanes<typename R::Lane>];
};

// Pieces of long rows that are read side by side: the first is from element
// `start` of row `row`, and each next one `rows` and `elements` further on.
struct Streams {
  int64_t row;
  int64_t start;
  int64_t length;
  int64_t rows = 0;
  int64_t elements = 0;
};

// Streams in different rows get a total each. Streams in one row share one.
template <int kRows, typename R>
HWY_NOINLINE void FoldStreams(const R& reducer, const Tile& tile,
                              const Streams streams, RowTotal<R>* totals) {
  constexpr int64_t kSpan = kSpanVectors * R::kStep;
  const auto reducers = CopiesOf<kRows>(reducer, [&](R& copy, int i) HWY_ATTR {
    copy.StartRow(streams.row + i * streams.rows, i * streams.elements);
  });
  const std::byte* rows = tile.line(streams.row);
  const int64_t gap = streams.rows * tile.stride + streams.elements * R::kSize;
  const int64_t end = streams.start + streams.length;
  for (int64_t at = streams.start; at < end;) {
    const int64_t length = end - at >= kSpan + R::kStep ? kSpan : end - at;
    AccOf<R> accs[kRows];
    Span<R>(length).template Fold<kRows>(reducers.data(), rows, gap, at, accs);
    Unroll<kRows>([&](int i) HWY_ATTR {
      const bool shares = i > 0 && streams.rows == 0;
      totals[shares ? 0 : i].Add(reducers[i], accs[i], at == 0 && !shares);
    });
    at += length;
  }
}

template <typename R>
HWY_NOINLINE void FoldLongRows(const R reducer, const Tile& tile,
                               Partials<typename R::Partial> partials) {
  RowTotal<R> totals[kAbreast];
  const bool in_quarters = tile.length * R::kSize >= kMinQuarteredBytes;
  const int64_t apart = in_quarters ? 0 : tile.outputs / kAbreast;
  for (int64_t row = 0; row < apart; ++row) {
    FoldStreams<kAbreast>(reducer, tile, {row, 0, tile.length, apart}, totals);
    for (int i = 0; i < kAbreast; ++i) {
      totals[i].Finish(reducer, partials, row + i * apart);
    }
  }
  const int64_t quarter =
      in_quarters ? (tile.length / R::kStep - 1) / kAbreast * R::kStep : 0;
  const int64_t rest = kAbreast * quarter;
  for (int64_t row = kAbreast * apart; row < tile.outputs; ++row) {
    if (in_quarters) {
      FoldStreams<kAbreast>(reducer, tile, {row, 0, quarter, 0, quarter},
                            totals);
    }
    FoldStreams<1>(reducer, tile, {row, rest, tile.length - rest}, totals);
    totals[0].Finish(reducer, partials, row);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
