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
#include <numeric>

#include "function/kernel.h"
#include "function/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// A reducer derives from this, and adds:
//
//   Input Load(const std::byte*)         a vector of elements
//   Input Neutral()                      elements that change nothing
//   Acc Lift(Input, int64_t position)    the reduction of one element
//   Acc Merge(Acc earlier, Acc later)
//
// Acc is a vector or a Pair of them. A tile's results are arrays of Partial,
// which is Acc's lane type or, for sums, twice as wide.
template <typename Element, typename InputLane, typename AccLane = InputLane,
          typename PartialType = AccLane>
struct Reducer {
  using Input = Vector<InputLane>;
  using Lane = AccLane;
  using Partial = PartialType;
  static constexpr Tag<InputLane> d{};
  static constexpr int64_t kStep = kLanes<InputLane>;
  static constexpr int64_t kSize = sizeof(Element);
  // Whether long chains of Merge lose accuracy.
  static constexpr bool kRounds = false;

  // For reducers that have a parameter for each output.
  void StartRow(int64_t /*output*/) {}
  void StartColumns(int64_t /*first_output*/) {}
};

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
// Lines that a column fold merges in registers.
constexpr int64_t kLinesAtOnce = 8;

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
  const hn::DFromV<V> d;
  if (!fresh) {
    acc = reducer.Merge(
        {hn::LoadU(d, partials.first + at), hn::LoadU(d, partials.second + at)},
        acc);
  }
  hn::StoreU(acc.first, d, partials.first + at);
  hn::StoreU(acc.second, d, partials.second + at);
}

// Merges `count` adjacent vectors into `acc`.
template <typename R, typename Acc>
HWY_INLINE Acc FoldVectors(const R& reducer, Acc acc, const std::byte* from,
                           int64_t count) {
  const auto lift = [&](int64_t i) HWY_ATTR {
    return reducer.Lift(reducer.Load(from + i * R::kStep * R::kSize), 0);
  };
  const int64_t fours = count & ~int64_t{3};
  if (count & 2)
    acc = reducer.Merge(acc, reducer.Merge(lift(fours), lift(fours + 1)));
  if (count & 1) acc = reducer.Merge(acc, lift(count - 1));
  if (fours == 0) return acc;
  Acc a = lift(0);
  Acc b = lift(1);
  Acc c = lift(2);
  Acc d = lift(3);
  for (int64_t i = 4; i < fours; i += 4) {
    a = reducer.Merge(a, lift(i));
    b = reducer.Merge(b, lift(i + 1));
    c = reducer.Merge(c, lift(i + 2));
    d = reducer.Merge(d, lift(i + 3));
  }
  return reducer.Merge(acc,
                       reducer.Merge(reducer.Merge(a, b), reducer.Merge(c, d)));
}

// Folds each of `count` accumulators to one lane: lane i of the result is
// accs[i]'s. Together they cost about one merge each.
template <typename R, typename Acc>
HWY_INLINE Acc FoldLanes(const R& reducer, Acc* accs, int64_t count) {
  for (int64_t lanes = kLanes<typename R::Lane>; lanes > 1; lanes /= 2) {
    accs[count] = accs[count - 1];
    count = (count + 1) / 2;
    for (int64_t i = 0; i < count; ++i) {
      const Pair<Acc> dealt = Deal(accs[2 * i], accs[2 * i + 1]);
      accs[i] = reducer.Merge(dealt.first, dealt.second);
    }
  }
  return accs[0];
}

// A row is read as whole vectors and then one that ends where the row does,
// with the lanes that were seen already made neutral.
template <typename R>
class RowShape {
 public:
  explicit RowShape(int64_t length)
      : whole_vectors_(static_cast<uint64_t>(length - 1) / R::kStep),
        last_offset_((length - R::kStep) * R::kSize),
        seen_(hn::FirstN(R::d, (whole_vectors_ + 1) * R::kStep - length)) {}

  int64_t whole_vectors() const { return whole_vectors_; }

  HWY_INLINE auto LiftLast(const R& reducer, const std::byte* row) const {
    return reducer.Lift(hn::IfThenElse(seen_, reducer.Neutral(),
                                       reducer.Load(row + last_offset_)),
                        0);
  }

 private:
  int64_t whole_vectors_;
  int64_t last_offset_;
  decltype(hn::FirstN(R::d, 0)) seen_;
};

// Rows too long for one run: each run is added to a float64 total.
template <typename R>
HWY_NOINLINE void FoldLongRows(R reducer, const Tile tile,
                               Partials<typename R::Partial> partials) {
  constexpr int64_t kRunBytes = (kRunVectors + 1) * R::kStep * R::kSize;
  const RowShape<R> shape(tile.length);
  for (int64_t row = 0; row < tile.outputs; ++row) {
    reducer.StartRow(row);
    const std::byte* from = tile.line(row);
    HWY_ALIGN double firsts[R::kStep] = {};
    HWY_ALIGN double seconds[R::kStep] = {};
    const auto last = shape.LiftLast(reducer, from);
    int64_t left = shape.whole_vectors();
    for (; left > kRunVectors; left -= kRunVectors + 1, from += kRunBytes) {
      const auto first = reducer.Lift(reducer.Load(from), 0);
      Flush(
          reducer,
          FoldVectors(reducer, first, from + R::kStep * R::kSize, kRunVectors),
          {firsts, seconds}, 0, false);
    }
    Flush(reducer, FoldVectors(reducer, last, from, left), {firsts, seconds}, 0,
          false);
    partials.first[row] =
        std::accumulate(firsts + 1, firsts + R::kStep, firsts[0]);
    if (partials.second == nullptr) continue;
    partials.second[row] =
        std::accumulate(seconds + 1, seconds + R::kStep, seconds[0]);
  }
}

// Each row becomes one vector, and a vector of rows is folded at once.
template <typename R>
HWY_NOINLINE void FoldRows(R reducer, const Tile tile,
                           Partials<typename R::Partial> partials) {
  constexpr int64_t kBatch = kLanes<typename R::Lane>;
  const RowShape<R> shape(tile.length);
  if constexpr (R::kRounds) {
    if (shape.whole_vectors() > kRunVectors) {
      return FoldLongRows(reducer, tile, partials);
    }
  }
  decltype(shape.LiftLast(reducer, nullptr)) accs[kBatch + 1];
  for (int64_t first = 0; first < tile.outputs; first += kBatch) {
    const int64_t rows = std::min(kBatch, tile.outputs - first);
    for (int64_t i = 0; i < rows; ++i) {
      reducer.StartRow(first + i);
      const std::byte* row = tile.line(first + i);
      accs[i] = FoldVectors(reducer, shape.LiftLast(reducer, row), row,
                            shape.whole_vectors());
    }
    Flush(reducer, FoldLanes(reducer, accs, rows), partials, first, true);
  }
}

// A balanced tree over kCount lines, from line `position` on.
template <int64_t kCount, typename R>
HWY_INLINE auto FoldLines(const R& reducer, const std::byte* from,
                          int64_t stride, int64_t position) {
  if constexpr (kCount == 1) {
    return reducer.Lift(reducer.Load(from), position);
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
HWY_NOINLINE void FoldColumns(R reducer, const Tile tile,
                              Partials<typename R::Partial> partials) {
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
      for (int64_t i = 1; i < rest; ++i) {
        acc = reducer.Merge(
            acc, FoldLines<1>(reducer, from + i * tile.stride, 0, line + i));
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
