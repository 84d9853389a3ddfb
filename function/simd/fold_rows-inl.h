// The loops for tiles in which each output's elements are adjacent.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
#endif

#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Vectors in one run. With four accumulators and the folding of 16 lanes, that
// is 14 additions deep: within the float32 bound of 16 roundings.
constexpr int64_t kRunVectors = 32;
// Rows this long are read as four streams, which gets more out of DRAM than
// one.
constexpr int64_t kMinStreamedBytes = 8 << 10;
constexpr int64_t kPrefetchBytes = 4096;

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

// Merges `count` vectors, from element `first` of a row on, into `acc`.
template <typename R, typename Acc>
HWY_INLINE Acc FoldVectors(const R& reducer, Acc acc, const std::byte* row,
                           int64_t first, int64_t count) {
  const auto step = [&](int64_t vector) HWY_ATTR {
    const int64_t at = first + vector * R::kStep;
    acc = Step(reducer, acc, reducer.Load(row + at * R::kSize), at);
  };
  if (count & 2) {
    step(count & ~3);
    step((count & ~3) + 1);
  }
  if (count & 1) step(count - 1);
  if (count < 4) return acc;
  return reducer.Merge(
      acc, FoldChains(reducer, row, first, count / 4, R::kStep, 4 * R::kStep));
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

  HWY_INLINE auto LiftLast(const R& reducer, const std::byte* row) const {
    return reducer.Lift(hn::IfThenElse(seen_, reducer.Neutral(row),
                                       reducer.Load(row + last_ * R::kSize)),
                        last_);
  }

 private:
  int64_t whole_vectors_;
  int64_t last_;
  decltype(hn::FirstN(R::d, 0)) seen_;
};

// Rows of more than one run, an output at a time. If the reducer rounds, each
// run is added to a float64 total.
template <typename R>
HWY_NOINLINE void FoldLongRows(R reducer, const Tile& tile,
                               Partials<typename R::Partial> partials) {
  using Partial = typename R::Partial;
  const RowShape<R> shape(tile.length);
  const int64_t rounds = shape.whole_vectors() / 4;
  const int64_t rounds_per_run = R::kRounds ? kRunVectors / 4 : rounds;
  const bool streams = tile.length * R::kSize >= kMinStreamedBytes;
  const int64_t gap = (streams ? rounds : 1) * R::kStep;
  const int64_t advance = (streams ? 1 : 4) * R::kStep;
  for (int64_t i = 0; i < tile.outputs; ++i) {
    reducer.StartRow(i);
    const std::byte* row = tile.line(i);
    const auto run = [&](int64_t round) HWY_ATTR {
      return FoldChains(reducer, row, round * advance,
                        std::min(rounds_per_run, rounds - round), gap, advance);
    };
    auto acc = FoldVectors(reducer, shape.LiftLast(reducer, row), row,
                           4 * rounds * R::kStep, shape.whole_vectors() & 3);
    HWY_ALIGN Partial lanes[2][kLanes<typename R::Lane>];
    if constexpr (R::kRounds) {
      Flush(reducer, acc, {lanes[0], lanes[1]}, 0, true);
      for (int64_t round = 0; round < rounds; round += rounds_per_run) {
        Flush(reducer, run(round), {lanes[0], lanes[1]}, 0, false);
      }
      partials.first[i] = AddUp(lanes[0]);
      if constexpr (kIsPair<decltype(acc)>)
        partials.second[i] = AddUp(lanes[1]);
    } else {
      acc = reducer.Merge(acc, run(0));
      Flush(reducer, FoldLanes(reducer, acc), {lanes[0], lanes[1]}, 0, true);
      partials.first[i] = lanes[0][0];
      if constexpr (kIsPair<decltype(acc)>) partials.second[i] = lanes[1][0];
    }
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
    if (R::kRounds ? shape.whole_vectors() > kRunVectors
                   : tile.length * R::kSize >= kMinStreamedBytes) {
      return FoldLongRows(reducer, given, partials);
    }
  }
  // The hardware does not run far enough ahead of very short rows.
  const bool prefetches = tile.stride <= 192;
  decltype(shape.LiftLast(reducer, nullptr)) accs[kBatch];
  for (int64_t first = 0; first < tile.outputs; first += kBatch) {
    const int64_t rows = std::min(kBatch, tile.outputs - first);
    for (int64_t i = 0; i < rows; ++i) {
      reducer.StartRow(first + i);
      const std::byte* row = tile.line(first + i);
      if (prefetches) {
        Prefetch(row, kPrefetchBytes);
        Prefetch(row, kPrefetchBytes + 64);
      }
      accs[i] = FoldVectors(reducer, shape.LiftLast(reducer, row), row, 0,
                            shape.whole_vectors());
    }
    for (int64_t i = rows; i < kBatch; ++i) accs[i] = accs[0];
    const auto acc = [&](int64_t i) HWY_ATTR { return accs[i]; };
    Flush(reducer, FoldTree<false, kBatch>(reducer, acc, 0), partials, first,
          true);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_ROWS_INL_H_
