#include "function/api/operands.h"

#include "function/cpu/run/run.h"
#include "function/cpu/run/select_above.h"
#include "sdk/error.h"

namespace axisfold::internal {
namespace {

// A caller's two lists.
class FixedSelection final : public Selection {
 public:
  Status Reserve(int64_t, int64_t) override { return {}; }
};

Status CheckDense(const MutableTensorView& output, DType dtype) {
  if (output.dtype() != dtype) {
    return Error(StatusCode::kInvalidType, "the output is ", output.dtype(),
                 " but the result is ", dtype, "; out_dtype converts it");
  }
  if (!output.spec().is_dense()) {
    return InvalidArgument("the output must be dense, in C order");
  }
  if (output.data() == nullptr && output.num_elements() > 0) {
    return InvalidArgument("the output's data is null");
  }
  return {};
}

// select_above writes as much as its two lists can hold.
__attribute__((noinline)) Status CheckListShape(const MutableTensorView& list,
                                                const Dims& first_shape) {
  AXISFOLD_RETURN_IF_ERROR(list.spec().Validate());
  if (list.rank() == 1 && list.shape() == first_shape) return {};
  return InvalidArgument("select_above needs two lists of one length, not ",
                         first_shape, " and ", list.shape());
}

Status CheckShape(const MutableTensorView& output, const Dims& shape) {
  if (output.shape() == shape) return {};
  return InvalidArgument("the output has shape ", output.shape(),
                         " but the result has shape ", shape);
}

__attribute__((noinline)) Status SelectIntoLists(const Job& job,
                                                 const Operands& operands,
                                                 Executor* executor) {
  if (operands.count == nullptr) {
    return InvalidArgument("select_above needs a place for its count");
  }
  FixedSelection selection;
  selection.lists[0] = job.addresses.results[0];
  selection.lists[1] = job.addresses.results[1];
  selection.capacity = operands.first->shape()[0];
  const StatusOr<int64_t> count = RunSelectAbove(job, &selection, executor);
  if (count.ok()) *operands.count = *count;
  return count.status();
}

}  // namespace

Status BindInputs(const TensorView& x, const TensorView* where, Job* job) {
  const auto bind = [&](Operand input, const TensorView& view) {
    job->addresses.inputs[input] = static_cast<const std::byte*>(view.data());
    return view.data() != nullptr || job->problem.inputs[input].bytes.end == 0;
  };
  if (!bind(kX, x)) return InvalidArgument("the input's data is null");
  if (where != nullptr && !bind(kWhere, *where)) {
    return InvalidArgument("the mask's data is null");
  }
  return {};
}

Status BindOutputs(const MutableTensorView* first,
                   const MutableTensorView* second, Job* job) {
  const Problem& problem = job->problem;
  const ResultSpecs& results = problem.results;
  Addresses& addresses = job->addresses;
  if (results.count == 1 && second != nullptr) {
    return InvalidArgument(problem.op.name, " has one result, not two");
  }
  const bool are_lists = problem.op.form == OpForm::kSelect;
  const MutableTensorView* outputs[2] = {first, second};
  Footprint bytes[2];
  for (int i = 0; i < results.count; ++i) {
    if (outputs[i] == nullptr) return InvalidArgument("an output is missing");
    const MutableTensorView& output = *outputs[i];
    AXISFOLD_RETURN_IF_ERROR(are_lists ? CheckListShape(output, first->shape())
                                       : CheckShape(output, results.shape));
    AXISFOLD_RETURN_IF_ERROR(CheckDense(output, results.dtypes[i]));
    auto* data = static_cast<std::byte*>(output.data());
    bytes[i].end = (are_lists ? output.shape()[0] : problem.num_results) *
                   SizeOf(results.dtypes[i]);
    if (job->OverlapsAnInput(data, bytes[i].end)) {
      return InvalidArgument("the output overlaps the input");
    }
    if (i == 1 && Overlap(data, bytes[1], addresses.results[0], bytes[0])) {
      return InvalidArgument("the two outputs overlap");
    }
    addresses.results[i] = data;
  }
  return {};
}

__attribute__((flatten)) Status Execute(const Problem& problem,
                                        const Schedule& schedule,
                                        const Operands& operands,
                                        const RunContext& context) {
  Job job{problem, schedule, {}};
  AXISFOLD_RETURN_IF_ERROR(BindInputs(*operands.x, operands.where, &job));
  AXISFOLD_RETURN_IF_ERROR(BindOutputs(operands.first, operands.second, &job));
  return problem.op.form == OpForm::kSelect
             ? SelectIntoLists(job, operands, context.executor)
             : RunJob(job, context);
}

}  // namespace axisfold::internal
