// The loops for tiles in which each output's elements are adjacent. Caches and
// DRAM serve several distant streams faster than one, so rows from the tile's
// four quarters take turns. The order within a row depends on its length alone.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#endif

#include "function/simd/reducer-inl.h"
#include "sdk/geometry.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Vectors in one run of a long row, and the most in a short row. Either is at
// most 14 additions deep, lanes included: within float32's 16 roundings.
constexpr int64_t kRunVectors = 32;
constexpr int64_t kShortRowVectors = 24;
constexpr int64_t kMinQuarteredBytes = 40 << 10;

// Reduces 4 * `rounds` vectors of a row in four chains. The chains start `gap`
// elements apart from element `first`, and each moves on by `advance`.
template <typename R>
HWY_INLINE auto FoldChains(const R& reducer, const std::byte* row,
                           int64_t first, int64_t rounds, int64_t gap,
                           int64_t advance) {
  const auto load = [&](int64_t at)
                        HWY_ATTR { return reducer.Load(row + at * R::kSize); };
  const auto lift = [&](int64_t at)
                        HWY_ATTR { return reducer.Lift(load(at), at); };
  auto a = lift(first);
  auto b = lift(first + gap);
  auto c = lift(first + 2 * gap);
  auto d = lift(first + 3 * gap);
  for (int64_t i = first + advance; i < first + rounds * advance;
       i += advance) {
    a = Step(reducer, a, load(i), i);
    b = Step(reducer, b, load(i + gap), i + gap);
    c = Step(reducer, c, load(i + 2 * gap), i + 2 * gap);
    d = Step(reducer, d, load(i + 3 * gap), i + 3 * gap);
  }
  return reducer.Merge(reducer.Merge(a, b), reducer.Merge(c, d));
}

// Folds a vector's worth of accumulators to one lane each: lane i of the result
// is that of `acc(i)`. Together they cost about one merge each. The levels
// within 16-byte blocks come first, as the most numerous, because they are
// cheapest. With kSame, all are one accumulator.
template <bool kSame, int64_t kCount, typename R, typename GetAcc>
HWY_INLINE auto FoldTree(const R& reducer, const GetAcc& acc, int64_t first) {
  if constexpr (kCount == 1) {
    return acc(first);
  } else {
    constexpr int64_t kAll = kLanes<typename R::Lane>;
    constexpr int64_t kBlock = 16 / sizeof(typename R::Lane);
    constexpr int64_t kApart =
        kCount <= kBlock ? kBlock / kCount : kAll * kBlock / kCount;
    constexpr int kPartBytes =
        kCount <= kBlock ? 0 : kApart * sizeof(typename R::Lane);
    const auto a = FoldTree<kSame, kCount / 2>(reducer, acc, first);
    auto b = a;
    if constexpr (!kSame) {
      b = FoldTree<kSame, kCount / 2>(reducer, acc, first + kApart);
    }
    const auto parts = Regroup<kPartBytes>(a, b);
    return reducer.Merge(parts.first, parts.second);
  }
}

// Every lane of the result is the fold of `acc`'s.
template <typename R, typename Acc>
HWY_INLINE Acc FoldLanes(const R& reducer, Acc acc) {
  return FoldTree<true, kLanes<typename R::Lane>>(
      reducer, [&](int64_t) HWY_ATTR { return acc; }, 0);
}

// A row is read as whole vectors and then one that ends where the row does,
// with the lanes that were seen already made neutral.
template <typename R>
class RowShape {
 public:
  explicit RowShape(int64_t length)
      : whole_vectors_(static_cast<uint64_t>(length - 1) / R::kStep),
        last_(length - R::kStep),
        seen_(hn::FirstN(R::d, (whole_vectors_ + 1) * R::kStep - length)) {}

  int64_t whole_vectors() const { return whole_vectors_; }

  // Reduces a row from vector `first` on, which is at most one run. It reads in
  // the order of memory, for the prefetchers' sake.
  HWY_INLINE auto FoldFrom(const R& reducer, const std::byte* row,
                           int64_t first) const {
    const int64_t count = whole_vectors_ - first;
    const auto load = [&](int64_t at) HWY_ATTR {
      return reducer.Load(row + at * R::kSize);
    };
    const auto last = [&]() HWY_ATTR {
      return hn::IfThenElse(seen_, reducer.Neutral(row), load(last_));
    };
    if (count == 0) return reducer.Lift(last(), last_);
    int64_t at = first * R::kStep;
    auto acc = count < 4 ? reducer.Lift(load(at), at)
                         : FoldChains(reducer, row, at, count >> 2, R::kStep,
                                      4 * R::kStep);
    at += (count < 4 ? 1 : count & ~3) * R::kStep;
    for (; at < last_; at += R::kStep) acc = Step(reducer, acc, load(at), at);
    return Step(reducer, acc, last(), last_);
  }

 private:
  int64_t whole_vectors_;
  int64_t last_;
  decltype(hn::FirstN(R::d, 0)) seen_;
};

// One long row on its way through FoldLongRows. If the reducer rounds, each run
// is added to float64 lanes.
template <typename R>
class LongRow {
 public:
  using Acc = decltype(std::declval<RowShape<R>>().FoldFrom(std::declval<R>(),
                                                            nullptr, 0));

  HWY_INLINE void Add(const R& reducer, Acc run, bool first) {
    Flush(reducer, run, {lanes_[0], lanes_[1]}, 0, first);
  }

  HWY_INLINE void Finish(const R& reducer,
                         Partials<typename R::Partial> partials, int64_t at) {
    if constexpr (R::kRounds) {
      partials.first[at] = AddUp(lanes_[0]);
      if constexpr (kIsPair<Acc>) partials.second[at] = AddUp(lanes_[1]);
    } else {
      const Tag<typename R::Lane> d;
      if constexpr (kIsPair<Acc>) {
        const Acc acc = FoldLanes(
            reducer, Acc{hn::Load(d, lanes_[0]), hn::Load(d, lanes_[1])});
        partials.first[at] = hn::GetLane(acc.first);
        partials.second[at] = hn::GetLane(acc.second);
      } else {
        partials.first[at] =
            hn::GetLane(FoldLanes(reducer, hn::Load(d, lanes_[0])));
      }
    }
  }

 private:
  HWY_ALIGN typename R::Partial lanes_[2][kLanes<typename R::Lane>];
};

// Rows take turns a run at a time. A very long one needs no others: each of its
// chains takes a quarter of it.
template <typename R>
HWY_NOINLINE void FoldLongRows(R reducer, const Tile& tile,
                               Partials<typename R::Partial> partials) {
  constexpr int64_t kRunRounds = kRunVectors / 4;
  const RowShape<R> shape(tile.length);
  const int64_t rounds = shape.whole_vectors() / 4;
  const bool in_quarters = tile.length * R::kSize >= kMinQuarteredBytes;
  const int64_t gap = (in_quarters ? rounds : 1) * R::kStep;
  const int64_t advance = (in_quarters ? 1 : 4) * R::kStep;
  const int64_t apart = in_quarters ? tile.outputs : (tile.outputs + 3) / 4;
  const auto for_each_row = [&](int64_t first, LongRow<R>* rows,
                                const auto& body) HWY_ATTR {
    for (int64_t i = first; i < tile.outputs; i += apart) {
      reducer.StartRow(i);
      body(i, tile.line(i), *rows++);
    }
  };
  for (int64_t first = 0; first < apart; ++first) {
    LongRow<R> rows[4];
    for (int64_t round = 0; round < rounds; round += kRunRounds) {
      for_each_row(
          first, rows,
          [&](int64_t, const std::byte* from, LongRow<R>& row) HWY_ATTR {
            row.Add(
                reducer,
                FoldChains(reducer, from, round * advance,
                           std::min(kRunRounds, rounds - round), gap, advance),
                round == 0);
          });
    }
    for_each_row(
        first, rows,
        [&](int64_t i, const std::byte* from, LongRow<R>& row) HWY_ATTR {
          row.Add(reducer, shape.FoldFrom(reducer, from, 4 * rounds), false);
          row.Finish(reducer, partials, i);
        });
  }
}

// Each row becomes one vector, and a vector of rows is folded at once.
template <typename R>
HWY_NOINLINE void FoldRows(R reducer, const Tile& given,
                           Partials<typename R::Partial> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  constexpr int64_t kBatch = kLanes<typename R::Lane>;
  const RowShape<R> shape(tile.length);
  if constexpr (R::kTakesLongRows) {
    if (shape.whole_vectors() > (R::kRounds ? 1 : 2) * kShortRowVectors) {
      return FoldLongRows(reducer, given, partials);
    }
  }
  constexpr int64_t kStreams = kBatch > 32 ? 2 : 4;
  const int64_t apart = CeilDiv(tile.outputs, kStreams * kBatch) * kBatch;
  typename LongRow<R>::Acc batches[kStreams][kBatch];
  for (int64_t first = 0; first < apart; first += kBatch) {
    const int64_t rows = std::min(kBatch, tile.outputs - first);
    int64_t i = 0;
    do {
      auto* batch = batches;
      int64_t row = first + i;
      do {
        reducer.StartRow(row);
        (*batch++)[i] = shape.FoldFrom(reducer, tile.line(row), 0);
      } while ((row += apart) < tile.outputs);
    } while (++i < rows);

    auto* batch = batches;
    for (int64_t row = first; row < tile.outputs; row += apart, ++batch) {
      for (i = tile.outputs - row; i < kBatch; ++i) (*batch)[i] = batches[0][0];
      const auto acc = [&](int64_t lane) HWY_ATTR { return (*batch)[lane]; };
      Flush(reducer, FoldTree<false, kBatch>(reducer, acc, 0), partials, row,
            true);
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
