// The Eigen face: the seven reductions as functors on Eigen tensors, and their
// gradients. This is the only header that needs Eigen (3.4 or later).
//
//   Eigen::Tensor<float, 2> y(n, c);
//   MeanFunctor()(Eigen::DefaultDevice(), &x, &y, Eigen::array<int, 2>{2, 3});
//   MeanFunctor()(axisfold::SimdDevice(), &x, &y, Eigen::array<int, 2>{2, 3});

#ifndef AXISFOLD_FUNCTORS_H_
#define AXISFOLD_FUNCTORS_H_

#include <cstdint>
#include <type_traits>
#include <utility>

#include "axisfold/detail/eigen_operands.h"
#include "axisfold/detail/eigen_reductions.h"
#include "axisfold/reduce.h"

namespace axisfold {

// Runs the tuned kernels when x and y are each a Tensor or a TensorMap. An
// expression is evaluated by Eigen, on the calling thread.
struct SimdDevice {
  Executor* executor = nullptr;
};

// A Status that may be ignored, as code written for void functors does.
class FunctorStatus : public Status {
 public:
  FunctorStatus() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  FunctorStatus(Status status) : Status(std::move(status)) {}
};

namespace detail {

template <typename Device>
decltype(auto) EigenDevice([[maybe_unused]] const Device& device) {
  if constexpr (std::is_same_v<Device, SimdDevice>) {
    return Eigen::DefaultDevice();
  } else {
    return device;
  }
}

inline int64_t ReducedExtent(const TensorSpec& x, const Dims& axes) {
  int64_t extent = 1;
  for (const int64_t axis : axes) {
    extent *= x.shape[static_cast<int>(axis < 0 ? axis + x.rank() : axis)];
  }
  return extent;
}

// A column-major tensor is a row-major one with its axes in reverse.
template <typename X, typename Y>
Status RunTuned(ReduceDescriptor descriptor, const X& x, Y* y,
                Executor* executor) {
  TensorSpec from = SpecOf(x);
  TensorSpec to = SpecOf(*y);
  if (kIsColMajor<X>) {
    from = {from.dtype, Reversed(from.shape)};
    to = {to.dtype, Reversed(to.shape)};
    Dims axes;
    for (const int64_t axis : descriptor.axes.list()) axes.push_back(-1 - axis);
    descriptor.axes = Axes::Exactly(axes);
  }
  descriptor.out_dtype = to.dtype;
  return function::Reduce(descriptor, {x.data(), from},
                          MutableTensorView(y->data(), to), {}, nullptr,
                          executor);
}

}  // namespace detail

// Sets *y to the reduction of *x over `dims`, an Eigen::array or IndexList. It
// accumulates wide, propagates NaN, and converts to y's type as Cast does. y
// has x's layout, and x's shape without those axes. On an error it is
// untouched.
template <ReduceOp kOp>
struct ReduceFunctor {
  template <typename Device, typename X, typename Y, typename List>
  FunctorStatus operator()(const Device& device, X* x, Y* y,
                           const List& dims) const {
    static_assert(detail::kIsColMajor<X> == detail::kIsColMajor<Y>,
                  "x and y must have one layout");
    const Dims axes = detail::ToDims<detail::kLengthOf<List>>(dims);
    const ReduceDescriptor descriptor{kOp, Axes::Exactly(axes)};
    const TensorSpec spec = detail::SpecOf(*x);
    const StatusOr<ResultSpecs> results = InferResults(descriptor, spec);
    if (!results.ok()) return results.status();
    if (results->shape != detail::SpecOf(*y).shape) {
      return Status(StatusCode::kInvalidArgument,
                    "y must have x's shape without the reduced axes");
    }
    if (detail::ShareMemory(*x, *y)) {
      return Status(StatusCode::kInvalidArgument, "y overlaps x");
    }
    if (results->spec().num_elements() == 0) return {};

    if constexpr (std::is_same_v<Device, SimdDevice> &&
                  detail::kIsInMemory<X> && detail::kIsInMemory<Y>) {
      return detail::RunTuned(descriptor, *x, y, device.executor);
    } else {
      using Reduction =
          detail::EigenReduction<kOp, detail::ElementOf<detail::ScalarOf<X>>>;
      const int64_t count = detail::ReducedExtent(spec, axes);
      y->device(detail::EigenDevice(device)) =
          Reduction::Fold(*x, detail::EigenAxes<detail::kRankOf<X>>(dims))
              .unaryExpr([count](typename Reduction::State state) {
                return detail::CastScalar<detail::ScalarOf<Y>>(
                    Reduction::Finish(state, count));
              });
      return {};
    }
  }
};

using MaxFunctor = ReduceFunctor<ReduceOp::kMax>;
using MinFunctor = ReduceFunctor<ReduceOp::kMin>;
using SumFunctor = ReduceFunctor<ReduceOp::kSum>;
using MeanFunctor = ReduceFunctor<ReduceOp::kMean>;
using ProdFunctor = ReduceFunctor<ReduceOp::kProd>;
using AllFunctor = ReduceFunctor<ReduceOp::kAll>;
using AnyFunctor = ReduceFunctor<ReduceOp::kAny>;

// Sets *dx to the gradient of y = op(x, dims), given y's gradient *dy, for sum,
// mean, max and min. Each element that equals the extreme gets the whole of dy;
// where the extreme is NaN, each NaN does. y and dy may keep the reduced axes.
//
//   ReduceGrad<ReduceOp::kMax>(device, &x, &y, &dy, &dx, dims);
template <ReduceOp kOp, typename Device, typename X, typename Y, typename DY,
          typename DX, typename List>
FunctorStatus ReduceGrad(const Device& device, X* x, Y* y, DY* dy, DX* dx,
                         const List& dims) {
  using T = detail::ScalarOf<DX>;
  constexpr int kRank = detail::kRankOf<X>;
  const Dims axes = detail::ToDims<detail::kLengthOf<List>>(dims);
  const TensorSpec spec = detail::SpecOf(*x);
  const auto kept = InferResults({kOp, Axes::Exactly(axes), true}, spec);
  if (!kept.ok()) return kept.status();
  const Dims dropped = InferResults({kOp, Axes::Exactly(axes)}, spec)->shape;
  for (const Dims& shape :
       {detail::SpecOf(*y).shape, detail::SpecOf(*dy).shape}) {
    if (shape != kept->shape && shape != dropped) {
      return Status(StatusCode::kInvalidArgument,
                    "y and dy must have the result's shape");
    }
  }
  if (detail::SpecOf(*dx).shape != spec.shape) {
    return Status(StatusCode::kInvalidArgument, "dx must have x's shape");
  }
  if (detail::ShareMemory(*dx, *y) || detail::ShareMemory(*dx, *dy)) {
    return Status(StatusCode::kInvalidArgument, "dx overlaps y or dy");
  }
  if (spec.num_elements() == 0) return {};

  const auto shape = detail::ToSizes<kRank>(kept->shape);
  auto repeats = detail::ToSizes<kRank>(spec.shape);
  for (int i = 0; i < kRank; ++i) repeats[i] /= shape[i];
  const auto spread = [&](const auto& t) {
    return t.reshape(shape).broadcast(repeats);
  };
  const auto& place = detail::EigenDevice(device);
  if constexpr (kOp == ReduceOp::kSum) {
    dx->device(place) = spread(*dy);
  } else if constexpr (kOp == ReduceOp::kMean) {
    const auto count = static_cast<double>(detail::ReducedExtent(spec, axes));
    dx->device(place) = spread(dy->unaryExpr([count](T gradient) {
      return detail::CastScalar<T>(detail::CastScalar<double>(gradient) /
                                   count);
    }));
  } else {
    static_assert(kOp == ReduceOp::kMax || kOp == ReduceOp::kMin,
                  "only sum, mean, max and min have a gradient here");
    dx->device(place) =
        (*x == spread(*y) || *x != *x)
            .select(spread(*dy), dx->constant(detail::CastScalar<T>(0)));
  }
  return {};
}

}  // namespace axisfold

#endif  // AXISFOLD_FUNCTORS_H_
