// topk, whose state is a list of candidates rather than a few fields.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_
#define AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_

#include "axisfold/reduce_plan.h"
#include "function/cpu/run/job.h"

namespace axisfold::internal {

Status RunTopK(const Job& job, const RunContext& context);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_TOP_K_H_
