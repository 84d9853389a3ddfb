// Describes Eigen's tensors, expressions and axes in our terms, so that the one
// planner checks them. Include functors.h rather than this.

#ifndef AXISFOLD_DETAIL_EIGEN_OPERANDS_H_
#define AXISFOLD_DETAIL_EIGEN_OPERANDS_H_

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "axisfold/detail/eigen_reductions.h"
#include "axisfold/reduce_descriptor.h"

namespace axisfold::detail {

template <typename X>
using ScalarOf = std::remove_const_t<typename X::Scalar>;

template <typename X>
using EvaluatorOf = Eigen::TensorEvaluator<const X, Eigen::DefaultDevice>;

template <typename X>
inline constexpr int kRankOf = Eigen::internal::traits<X>::NumDimensions;

template <typename X>
inline constexpr bool kIsColMajor =
    static_cast<int>(EvaluatorOf<X>::Layout) == Eigen::ColMajor;

template <typename List>
inline constexpr int kLengthOf = Eigen::internal::array_size<List>::value;

// Whether X is a Tensor or a TensorMap rather than an expression.
template <typename X>
inline constexpr bool kIsInMemory = false;
template <typename T, int kRank, int kOptions, typename Index>
inline constexpr bool kIsInMemory<Eigen::Tensor<T, kRank, kOptions, Index>> =
    true;
template <typename Plain, int kOptions>
inline constexpr bool kIsInMemory<Eigen::TensorMap<Plain, kOptions>> = true;
template <typename X>
inline constexpr bool kIsInMemory<const X> = kIsInMemory<X>;

template <int kLength, typename List>
Dims ToDims(const List& list) {
  Dims dims;
  for (int i = 0; i < kLength; ++i) dims.push_back(list[i]);
  return dims;
}

template <int kLength>
Eigen::DSizes<Eigen::Index, kLength> ToSizes(const Dims& dims) {
  Eigen::DSizes<Eigen::Index, kLength> sizes;
  for (int i = 0; i < kLength; ++i) sizes[i] = dims[i];
  return sizes;
}

inline Dims Reversed(Dims dims) {
  for (int i = 0, j = dims.size() - 1; i < j; ++i, --j)
    std::swap(dims[i], dims[j]);
  return dims;
}

// Its type and shape, whatever its layout.
template <typename X>
TensorSpec SpecOf(const X& x) {
  const Eigen::DefaultDevice device;
  return {kDTypeOf<ElementOf<ScalarOf<X>>>,
          ToDims<kRankOf<X>>(EvaluatorOf<X>(x, device).dimensions())};
}

// Eigen takes no negative axes.
template <int kRank, typename List>
auto EigenAxes(const List& dims) {
  Eigen::array<Eigen::Index, kLengthOf<List>> axes{};
  for (int i = 0; i < kLengthOf<List>; ++i) {
    const auto axis = static_cast<Eigen::Index>(dims[i]);
    axes[i] = axis < 0 ? axis + kRank : axis;
  }
  return axes;
}

// Axes that are known when compiling stay so: Eigen vectorises only those.
template <int kRank, Eigen::Index kFirst, Eigen::Index... kRest>
auto EigenAxes(const Eigen::IndexList<Eigen::type2index<kFirst>,
                                      Eigen::type2index<kRest>...>& /*dims*/) {
  return Eigen::IndexList<
      Eigen::type2index<(kFirst < 0 ? kFirst + kRank : kFirst)>,
      Eigen::type2index<(kRest < 0 ? kRest + kRank : kRest)>...>();
}

// Whether both are in memory, and share some of it.
template <typename A, typename B>
bool ShareMemory([[maybe_unused]] const A& a, [[maybe_unused]] const B& b) {
  if constexpr (kIsInMemory<A> && kIsInMemory<B>) {
    const auto at = [](const void* p) {
      return reinterpret_cast<uintptr_t>(p);
    };
    return std::max(at(a.data()), at(b.data())) <
           std::min(at(a.data() + a.size()), at(b.data() + b.size()));
  } else {
    return false;
  }
}

}  // namespace axisfold::detail

#endif  // AXISFOLD_DETAIL_EIGEN_OPERANDS_H_
