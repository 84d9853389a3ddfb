#include "axisfold/reducer.h"

#include "function/api/call.h"
#include "function/cpu/ops/host_kernel.h"
#include "function/cpu/plan/planner.h"
#include "sdk/error.h"

namespace axisfold::function::detail {
namespace {

constexpr OpInfo kHostOp = {
    {}, "a host's reducer", OpForm::kReduce, {{ResultRule::kSame, ""}}, 0, ""};

}  // namespace

Status ReduceWithLoops(const axisfold::detail::HostLoops& loops,
                       const ReduceDescriptor& descriptor, const TensorView& x,
                       Output out, const TensorView* where,
                       Executor* executor) {
  ReduceDescriptor typed = descriptor;
  typed.out_dtype = descriptor.out_dtype.value_or(loops.result);
  internal::Problem problem(kHostOp, typed, x.spec(),
                            where ? &where->spec() : nullptr);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  if (problem.skips_nan() && !IsFloat(loops.element)) {
    return Error(StatusCode::kInvalidType,
                 "skip_nan needs a reducer of floats: as ", loops.element,
                 ", a NaN would be read as a number");
  }
  const internal::HostKernel kernel(loops);
  const internal::Schedule schedule = PlanSchedule(problem, kernel);
  internal::Job job{problem, schedule, {}};
  AXISFOLD_RETURN_IF_ERROR(BindInputs(x, where, &job));
  return RunInto(out, {}, executor, &job);
}

}  // namespace axisfold::function::detail
