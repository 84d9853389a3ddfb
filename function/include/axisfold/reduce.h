// The reductions by name. Each call plans and runs; ReducePlan saves the
// planning, about 100 ns. docs/numerics.md has every result's rules.
//
//   Tensor pooled;
//   Status status = function::Mean(features, &pooled, {2, 3});

#ifndef AXISFOLD_REDUCE_H_
#define AXISFOLD_REDUCE_H_

#include <cstdint>
#include <optional>

#include "axisfold/detail/strict.h"
#include "axisfold/executor.h"
#include "axisfold/export.h"
#include "axisfold/output.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/status.h"
#include "axisfold/tensor_view.h"

namespace axisfold {

// What every named function takes. ReduceDescriptor explains the fields.
struct ReduceOptions {
  Executor* executor = nullptr;
  // A bool or integer mask that broadcasts to the input. Elements where it is
  // zero are left out.
  const TensorView* where = nullptr;
  bool skip_nan = false;
  std::optional<DType> out_dtype = std::nullopt;
  DType index_dtype = DType::kInt64;
  std::optional<Quantization> quantization = std::nullopt;
  std::optional<Quantization> out_quantization = std::nullopt;
  Backend backend = Backend::kAuto;
};

namespace function {

// Any op. `second` is for ops with two results. select_above needs Tensors.
AXISFOLD_API Status Reduce(const ReduceDescriptor& descriptor,
                           const TensorView& x, Output first,
                           Output second = {},
                           const TensorView* where = nullptr,
                           Executor* executor = nullptr);

namespace detail {

// A call in the making: the op's own parameters are set between the two steps.
struct Call : ReduceDescriptor {
  Call(ReduceOp op, const Axes& axes, bool keep_dims,
       const ReduceOptions& options)
      : ReduceDescriptor{op,
                         axes,
                         keep_dims,
                         options.out_dtype,
                         options.index_dtype,
                         options.skip_nan,
                         options.quantization,
                         options.out_quantization,
                         options.backend},
        options(options) {}

  template <typename T, typename Value>
  Call& With(T ReduceDescriptor::*parameter, Value value) {
    this->*parameter = value;
    return *this;
  }
  Status Run(const TensorView& x, Output first, Output second = {}) const {
    return Reduce(*this, x, first, second, options.where, options.executor);
  }

  const ReduceOptions& options;
};

}  // namespace detail

// NaN wins from any position. An empty reduced extent is an error.
inline Status Max(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMax, axes, keep_dims, options).Run(x, out);
}
inline Status Min(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMin, axes, keep_dims, options).Run(x, out);
}
inline Status MinMax(const TensorView& x, Output min, Output max,
                     const Axes& axes = {}, Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMinMax, axes, keep_dims, options)
      .Run(x, min, max);
}

// Signed integers give their unsigned type, so that -128 gives 128.
inline Status AbsMax(const TensorView& x, Output out, const Axes& axes = {},
                     Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kAbsMax, axes, keep_dims, options).Run(x, out);
}

// Integers give 64 bits, exact modulo 2^64. The error of a float sum does not
// grow with its length.
inline Status Sum(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kSum, axes, keep_dims, options).Run(x, out);
}
inline Status SumSquare(const TensorView& x, Output out, const Axes& axes = {},
                        Strict<bool> keep_dims = false,
                        const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kSumSquare, axes, keep_dims, options)
      .Run(x, out);
}
inline Status Prod(const TensorView& x, Output out, const Axes& axes = {},
                   Strict<bool> keep_dims = false,
                   const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kProd, axes, keep_dims, options).Run(x, out);
}

// Integers give float64, and do not wrap on the way.
inline Status Mean(const TensorView& x, Output out, const Axes& axes = {},
                   Strict<bool> keep_dims = false,
                   const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMean, axes, keep_dims, options).Run(x, out);
}
inline Status L1Norm(const TensorView& x, Output out, const Axes& axes = {},
                     Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kL1Norm, axes, keep_dims, options).Run(x, out);
}
inline Status L2Norm(const TensorView& x, Output out, const Axes& axes = {},
                     Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kL2Norm, axes, keep_dims, options).Run(x, out);
}

// NaN is true.
inline Status All(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kAll, axes, keep_dims, options).Run(x, out);
}
inline Status Any(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kAny, axes, keep_dims, options).Run(x, out);
}

// The first NaN wins, else the first extreme. Over several axes, an index
// counts through them in C order.
//
//   ArgMax(logits, &labels, {1});  // [N, C, H, W] -> [N, H, W]
inline Status ArgMax(const TensorView& x, Output indices, const Axes& axes = {},
                     Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kArgMax, axes, keep_dims, options)
      .Run(x, indices);
}
inline Status ArgMin(const TensorView& x, Output indices, const Axes& axes = {},
                     Strict<bool> keep_dims = false,
                     const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kArgMin, axes, keep_dims, options)
      .Run(x, indices);
}
inline Status MaxWithIndex(const TensorView& x, Output values, Output indices,
                           const Axes& axes = {},
                           Strict<bool> keep_dims = false,
                           const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMaxWithIndex, axes, keep_dims, options)
      .Run(x, values, indices);
}
inline Status MinWithIndex(const TensorView& x, Output values, Output indices,
                           const Axes& axes = {},
                           Strict<bool> keep_dims = false,
                           const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMinWithIndex, axes, keep_dims, options)
      .Run(x, values, indices);
}

// These read memory once, and stay accurate where the mean dwarfs the spread.
inline Status Var(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false, Strict<double> ddof = 0,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kVar, axes, keep_dims, options)
      .With(&ReduceDescriptor::ddof, ddof)
      .Run(x, out);
}
inline Status Std(const TensorView& x, Output out, const Axes& axes = {},
                  Strict<bool> keep_dims = false, Strict<double> ddof = 0,
                  const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kStd, axes, keep_dims, options)
      .With(&ReduceDescriptor::ddof, ddof)
      .Run(x, out);
}
inline Status MeanStd(const TensorView& x, Output mean, Output std,
                      const Axes& axes = {}, Strict<bool> keep_dims = false,
                      Strict<double> ddof = 0,
                      const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kMeanStd, axes, keep_dims, options)
      .With(&ReduceDescriptor::ddof, ddof)
      .Run(x, mean, std);
}

// Never overflows midway.
inline Status LogSumExp(const TensorView& x, Output out, const Axes& axes = {},
                        Strict<bool> keep_dims = false,
                        const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kLogSumExp, axes, keep_dims, options)
      .Run(x, out);
}

// Floats only; the result has the shape of x. A -inf or left-out element gets
// probability 0.
inline Status Softmax(const TensorView& x, Output out, const Axes& axes = {-1},
                      const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kSoftmax, axes, false, options).Run(x, out);
}
inline Status LogSoftmax(const TensorView& x, Output out,
                         const Axes& axes = {-1},
                         const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kLogSoftmax, axes, false, options).Run(x, out);
}

// x / max(norm, eps), for p = 1 or 2, so that a zero vector stays zero.
inline Status Normalize(const TensorView& x, Output out,
                        const Axes& axes = {-1}, Strict<int> p = 2,
                        Strict<double> eps = 1e-12,
                        const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kNormalize, axes, false, options)
      .With(&ReduceDescriptor::p, p)
      .With(&ReduceDescriptor::eps, eps)
      .Run(x, out);
}

// Sorted, best first. Ties go to the lowest index, and NaN ranks above +inf.
//
//   TopK(logits, &scores, &labels, 5);
inline Status TopK(const TensorView& x, Output values, Output indices,
                   Strict<int64_t> k, Strict<int64_t> axis = -1,
                   Strict<bool> largest = true,
                   const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kTopK, {axis}, false, options)
      .With(&ReduceDescriptor::k, k)
      .With(&ReduceDescriptor::largest, largest)
      .Run(x, values, indices);
}

// The elements above `threshold` in C order, and their flat indices.
inline Status SelectAbove(const TensorView& x, Tensor* values, Tensor* indices,
                          Strict<double> threshold,
                          const ReduceOptions& options = {}) {
  return detail::Call(ReduceOp::kSelectAbove, {}, false, options)
      .With(&ReduceDescriptor::threshold, threshold)
      .Run(x, values, indices);
}

// The same, into two lists whose length is their capacity. Returns how many
// elements are above the threshold; those that fit are written.
AXISFOLD_API StatusOr<int64_t> SelectAbove(const TensorView& x,
                                           const MutableTensorView& values,
                                           const MutableTensorView& indices,
                                           Strict<double> threshold,
                                           const ReduceOptions& options = {});

}  // namespace function
}  // namespace axisfold

#endif  // AXISFOLD_REDUCE_H_
