#include "axisfold/reduce.h"

#include <algorithm>
#include <utility>

#include "function/api/call.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/run/select_above.h"
#include "sdk/error.h"

namespace axisfold::function {
namespace {

using internal::Job;
using internal::Problem;
using internal::Schedule;

void CopyElements(const Tensor& from, int64_t count, void* to) {
  std::copy_n(static_cast<const char*>(from.data()),
              count * SizeOf(from.dtype()), static_cast<char*>(to));
}

// Two lists of our own, which become the outputs once their length is known.
class GrowingSelection final : public internal::Selection {
 public:
  explicit GrowingSelection(const ResultSpecs& results) : results_(results) {}

  Status Reserve(int64_t wanted, int64_t written) override {
    if (wanted <= capacity) return {};
    for (int i = 0; i < 2; ++i) {
      Tensor grown;
      AXISFOLD_RETURN_IF_ERROR(grown.Resize(results_.dtypes[i], {wanted}));
      CopyElements(tensors_[i], written, grown.data());
      tensors_[i] = std::move(grown);
      lists[i] = static_cast<std::byte*>(tensors_[i].data());
    }
    capacity = wanted;
    return {};
  }

  Status HandOver(int64_t count, Tensor* values, Tensor* indices) {
    Tensor* const outputs[2] = {values, indices};
    const auto fits = [&](int i) {
      return count * SizeOf(results_.dtypes[i]) <= outputs[i]->capacity_bytes();
    };
    // A tensor keeps a buffer that is large enough, and gets no buffer that is
    // mostly empty.
    if (fits(0) || fits(1) || 2 * count < capacity) {
      internal::PendingResults pending(values, indices);
      AXISFOLD_RETURN_IF_ERROR(pending.Prepare(results_.dtypes, {count}));
      for (int i = 0; i < 2; ++i) {
        CopyElements(tensors_[i], count, pending.view(i)->data());
      }
      pending.Commit();
      return {};
    }
    for (int i = 0; i < 2; ++i) {
      // It shrinks, which cannot fail and keeps the elements.
      AXISFOLD_RETURN_IF_ERROR(tensors_[i].Resize(results_.dtypes[i], {count}));
      *outputs[i] = std::move(tensors_[i]);
    }
    return {};
  }

 private:
  const ResultSpecs& results_;
  Tensor tensors_[2];
};

__attribute__((noinline)) Status SelectIntoTensors(const Job& job,
                                                   Tensor* values,
                                                   Tensor* indices,
                                                   Executor* executor) {
  if (values == nullptr || indices == nullptr) {
    return InvalidArgument("select_above needs two tensors to resize");
  }
  if (values == indices) {
    return InvalidArgument("the two outputs are the same tensor");
  }
  GrowingSelection selection(job.problem.results);
  const StatusOr<int64_t> count = RunSelectAbove(job, &selection, executor);
  if (!count.ok()) return count.status();
  return selection.HandOver(*count, values, indices);
}

}  // namespace

Status Reduce(const ReduceDescriptor& descriptor, const TensorView& x,
              Output first, Output second, const TensorView* where,
              Executor* executor) {
  Problem problem(descriptor, x.spec(), where ? &where->spec() : nullptr);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  const Schedule schedule = PlanSchedule(problem);
  Job job{problem, schedule, {}};
  AXISFOLD_RETURN_IF_ERROR(BindInputs(x, where, &job));
  if (problem.op.form == OpForm::kSelect) {
    return SelectIntoTensors(job, first.tensor(), second.tensor(), executor);
  }
  return RunInto(first, second, executor, &job);
}

StatusOr<int64_t> SelectAbove(const TensorView& x,
                              const MutableTensorView& values,
                              const MutableTensorView& indices,
                              Strict<double> threshold,
                              const ReduceOptions& options) {
  detail::Call call(ReduceOp::kSelectAbove, {}, false, options);
  call.threshold = threshold;
  const TensorView* where = options.where;
  Problem problem(call, x.spec(), where ? &where->spec() : nullptr);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  int64_t count = 0;
  AXISFOLD_RETURN_IF_ERROR(Execute(problem, PlanSchedule(problem),
                                   {&x, where, &values, &indices, &count},
                                   {nullptr, options.executor}));
  return count;
}

}  // namespace axisfold::function
