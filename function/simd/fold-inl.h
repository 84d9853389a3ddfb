// The two loop shapes that serve every reducer. The loops know no op, and the
// reducers no shape. Every output of a tile goes through the same operations in
// the same order, so equal rows give equal bits.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#endif

#include <cstring>

#include "function/kernel.h"
#include "function/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// A reducer derives from this, and adds:
//
//   Input Load(const std::byte*)         a vector of elements
//   Input Neutral(const std::byte* row)  elements that change nothing for it
//   Acc Lift(Input, int64_t position)    the reduction of one element
//   Acc Merge(Acc earlier, Acc later)
//
// Along a row, `position` is that of the first lane. A reducer with a cheaper
// way to lift and merge at once overloads Step.
//
// Acc is a vector or a Pair of them. A tile's results are arrays of Partial,
// which is Acc's lane type or, for sums, twice as wide.
template <typename ElementType, typename InputLane,
          typename AccLane = InputLane, typename PartialType = AccLane>
struct Reducer {
  using Element = ElementType;
  using Input = Vector<InputLane>;
  using Lane = AccLane;
  using Partial = PartialType;
  static constexpr Tag<InputLane> d{};
  static constexpr int64_t kStep = kLanes<InputLane>;
  static constexpr int64_t kSize = sizeof(Element);
  // Whether long chains of Merge lose accuracy.
  static constexpr bool kRounds = false;
  static constexpr bool kTakesLongRows = true;

  // For reducers that have a parameter for each output.
  void StartRow(int64_t /*output*/) {}
  void StartColumns(int64_t /*first_output*/) {}
};

template <typename R, typename Acc>
HWY_INLINE Acc Step(const R& reducer, Acc acc, typename R::Input x,
                    int64_t position) {
  return reducer.Merge(acc, reducer.Lift(x, position));
}

// A reducer whose elements are measured from their output's `center`.
template <typename Base, typename Center>
struct Centered : Base {
  void StartRow(int64_t output) { center = hn::Set(Base::d, centers[output]); }
  void StartColumns(int64_t first_output) {
    center = hn::LoadU(Base::d, centers + first_output);
  }

  const Center* centers = nullptr;
  Vector<Center> center;
};

// Where a fold's results go. The arrays are padded as States' are.
template <typename Partial>
struct Partials {
  Partial* first;
  Partial* second = nullptr;  // For an Acc that is a Pair.
};

// Vectors in one run. With four accumulators and the folding of 16 lanes, that
// is 14 additions deep: within the float32 bound of 16 roundings.
constexpr int64_t kRunVectors = 32;
// Rows this long are read as four streams, which gets more out of DRAM than
// one.
constexpr int64_t kMinStreamedBytes = 8 << 10;
// Lines that a column fold merges in registers.
constexpr int64_t kLinesAtOnce = 8;
constexpr int64_t kPrefetchBytes = 4096;

// Stores `acc` as the partials from `at` on or, unless `fresh`, merges it in.
template <typename R, typename V>
HWY_INLINE void Flush(const R& reducer, V acc,
                      Partials<typename R::Partial> partials, int64_t at,
                      bool fresh) {
  using Partial = typename R::Partial;
  const Tag<Partial> d;
  Partial* to = partials.first + at;
  if constexpr (std::is_same_v<typename R::Lane, Partial>) {
    hn::StoreU(fresh ? acc : reducer.Merge(hn::LoadU(d, to), acc), d, to);
  } else {
    ForEachPromoted<Partial>(acc, [&](Vector<Partial> part,
                                      int64_t i) HWY_ATTR {
      hn::StoreU(fresh ? part : hn::Add(hn::LoadU(d, to + i), part), d, to + i);
    });
  }
}

template <typename R, typename V>
HWY_INLINE void Flush(const R& reducer, Pair<V> acc,
                      Partials<typename R::Partial> partials, int64_t at,
                      bool fresh) {
  if constexpr (std::is_same_v<typename R::Lane, typename R::Partial>) {
    const hn::DFromV<V> d;
    if (!fresh) {
      acc = reducer.Merge({hn::LoadU(d, partials.first + at),
                           hn::LoadU(d, partials.second + at)},
                          acc);
    }
    hn::StoreU(acc.first, d, partials.first + at);
    hn::StoreU(acc.second, d, partials.second + at);
  } else {
    Flush(reducer, acc.first, {partials.first}, at, fresh);
    Flush(reducer, acc.second, {partials.second}, at, fresh);
  }
}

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

// Reduces kCount lines, from line `position` on, in chains of up to four.
template <int64_t kCount, typename R>
HWY_INLINE auto FoldLines(const R& reducer, const std::byte* from,
                          int64_t stride, int64_t position) {
  if constexpr (kCount == 1) {
    return reducer.Lift(reducer.Load(from), position);
  } else if constexpr (kCount <= 4) {
    return Step(reducer, FoldLines<kCount - 1>(reducer, from, stride, position),
                reducer.Load(from + (kCount - 1) * stride),
                position + kCount - 1);
  } else {
    constexpr int64_t kHalf = (kCount + 1) / 2;
    return reducer.Merge(
        FoldLines<kHalf>(reducer, from, stride, position),
        FoldLines<kCount - kHalf>(reducer, from + kHalf * stride, stride,
                                  position + kHalf));
  }
}

// Sweeps across a few lines at a time, into a strip of partials that stays in
// cache. Walking down a narrow strip instead would starve the prefetchers.
template <typename R>
HWY_NOINLINE void FoldColumns(R reducer, const Tile& given,
                              Partials<typename R::Partial> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  // The last vector ends where the line does, and has its own slot for now.
  const int64_t last = std::max<int64_t>(tile.outputs - R::kStep, 0);
  const auto sweep = [&](int64_t line, const auto& fold) HWY_ATTR {
    for (int64_t slot = 0; slot < tile.outputs; slot += R::kStep) {
      const int64_t column = std::min(slot, last);
      reducer.StartColumns(column);
      Flush(reducer, fold(tile.line(line) + column * R::kSize), partials, slot,
            line == 0);
    }
  };
  int64_t line = 0;
  for (; line + kLinesAtOnce <= tile.length; line += kLinesAtOnce) {
    sweep(line, [&](const std::byte* from) HWY_ATTR {
      return FoldLines<kLinesAtOnce>(reducer, from, tile.stride, line);
    });
  }
  if (const int64_t rest = tile.length - line; rest > 0) {
    sweep(line, [&](const std::byte* from) HWY_ATTR {
      auto acc = FoldLines<1>(reducer, from, 0, line);
      // Unrolled, so that rows of two or three pay for no loop.
#pragma GCC unroll 8
      for (int64_t i = 1; i < kLinesAtOnce - 1; ++i) {
        if (i == rest) break;
        acc =
            Step(reducer, acc, reducer.Load(from + i * tile.stride), line + i);
      }
      return acc;
    });
  }
  const int64_t last_slot = (tile.outputs - 1) / R::kStep * R::kStep;
  for (auto* field : {partials.first, partials.second}) {
    if (field == nullptr || last_slot == last) continue;
    std::memmove(field + last, field + last_slot, R::kStep * sizeof(*field));
  }
}

template <typename R>
HWY_INLINE void Fold(const R& reducer, const Tile& tile,
                     Partials<typename R::Partial> partials) {
  tile.layout == Layout::kRows ? FoldRows(reducer, tile, partials)
                               : FoldColumns(reducer, tile, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
