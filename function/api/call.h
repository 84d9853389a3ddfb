// One call by name, whose outputs may be Tensors that have yet to be sized.

#ifndef AXISFOLD_FUNCTION_API_CALL_H_
#define AXISFOLD_FUNCTION_API_CALL_H_

#include "axisfold/output.h"
#include "function/api/operands.h"
#include "function/api/pending_output.h"
#include "function/cpu/run/run.h"

namespace axisfold::internal {

// For any op but select_above. The job's inputs are bound.
inline Status RunInto(const Output& first, const Output& second,
                      Executor* executor, Job* job) {
  const ResultSpecs& results = job->problem.results;
  PendingResults outputs(first, second);
  AXISFOLD_RETURN_IF_ERROR(
      outputs.Prepare(results.dtypes, results.shape, [&](const Tensor& tensor) {
        return job->OverlapsAnInput(tensor.data(), tensor.capacity_bytes());
      }));
  AXISFOLD_RETURN_IF_ERROR(BindOutputs(outputs.view(0), outputs.view(1), job));
  AXISFOLD_RETURN_IF_ERROR(RunJob(*job, {nullptr, executor}));
  outputs.Commit();
  return {};
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_API_CALL_H_
