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

#include <cstring>

#include "function/simd/fold_lanes-inl.h"
#include "function/simd/span-inl.h"
#include "sdk/geometry.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The most vectors in a short row, and in one span of a long row. Either is at
// most 14 additions deep, lanes included: within float32's 16 roundings.
constexpr int64_t kShortRowVectors = 4 * kRunVectors + 2;
constexpr int64_t kSpanVectors = 8 * kRunVectors;
constexpr int64_t kMinPartedBytes = 40 << 10;

// Folds short row `row`, into every lane.
template <typename R>
HWY_INLINE AccOf<R> FoldOneRow(R reducer, const Span<R>& span, const Tile& tile,
                               int64_t row) {
  AccOf<R> acc;
  reducer.StartRow(row);
  const std::byte* line = tile.line(row);
  span.template Fold<1>(&reducer, &line, 0, &acc);
  return FoldLanes(reducer, acc);
}

// Short rows are folded in batches, one row to each lane. A batch takes the
// next few rows from each of several streams, which may overlap.
template <typename Like>
class Batch {
 public:
  using Lane = typename Like::Lane;

  // Fewer rows than this are faster one by one.
  static bool Suits(const Tile& tile) {
    return kLanes<Lane> > 1 &&
           tile.outputs >= std::max<int64_t>(2 * kEach, kStreams - 1);
  }

  explicit Batch(const Tile& tile)
      : rows_(RoundUp(CeilDiv(tile.outputs, kStreams), kEach)) {
    Unroll<kStreams>([&](int stream) HWY_ATTR {
      starts_[stream] = std::min(stream * rows_, tile.outputs - rows_);
      bases_[stream] =
          tile.data + (tile.line_offsets ? 0 : starts_[stream] * tile.stride);
    });
  }

  HWY_INLINE bool Advance() { return (done_ += kEach) < rows_; }

  template <typename R>
  HWY_INLINE AccOf<R> Fold(const R& reducer, const Span<R>& span,
                           const Tile& tile) const {
    AccOf<R> accs[kLanes<Lane>];
#pragma GCC unroll 1
    for (int64_t i = 0; i < kEach; ++i) {
      const std::byte* lines[kStreams];
      const auto reducers =
          CopiesOf<kStreams>(reducer, [&](R& copy, int stream) HWY_ATTR {
            copy.StartRow(first(stream) + i);
            lines[stream] =
                bases_[stream] + (tile.line_offsets
                                      ? tile.line_offsets[first(stream) + i]
                                      : (done_ + i) * tile.stride);
          });
      span.template Fold<kStreams>(reducers.data(), lines, 0, accs + i, kEach);
    }
    return FoldTree<false, kLanes<Lane>>(
        reducer, [&](int64_t lane) HWY_ATTR { return accs[lane]; }, 0);
  }

  // Puts each lane in its row's place.
  template <typename V>
  HWY_INLINE void Store(V acc, Partials<Lane> partials) const {
    if constexpr (kIsPair<V>) {
      Store(acc.first, {partials.first});
      Store(acc.second, {partials.second});
    } else {
      HWY_ALIGN Lane lanes[kLanes<Lane>];
      hn::Store(acc, Tag<Lane>(), lanes);
      Unroll<kStreams>([&](int stream) HWY_ATTR {
        std::memcpy(partials.first + first(stream), lanes + stream * kEach,
                    kEach * sizeof(Lane));
      });
    }
  }

 private:
  static constexpr int kStreams =
      std::min<int64_t>(kAbreast<Like>, kLanes<Lane>);
  static constexpr int64_t kEach = kLanes<Lane> / kStreams;

  HWY_INLINE int64_t first(int stream) const { return starts_[stream] + done_; }

  int64_t rows_;  // In each stream.
  int64_t starts_[kStreams];
  const std::byte* bases_[kStreams];
  int64_t done_ = 0;
};

template <typename R>
AXISFOLD_LOOP void FoldShortRows(const R reducer, const Tile& given,
                                 Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  const Span<R> span(tile.length);
  if (Batch<R>::Suits(tile)) {
    Batch<R> batch(tile);
    do {
      batch.Store(batch.Fold(reducer, span, tile), partials);
    } while (batch.Advance());
  } else {
    for (int64_t row = 0; row < tile.outputs; ++row) {
      StoreFirstLane(FoldOneRow(reducer, span, tile, row), partials, row);
    }
  }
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
AXISFOLD_LOOP void FoldStreams(const R& reducer, const Tile& tile,
                               const Streams streams, RowTotal<R>* totals) {
  constexpr int64_t kSpan = kSpanVectors * R::kStep;
  const std::byte* lines[kRows];
  const auto reducers = CopiesOf<kRows>(reducer, [&](R& copy, int i) HWY_ATTR {
    const int64_t row = streams.row + i * streams.rows;
    copy.StartRow(row);
    lines[i] = tile.line(row) + i * streams.elements * R::kSize;
  });
  const int64_t end = streams.start + streams.length;
  for (int64_t at = streams.start; at < end;) {
    const int64_t length = end - at >= kSpan + R::kStep ? kSpan : end - at;
    AccOf<R> accs[kRows];
    Span<R>(length).template Fold<kRows>(reducers.data(), lines, at, accs);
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
  constexpr int kRows = kAbreast<R>;
  RowTotal<R> totals[kRows];
  const bool in_parts =
      tile.hints.has_few_rows || tile.length * R::kSize >= kMinPartedBytes;
  // The rows before `together` go side by side. The others go alone or, if very
  // long or few, as several parts of themselves.
  const int64_t apart = in_parts ? 0 : tile.outputs / kRows;
  const int64_t together = kRows * apart;
  const int64_t part =
      in_parts ? (tile.length / R::kStep - 1) / kRows * R::kStep : 0;
  const int64_t rest = kRows * part;
  for (int64_t row = 0; row < tile.outputs;
       row = row + 1 == apart ? together : row + 1) {
    if (row < apart) {
      FoldStreams<kRows>(reducer, tile, {row, 0, tile.length, apart}, totals);
    } else {
      if (in_parts)
        FoldStreams<kRows>(reducer, tile, {row, 0, part, 0, part}, totals);
      FoldStreams<1>(reducer, tile, {row, rest, tile.length - rest}, totals);
    }
#pragma GCC unroll 1
    for (int i = 0; i < (row < apart ? kRows : 1); ++i) {
      totals[i].Finish(reducer, partials, row + i * apart);
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
