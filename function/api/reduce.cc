#include "axisfold/reduce.h"

#include <algorithm>

#include "function/api/pending_output.h"
#include "function/cpu/plan/schedule.h"
#include "sdk/error.h"

namespace axisfold::function {
namespace {

using internal::PendingResults;
using internal::Program;

// select_above's first try has room for up to this many.
constexpr int64_t kFirstCapacity = 4096;

// Runs into outputs of `shape`, which become the operands' outputs.
Status RunInto(const Program& program, Operands& operands, const Dims& shape,
               const Output& first, const Output& second, Executor* executor) {
  const auto holds_an_input = [&](const Tensor& tensor) {
    const internal::Footprint bytes{0, tensor.capacity_bytes()};
    return Overlap(tensor.data(), bytes, operands.x->data(), program.x_bytes) ||
           (operands.where != nullptr &&
            Overlap(tensor.data(), bytes, operands.where->data(),
                    program.where_bytes));
  };
  PendingResults outputs(first, second);
  AXISFOLD_RETURN_IF_ERROR(
      outputs.Prepare(program.signature.results.dtypes, shape, holds_an_input));
  operands.first = outputs.view(0);
  operands.second = outputs.view(1);
  AXISFOLD_RETURN_IF_ERROR(Execute(program, operands, {nullptr, executor}));
  outputs.Commit();
  return {};
}

// The length is not known beforehand: guess, and run again if it was more.
Status SelectIntoTensors(const Program& program, Operands& operands,
                         Output first, Output second, Executor* executor) {
  if (first.tensor() == nullptr || second.tensor() == nullptr) {
    return InvalidArgument("select_above needs two tensors to resize");
  }
  const auto& dtypes = program.signature.results.dtypes;
  int64_t count = 0;
  operands.count = &count;
  Tensor lists[2];
  const int64_t guess = std::min(program.num_results, kFirstCapacity);
  AXISFOLD_RETURN_IF_ERROR(
      RunInto(program, operands, {guess}, &lists[0], &lists[1], executor));
  if (count > guess) {
    return RunInto(program, operands, {count}, first, second, executor);
  }
  PendingResults outputs(first, second);
  AXISFOLD_RETURN_IF_ERROR(outputs.Prepare(dtypes, {count}));
  for (int i = 0; i < 2; ++i) {
    std::copy_n(static_cast<const char*>(lists[i].data()),
                count * SizeOf(dtypes[i]),
                static_cast<char*>(outputs.view(i)->data()));
  }
  outputs.Commit();
  return {};
}

}  // namespace

Status Reduce(const ReduceDescriptor& descriptor, const TensorView& x,
              Output first, Output second, const TensorView* where,
              Executor* executor) {
  Program program;
  AXISFOLD_RETURN_IF_ERROR(Compile(descriptor, x.spec(),
                                   where ? &where->spec() : nullptr, &program));
  Operands operands{&x, where};
  if (program.op().form == OpForm::kSelect) {
    return SelectIntoTensors(program, operands, first, second, executor);
  }
  return RunInto(program, operands, program.signature.results.shape, first,
                 second, executor);
}

StatusOr<int64_t> SelectAbove(const TensorView& x,
                              const MutableTensorView& values,
                              const MutableTensorView& indices,
                              Strict<double> threshold,
                              const ReduceOptions& options) {
  detail::Call call(ReduceOp::kSelectAbove, {}, false, options);
  call.threshold = threshold;
  const TensorView* where = options.where;
  Program program;
  AXISFOLD_RETURN_IF_ERROR(
      Compile(call, x.spec(), where ? &where->spec() : nullptr, &program));
  int64_t count = 0;
  AXISFOLD_RETURN_IF_ERROR(Execute(program,
                                   {&x, where, &values, &indices, &count},
                                   {nullptr, options.executor}));
  return count;
}

}  // namespace axisfold::function
