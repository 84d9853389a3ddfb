// Takes a kernel over its tiles, and merges partial states in an order that
// threads cannot change.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_
#define AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_

#include <cstdint>

#include "axisfold/reduce_plan.h"
#include "function/cpu/run/job.h"
#include "function/cpu/run/result_writer.h"

namespace axisfold::internal {

// A reduction's merged states go to `sink`. A map op, and tiles that span the
// reduced extent, are written to the job's results directly.
Status RunKernel(const Job& job, const BlockSink& sink,
                 const RunContext& context);

// Merges the kernel's fields and, if there are any, the counts.
void MergeStates(const Schedule& schedule, const States& into,
                 const States& from, int64_t outputs);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_
