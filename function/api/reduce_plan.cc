#include "axisfold/reduce_plan.h"

#include <optional>

#include "function/api/operands.h"
#include "function/cpu/plan/planner.h"
#include "sdk/error.h"

namespace axisfold {

using internal::Problem;

// A problem and its schedule, with the things that they point to.
struct ReducePlan::Stored {
  Stored(const ReduceDescriptor& given, const TensorSpec& input,
         const TensorSpec* mask)
      : descriptor(given),
        x(input),
        where(mask ? std::optional(*mask) : std::nullopt),
        problem(descriptor, x, where ? &*where : nullptr) {}

  const ReduceDescriptor descriptor;
  const TensorSpec x;
  const std::optional<TensorSpec> where;
  Problem problem;
  std::optional<const internal::Schedule> schedule;
};

namespace {

Status CheckSameShape(const char* role, const TensorSpec& planned,
                      const TensorSpec& given) {
  if (planned.dtype == given.dtype && planned.shape == given.shape) return {};
  return Error(planned.dtype == given.dtype ? StatusCode::kInvalidArgument
                                            : StatusCode::kInvalidType,
               "the ", role, " is ", given.dtype, " of shape ", given.shape,
               " but the plan is for ", planned.dtype, " of shape ",
               planned.shape);
}

__attribute__((noinline)) Status RunWithOtherStrides(
    const Problem& planned, const Operands& operands,
    const RunContext& context) {
  const TensorSpec& x = operands.x->spec();
  const TensorSpec* where = operands.where ? &operands.where->spec() : nullptr;
  AXISFOLD_RETURN_IF_ERROR(
      CheckSameShape("input", *planned.inputs[internal::kX].spec, x));
  if (where != nullptr) {
    AXISFOLD_RETURN_IF_ERROR(
        CheckSameShape("mask", *planned.inputs[internal::kWhere].spec, *where));
  }
  Problem problem(planned.descriptor, x, where);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  return Execute(problem, PlanSchedule(problem), operands, context);
}

}  // namespace

StatusOr<ReducePlan> ReducePlan::Create(const ReduceDescriptor& descriptor,
                                        const TensorSpec& x,
                                        const TensorSpec* where) {
  return CatchOutOfMemory([&]() -> StatusOr<ReducePlan> {
    auto stored = std::make_shared<Stored>(descriptor, x, where);
    AXISFOLD_RETURN_IF_ERROR(Pose(&stored->problem));
    stored->schedule.emplace(PlanSchedule(stored->problem));
    return ReducePlan(std::move(stored));
  });
}

const ReduceDescriptor& ReducePlan::descriptor() const {
  return stored_->descriptor;
}

const ResultSpecs& ReducePlan::results() const {
  return stored_->problem.results;
}

int64_t ReducePlan::workspace_bytes() const {
  return stored_->schedule->sharing.workspace_bytes;
}

StatusOr<std::string> ReducePlan::Describe() const {
  return CatchOutOfMemory([&]() -> StatusOr<std::string> {
    return internal::Describe(stored_->problem, *stored_->schedule);
  });
}

Status ReducePlan::Run(const Operands& operands,
                       const RunContext& context) const {
  const Stored& plan = *stored_;
  if (operands.x == nullptr) return InvalidArgument("the input is missing");
  if ((operands.where != nullptr) != plan.where.has_value()) {
    return InvalidArgument("the plan was made ",
                           plan.where ? "with" : "without", " a mask");
  }
  if (operands.x->spec() != plan.x ||
      (operands.where != nullptr && operands.where->spec() != *plan.where)) {
    return RunWithOtherStrides(plan.problem, operands, context);
  }
  return Execute(plan.problem, *plan.schedule, operands, context);
}

}  // namespace axisfold
