// The SIMD kernels, in families that share their state and their loops. Each
// function returns null for an op of another family.

#ifndef AXISFOLD_FUNCTION_CPU_OPS_FAMILIES_H_
#define AXISFOLD_FUNCTION_CPU_OPS_FAMILIES_H_

#include "function/cpu/kernel.h"

namespace axisfold::internal {

const Kernel* FindSumKernel(const KernelRequest& request);
const Kernel* FindProductKernel(const KernelRequest& request);
const Kernel* FindExtremeKernel(const KernelRequest& request);
const Kernel* FindArgKernel(const KernelRequest& request);
const Kernel* FindMomentKernel(const KernelRequest& request);
const Kernel* FindExpKernel(const KernelRequest& request);

// Kernels are constants, so that finding one constructs nothing.
template <typename KernelType, auto... kArguments>
inline constexpr KernelType kInstance{kArguments...};

// The most outputs in a tile, for a kernel with this much state for each.
constexpr int64_t MaxOutputsFor(int64_t state_bytes) {
  return kTileBytes / state_bytes;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_FAMILIES_H_
