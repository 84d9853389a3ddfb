// The loops for tiles in which each output's elements are adjacent. Unless one
// stream is faster, each reads from the four quarters of a tile, or of a row.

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
HWY_INLINE AccOf<R> FoldOneRow(const R& reducer, const Span<R>& span,
                               const Tile& tile, int64_t row) {
  AccOf<R> acc;
  span.Fold(Abreast<R, 1>(
                reducer, [&](int) HWY_ATTR { return row; },
                [&](int) HWY_ATTR { return tile.line(row); }),
            0, &acc);
  return FoldLanes(reducer, acc);
}

// Short rows are folded in batches, one row to each lane. A batch takes the
// next few rows from each stream. Streams may overlap, and so may batches.
template <typename R>
class Batch {
 public:
  using Lane = typename R::Lane;

  // Few rows are faster one by one, and so are those that stream alone.
  static bool Suits(const Tile& tile) {
    if (kStreamsAlone<R> && tile.length > kRunVectors * R::kStep) return false;
    return kLanes<Lane> > 1 &&
           tile.outputs >= std::max<int64_t>(2 * kEach, kStreams - 1);
  }

  explicit Batch(const Tile& tile)
      : rows_(std::max(CeilDiv(tile.outputs, kStreams), kEach)) {
    Unroll<kStreams>([&](int stream) HWY_ATTR {
      starts_[stream] = std::min(stream * rows_, tile.outputs - rows_);
      bases_[stream] =
          tile.data + (tile.line_offsets ? 0 : starts_[stream] * tile.stride);
    });
  }

  HWY_INLINE bool Advance() {
    if (done_ + kEach == rows_) return false;
    done_ = std::min(done_ + kEach, rows_ - kEach);
    return true;
  }

  HWY_INLINE AccOf<R> Fold(const R& reducer, const Span<R>& span,
                           const Tile& tile) const {
    AccOf<R> accs[kLanes<Lane>];
#pragma GCC unroll 1
    for (int64_t i = 0; i < kEach; ++i) {
      const auto row_of = [&](int stream)
                              HWY_ATTR { return first(stream) + i; };
      const Abreast<R, kStreams> rows(
          reducer, row_of, [&](int stream) HWY_ATTR {
            return bases_[stream] + (tile.line_offsets
                                         ? tile.line_offsets[row_of(stream)]
                                         : (done_ + i) * tile.stride);
          });
      span.template Fold</*kIsOneRun=*/kStreamsAlone<R>>(rows, 0, accs + i,
                                                         kEach);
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
  static constexpr int kStreams = std::min<int64_t>(kAbreast<R>, kLanes<Lane>);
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
  const Span<R> span(tile.length, LeadAlongRows<R>(tile));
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
HWY_INLINE void FoldStreams(const R& reducer, const Tile& tile,
                            const Streams& streams, RowTotal<R>* totals) {
  constexpr int64_t kSpan = kSpanVectors * R::kStep;
  const auto row_of = [&](int i)
                          HWY_ATTR { return streams.row + i * streams.rows; };
  const Abreast<R, kRows> rows(reducer, row_of, [&](int i) HWY_ATTR {
    return tile.line(row_of(i)) + i * streams.elements * R::kSize;
  });
  const int64_t lead = LeadAlongRows<R>(tile);
  const int64_t end = streams.start + streams.length;
  for (int64_t at = streams.start; at < end;) {
    const int64_t length = end - at >= kSpan + R::kStep ? kSpan : end - at;
    AccOf<R> accs[kRows];
    Span<R>(length, lead).Fold(rows, at, accs);
    Unroll<kRows>([&](int i) HWY_ATTR {
      const bool shares = i > 0 && streams.rows == 0;
      totals[shares ? 0 : i].Add(rows.reducer(i), accs[i], at == 0 && !shares);
    });
    at += length;
  }
}

template <typename R>
AXISFOLD_LOOP void FoldLongRows(const R reducer, const Tile& given,
                                Partials<typename R::Partial> partials) {
  constexpr int kRows = kAbreast<R>;
  const Tile tile = given;  // Stores cannot alias a copy.
  RowTotal<R> totals[kRows] = {};
  const bool one_stream =
      kRows == 1 || (kStreamsAlone<R> && tile.hints.source != Source::kMemory);
  const bool in_parts =
      !one_stream &&
      (tile.hints.has_few_rows || tile.length * R::kSize >= kMinPartedBytes);
  // The first `apart` turns each take kRows rows side by side. The other rows
  // go alone or, if very long or few, as several parts of themselves.
  const int64_t apart = in_parts || one_stream ? 0 : tile.outputs / kRows;
  const int64_t others = (kRows - 1) * apart;
  const int64_t part =
      in_parts ? (tile.length / R::kStep - 1) / kRows * R::kStep : 0;
  const int64_t rest = kRows * part;
  for (int64_t turn = 0; turn < tile.outputs - others; ++turn) {
    const bool alone = turn >= apart;
    const int64_t row = alone ? turn + others : turn;
    if (!alone || in_parts) {
      FoldStreams<kRows>(reducer, tile,
                         {row, 0, alone ? part : tile.length, apart, part},
                         totals);
    }
    if (alone)
      FoldStreams<1>(reducer, tile, {row, rest, tile.length - rest}, totals);
    const int finished = alone ? 1 : kRows;
#pragma GCC unroll 1
    for (int i = 0; i < finished; ++i) {
      totals[i].Finish(reducer, partials, row + i * apart);
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
