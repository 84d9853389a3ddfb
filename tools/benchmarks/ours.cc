// The library, through each of its interfaces.

#include <memory>

#include "axisfold/c_api.h"
#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "bindings/dlpack_view.h"
#include "tools/benchmarks/contenders.h"

namespace axisfold::bench {
namespace {

// `strides` is filled, and must outlive the result, as must `view`.
DLTensor ToDLTensor(const TensorView& view, Dims* strides) {
  for (const int64_t bytes : view.spec().byte_strides) {
    strides->push_back(bytes / SizeOf(view.dtype()));
  }
  return {const_cast<void*>(view.data()),
          {kDLCPU, 0},
          view.rank(),
          bindings::ToDLPack(view.dtype()),
          const_cast<int64_t*>(view.shape().data()),
          const_cast<int64_t*>(strides->data()),
          0};
}

Status FromC(axisfold_status status) {
  if (status == AXISFOLD_OK) return {};
  return {StatusCode::kInvalidArgument, axisfold_last_error()};
}

}  // namespace

// As the named functions do, it builds a descriptor and plans on every call.
Status ByName(Problem& problem, ThreadPool* pool, benchmark::State& state) {
  const ReduceDescriptor& d = problem.descriptor;
  const Output second =
      problem.specs.count == 2 ? &problem.results[1] : Output();
  return Time(state, [&] {
    return function::detail::Call(d.op, d.axes, false, {pool})
        .With(&ReduceDescriptor::k, d.k)
        .Run(problem.x, &problem.results[0], second);
  });
}

Status ByNameWithoutPool(Problem& problem, ThreadPool* /*pool*/,
                         benchmark::State& state) {
  return ByName(problem, nullptr, state);
}

Status FromPlan(Problem& problem, ThreadPool* pool, benchmark::State& state) {
  const auto plan = ReducePlan::Create(problem.descriptor, problem.x.spec());
  AXISFOLD_RETURN_IF_ERROR(plan.status());
  Workspace workspace;
  int64_t count = 0;
  const Operands operands{
      &problem.x, nullptr, &problem.results[0].view(),
      problem.specs.count == 2 ? &problem.results[1].view() : nullptr, &count};
  return Time(state, [&] { return plan->Run(operands, {&workspace, pool}); });
}

Status ThroughC(Problem& problem, ThreadPool* pool, benchmark::State& state) {
  Dims strides[3];
  const DLTensor x = ToDLTensor(problem.x, &strides[0]);
  const DLTensor first = ToDLTensor(problem.results[0], &strides[1]);
  const DLTensor second = ToDLTensor(problem.results[1], &strides[2]);
  axisfold_descriptor descriptor =
      axisfold_describe(NameOf(problem.descriptor.op));
  const Dims& axes = problem.descriptor.axes.list();
  descriptor.axes = axes.data();
  descriptor.num_axes = axes.empty() ? AXISFOLD_NO_AXES : axes.size();
  descriptor.k = problem.descriptor.k;

  axisfold_plan* plan = nullptr;
  AXISFOLD_RETURN_IF_ERROR(
      FromC(axisfold_plan_create(&descriptor, &x, nullptr, &plan)));
  const std::shared_ptr<axisfold_plan> owner(plan, axisfold_plan_destroy);
  const std::shared_ptr<axisfold_executor> executor(
      pool != nullptr ? axisfold_thread_pool_create(pool->num_threads())
                      : nullptr,
      axisfold_thread_pool_destroy);
  int64_t count = 0;
  const axisfold_operands operands = {
      &x, nullptr, &first, problem.specs.count == 2 ? &second : nullptr,
      &count};
  return Time(state, [&] {
    return FromC(axisfold_plan_run(plan, &operands, executor.get()));
  });
}

}  // namespace axisfold::bench
