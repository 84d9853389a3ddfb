// The reduction of one element, for the ops that leave its value as it is.

#ifndef AXISFOLD_FUNCTION_CPU_OPS_COPY_KERNEL_H_
#define AXISFOLD_FUNCTION_CPU_OPS_COPY_KERNEL_H_

#include <cstdint>
#include <optional>

#include "function/cpu/kernel.h"

namespace axisfold::internal {

struct Copy {
  const Kernel* kernel;
  uint64_t neutral = 0;  // In place of the kernel's: the result of no elements.
};

// Nothing, if the op does more to an element than convert it.
std::optional<Copy> FindCopy(const ReduceDescriptor& descriptor,
                             const KernelRequest& request);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_COPY_KERNEL_H_
