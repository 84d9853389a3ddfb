// What a reducer is. It knows one op on vectors, and no shape.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_REDUCER_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_REDUCER_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_REDUCER_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_REDUCER_INL_H_
#endif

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
  // Whether Merge needs its operands in the order of their positions.
  static constexpr bool kTracksPosition = false;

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

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_REDUCER_INL_H_
