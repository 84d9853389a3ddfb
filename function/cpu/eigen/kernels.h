// The seven ops that have a functor, as kernels on Eigen.

#ifndef AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_
#define AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_

#include "function/cpu/kernel.h"

namespace axisfold::internal {

const Kernel* FindEigenKernel(ReduceOp op, DType dtype);

// Whether there is one that takes at most 1.5 times as long as our own general
// kernel, on a CPU without a tuned target. docs/performance.md has the times.
constexpr bool EigenKeepsUp(ReduceOp op, DType dtype) {
  if (op == ReduceOp::kMax || op == ReduceOp::kMin) return IsFloat(dtype);
  if (op != ReduceOp::kSum && op != ReduceOp::kMean) return false;
  const int size = SizeOf(dtype);
  return IsFloat(dtype) ? size == 2
                        : op == ReduceOp::kSum && (size == 2 || size == 4);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_
