// The seven ops as Eigen Tensor reductions, for the functors and for the Eigen
// back end. Eigen's own accumulate in the input's type, narrow a mean's count
// and drop NaN; these do not. Include functors.h rather than this.

#ifndef AXISFOLD_DETAIL_EIGEN_REDUCTIONS_H_
#define AXISFOLD_DETAIL_EIGEN_REDUCTIONS_H_

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include <unsupported/Eigen/CXX11/Tensor>

#include "axisfold/cast.h"
#include "axisfold/detail/wide_numbers.h"
#include "axisfold/reduce_op.h"

namespace axisfold::detail {

// The element type with the same bits as an Eigen scalar.
template <typename Scalar>
using ElementOf = std::conditional_t<
    std::is_same_v<Scalar, Eigen::half>, Float16,
    std::conditional_t<std::is_same_v<Scalar, Eigen::bfloat16>, BFloat16,
                       Scalar>>;

// Cast, between Eigen's scalars too.
template <typename To, typename From>
To CastScalar(From value) {
  return BitsAs<To>(Cast<ElementOf<To>>(BitsAs<ElementOf<From>>(value)));
}

// The elements of `x` as `Wide`. Integers wrap into uint64.
template <typename Wide, typename X>
auto Widen(const X& x) {
  using T = std::remove_const_t<typename X::Scalar>;
  if constexpr (std::is_same_v<Wide, WideSum> && std::is_integral_v<T> &&
                sizeof(T) == 8) {
    return x.unaryExpr([](T t) { return WideSum::OfInteger(t); });
  } else if constexpr (std::is_class_v<Wide>) {
    return x.unaryExpr([](T t) { return Wide(CastScalar<double>(t)); });
  } else if constexpr (std::is_same_v<Wide, bool> || kIsHalf<ElementOf<T>>) {
    return x.unaryExpr([](T t) { return CastScalar<Wide>(t); });
  } else if constexpr (std::is_integral_v<Wide> && std::is_signed_v<Wide> &&
                       sizeof(Wide) == 8) {
    // Keeps Eigen 5.0 from vectorising: its SSE2 comparison of int64 is wrong.
    return x.unaryExpr([](T t) { return t; });
  } else {
    // Not cast(), which copies a tensor that has the type already.
    return Eigen::TensorConversionOp<Wide, const X>(x);
  }
}

// Each reduction of elements of type T has a wide State, and:
//   Fold(x, dims), an Eigen expression of states;
//   Merge(a, b), for two states;
//   Finish(state, count), the result before its last conversion;
//   kNeutral, an element that changes no state.

template <typename T, bool kLargest>
struct Extreme {
  using State = std::conditional_t<kIsHalf<T>, float, T>;
  using Limits = std::numeric_limits<State>;
  static constexpr State kNeutral =
      kIsFloat<T> ? (kLargest ? -1 : 1) * Limits::infinity()
                  : (kLargest ? Limits::lowest() : Limits::max());

  template <typename X, typename Dims>
  static auto Fold(const X& x, const Dims& dims) {
    if constexpr (kLargest) {
      return Widen<State>(x).template maximum<Dims, Eigen::PropagateNaN>(dims);
    } else {
      return Widen<State>(x).template minimum<Dims, Eigen::PropagateNaN>(dims);
    }
  }
  static State Merge(State a, State b) {
    return std::isnan(b) || (kLargest ? b > a : b < a) ? b : a;
  }
  static State Finish(State state, int64_t /*count*/) { return state; }
};

// A sum or a product. Integers are unsigned on the way, so that they may wrap.
template <typename T, bool kAdds, bool kReal = kIsFloat<T>>
struct Total {
  using Sum =
      std::conditional_t<(sizeof(T) > (kIsFloat<T> ? 4 : 2)), WideSum, double>;
  using Float = std::conditional_t<kAdds, Sum, WideProduct>;
  using State = std::conditional_t<kReal, Float, uint64_t>;
  using Integer =
      std::conditional_t<KindOf(kDTypeOf<T>) == DTypeKind::kUnsigned, uint64_t,
                         int64_t>;
  static constexpr int kNeutral = kAdds ? 0 : 1;

  template <typename X, typename Dims>
  static auto Fold(const X& x, const Dims& dims) {
    if constexpr (kAdds) {
      return Widen<State>(x).sum(dims);
    } else {
      return Widen<State>(x).prod(dims);
    }
  }
  static State Merge(State a, State b) {
    if constexpr (kAdds) {
      return a + b;
    } else {
      return a * b;
    }
  }
  static auto Finish(State state, int64_t /*count*/) {
    return static_cast<std::conditional_t<kReal, double, Integer>>(state);
  }
};

template <typename T>
struct Mean : Total<T, /*kAdds=*/true, /*kReal=*/true> {
  static double Finish(typename Mean::State state, int64_t count) {
    return state / static_cast<double>(count);
  }
};

template <bool kAll>
struct Truth {
  using State = bool;
  static constexpr bool kNeutral = kAll;

  template <typename X, typename Dims>
  static auto Fold(const X& x, const Dims& dims) {
    if constexpr (kAll) {
      return Widen<bool>(x).all(dims);
    } else {
      return Widen<bool>(x).any(dims);
    }
  }
  static bool Merge(bool a, bool b) { return kAll ? a && b : a || b; }
  static bool Finish(bool state, int64_t /*count*/) { return state; }
};

template <ReduceOp kOp, typename T>
auto ChooseReduction() {
  static_assert(InfoOf(kOp).has(kHasFunctor));
  static_assert(!IsWidened(kDTypeOf<ElementOf<T>>),
                "the functors do not take float8");
  if constexpr (kOp == ReduceOp::kMax || kOp == ReduceOp::kMin) {
    return Extreme<T, kOp == ReduceOp::kMax>();
  } else if constexpr (kOp == ReduceOp::kAll || kOp == ReduceOp::kAny) {
    return Truth<kOp == ReduceOp::kAll>();
  } else if constexpr (kOp == ReduceOp::kMean) {
    return Mean<T>();
  } else {
    return Total<T, kOp == ReduceOp::kSum>();
  }
}

template <ReduceOp kOp, typename T>
using EigenReduction = decltype(ChooseReduction<kOp, T>());

}  // namespace axisfold::detail

#endif  // AXISFOLD_DETAIL_EIGEN_REDUCTIONS_H_
