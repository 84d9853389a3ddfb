#include "function/cpu/ops/families.h"

namespace axisfold::internal {

const Kernel* FindSimdKernel(const KernelRequest& request) {
  for (const auto find : {FindSumKernel, FindExtremeKernel, FindArgKernel,
                          FindMomentKernel, FindExpKernel, FindProductKernel}) {
    if (const Kernel* kernel = find(request)) return kernel;
  }
  return nullptr;
}

}  // namespace axisfold::internal
