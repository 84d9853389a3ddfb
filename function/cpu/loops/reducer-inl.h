// What a reducer is. It knows one op on vectors, and no shape.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_REDUCER_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_REDUCER_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_REDUCER_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_REDUCER_INL_H_
#endif

#include "function/cpu/kernel.h"
#include "function/cpu/loops/depth_limits.h"
#include "function/cpu/simd/target.h"
#include "function/cpu/simd/vector_ops-inl.h"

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
// way to take in one vector, or two at once, overloads Step, LiftTwo or
// StepTwice.
//
// Acc is a vector or a Pair of them. Where its lanes would round too much or
// overflow, they are added to a wider Partial now and then.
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
  // Whether an element may be taken in twice.
  static constexpr bool kIdempotent = false;
  static constexpr bool kTakesRecords = true;
  // Whether it gets only the general tier's loops.
  static constexpr bool kIsGeneral = false;
  // Whether its arithmetic is so long that more streams would gain nothing.
  static constexpr bool kIsSlow = false;
  // Whether Merge needs its operands in the order of their positions.
  static constexpr bool kTracksPosition = false;

  // For reducers that have a parameter for each output.
  static constexpr bool kVariesByOutput = false;
  void StartRow(int64_t /*output*/) {}
  void StartColumns(int64_t /*first_output*/) {}
};

template <typename R>
using AccOf = decltype(std::declval<R>().Lift(typename R::Input(), 0));

constexpr bool kIsGeneralTarget = !IsTuned(HWY_TARGET);
template <typename R>
constexpr bool kIsGeneral = kIsGeneralTarget || R::kIsGeneral;

template <typename R>
struct General : R {
  using R::R;
  static constexpr bool kIsGeneral = true;
};

template <typename R>
constexpr bool kWidens = !std::is_same_v<typename R::Lane, typename R::Partial>;

template <typename R, typename Acc>
HWY_INLINE Acc Step(const R& reducer, Acc acc, typename R::Input x,
                    int64_t position) {
  return reducer.Merge(acc, reducer.Lift(x, position));
}

template <typename R>
HWY_INLINE AccOf<R> LiftTwo(const R& reducer, typename R::Input x,
                            int64_t position, typename R::Input y,
                            int64_t y_position) {
  return Step(reducer, reducer.Lift(x, position), y, y_position);
}

// Pairing them up first halves a chain's roundings, and its waiting.
template <typename R, typename Acc>
HWY_INLINE Acc StepTwice(const R& reducer, Acc acc, typename R::Input x,
                         int64_t position, typename R::Input y,
                         int64_t y_position) {
  if constexpr (R::kTracksPosition) {
    return Step(reducer, Step(reducer, acc, x, position), y, y_position);
  } else {
    return reducer.Merge(acc, LiftTwo(reducer, x, position, y, y_position));
  }
}

// A general reducer keeps the shortcuts of the one that it is made from.
template <typename R, typename Acc>
HWY_INLINE Acc Step(const General<R>& reducer, Acc acc, typename R::Input x,
                    int64_t position) {
  return Step(static_cast<const R&>(reducer), acc, x, position);
}

template <typename R>
HWY_INLINE AccOf<R> LiftTwo(const General<R>& reducer, typename R::Input x,
                            int64_t position, typename R::Input y,
                            int64_t y_position) {
  return LiftTwo(static_cast<const R&>(reducer), x, position, y, y_position);
}

template <typename R, typename Acc>
HWY_INLINE Acc StepTwice(const General<R>& reducer, Acc acc,
                         typename R::Input x, int64_t position,
                         typename R::Input y, int64_t y_position) {
  return StepTwice(static_cast<const R&>(reducer), acc, x, position, y,
                   y_position);
}

// Reduces the kCount vectors `load(first)`, `load(first + 1)` and so on, whose
// positions count from `position`, kApart at a time. If the reducer rounds,
// that is a tree.
template <int64_t kCount, int64_t kApart = 1, typename R, typename Load>
HWY_INLINE AccOf<R> FoldVectors(const R& reducer, const Load& load,
                                int64_t position, int64_t first = 0) {
  const int64_t last = first + kCount - 1;
  const auto at = [&](int64_t i) HWY_ATTR { return position + i * kApart; };
  if constexpr (kCount == 1) {
    return reducer.Lift(load(first), at(first));
  } else if constexpr (kCount == 2) {
    const auto x = load(first);
    return LiftTwo(reducer, x, at(first), load(last), at(last));
  } else if constexpr (kCount <= 4 || !R::kRounds) {
    const auto acc =
        FoldVectors<kCount - 2, kApart>(reducer, load, position, first);
    const auto x = load(last - 1);
    return StepTwice(reducer, acc, x, at(last - 1), load(last), at(last));
  } else {
    constexpr int64_t kHalf = kCount / 2;
    const auto acc = FoldVectors<kHalf, kApart>(reducer, load, position, first);
    return reducer.Merge(acc, FoldVectors<kCount - kHalf, kApart>(
                                  reducer, load, position, first + kHalf));
  }
}

// A reducer that has a `parameter` for each output.
template <typename Base, typename T>
struct PerOutput : Base {
  static constexpr bool kVariesByOutput = true;

  void StartRow(int64_t output) {
    parameter = hn::Set(Tag<T>(), parameters[output]);
  }
  void StartColumns(int64_t first_output) {
    parameter = hn::LoadU(Tag<T>(), parameters + first_output);
  }

  const T* parameters = nullptr;
  Vector<T> parameter;
};

// Where a fold's results go. The arrays are padded as States' are.
template <typename Partial>
struct Partials {
  // As a sink for records.
  template <typename Acc>
  HWY_INLINE void operator()(Acc acc, int64_t at) const {
    StoreAcc(acc, *this, at);
  }

  Partial* first;
  Partial* second = nullptr;  // For an Acc that is a Pair.
};

// Stores up to kCount lanes.
template <int64_t kCount = kMaxLanes, typename V, typename Lane>
HWY_INLINE void StoreAcc(V acc, Partials<Lane> partials, int64_t at) {
  if constexpr (kIsPair<V>) {
    StoreFirst<kCount>(acc.first, partials.first + at);
    StoreFirst<kCount>(acc.second, partials.second + at);
  } else {
    StoreFirst<kCount>(acc, partials.first + at);
  }
}

template <typename Acc, typename Lane>
HWY_INLINE Acc LoadAcc(Partials<Lane> partials, int64_t at) {
  const Vector<Lane> first = hn::LoadU(Tag<Lane>(), partials.first + at);
  if constexpr (kIsPair<Acc>) {
    return {first, hn::LoadU(Tag<Lane>(), partials.second + at)};
  } else {
    return first;
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_REDUCER_INL_H_
