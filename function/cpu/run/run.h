#ifndef AXISFOLD_FUNCTION_CPU_RUN_RUN_H_
#define AXISFOLD_FUNCTION_CPU_RUN_RUN_H_

#include "axisfold/reduce_plan.h"
#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/job.h"
#include "function/cpu/run/top_k.h"

namespace axisfold::internal {

// Any job whose results have a known shape; that leaves out select_above.
inline Status RunJob(const Job& job, const RunContext& context) {
  if (!job.problem.has_work()) return {};
  if (job.problem.op.form == OpForm::kTopK) return RunTopK(job, context);
  const ResultWriter writer(job);
  if (job.schedule.is_one_tile) {
    writer.WriteFromOnlyTile();
    return {};
  }
  return RunKernel(job, writer, context);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_RUN_H_
