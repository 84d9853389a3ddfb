// The loop for rows of several spans: one row at a time, several distant rows
// abreast, or several distant parts of each row.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_LONG_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_LONG_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_LONG_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_LONG_ROWS_INL_H_
#endif

#include "function/cpu/loops/lanes-inl.h"
#include "function/cpu/loops/span-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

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
      StoreAcc<1>(FoldLanes(reducer, LoadAcc<Acc>(lanes(), 0)), partials, at);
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
  Abreast<R, kRows> rows(reducer, row_of, [&](int i) HWY_ATTR {
    return tile.line(row_of(i)) +
           (streams.start + i * streams.elements) * R::kSize;
  });
  const int64_t lead = LeadFor<R>(tile);
  const int64_t end = streams.start + streams.length;
  for (int64_t at = streams.start; at < end;) {
    const int64_t length = end - at >= kSpan + R::kStep ? kSpan : end - at;
    AccOf<R> accs[kRows];
    Span<R>(length, lead).Fold(rows, accs);
    rows.Advance(length);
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
  constexpr int kRows = kStreams<R>;
  const Tile tile = given;  // Stores cannot alias a copy.
  RowTotal<R> totals[kRows] = {};
  const bool in_parts = kRows > 1 && tile.route.loop == Loop::kRowsInParts;
  const bool abreast = kRows > 1 && tile.route.loop == Loop::kRowsAbreast;
  // The first `apart` turns each take kRows rows side by side. The other rows
  // go alone, and perhaps in parts.
  const int64_t apart = abreast ? tile.outputs / kRows : 0;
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

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_LONG_ROWS_INL_H_
