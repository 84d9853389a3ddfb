// The kernels on Highway, in families that share their states and reducers.
// Each family has a kernel for its ops on every type.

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

// A map op computes in float32 only if that holds its elements and its results.
inline bool MapsInFloat64(const KernelRequest& request) {
  return request.dtype == DType::kFloat64 || request.has_float64_result;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_FAMILIES_H_
