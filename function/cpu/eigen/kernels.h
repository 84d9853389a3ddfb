// The seven ops that have a functor, as kernels on Eigen.

#ifndef AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_
#define AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_

#include "function/cpu/kernel.h"

namespace axisfold::internal {

const Kernel* FindEigenKernel(ReduceOp op, DType dtype);

// Whether there is one that takes at most 1.5 times as long as our own general
// kernel, on a CPU without a tuned target. docs/performance.md has the times.
constexpr bool EigenKeepsUp(ReduceOp op, DType /*dtype*/) {
  return InfoOf(op).has(kHasFunctor);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_EIGEN_KERNELS_H_
