// Checks a call's tensors against its problem, and notes their addresses.

#ifndef AXISFOLD_FUNCTION_API_OPERANDS_H_
#define AXISFOLD_FUNCTION_API_OPERANDS_H_

#include "axisfold/reduce_plan.h"
#include "function/cpu/run/job.h"

namespace axisfold::internal {

// The inputs have the problem's specs. `where` may be null.
Status BindInputs(const TensorView& x, const TensorView* where, Job* job);

// Either may be null. They must not overlap the inputs that are bound.
Status BindOutputs(const MutableTensorView* first,
                   const MutableTensorView* second, Job* job);

// Binds all operands, and runs.
Status Execute(const Problem& problem, const Schedule& schedule,
               const Operands& operands, const RunContext& context);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_API_OPERANDS_H_
