// topk. Its state is a list rather than a few fields, so it has a walk of its
// own over the same tiles.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_
#define AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

Status RunTopK(const Program& program, const Addresses& addresses,
               const RunContext& context);

int64_t TopKWorkspaceBytes(const Program& program);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_
