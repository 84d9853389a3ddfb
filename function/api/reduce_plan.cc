#include "axisfold/reduce_plan.h"

#include <optional>

#include "function/cpu/plan/schedule.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

// A program, with the things that it points to.
struct StoredProgram {
  ReduceDescriptor descriptor;
  TensorSpec x;
  std::optional<TensorSpec> where;
  internal::Program program;
};

Status CheckSameShape(const char* role, const TensorSpec& planned,
                      const TensorSpec& given) {
  if (planned.dtype == given.dtype && planned.shape == given.shape) return {};
  return Error(planned.dtype == given.dtype ? StatusCode::kInvalidArgument
                                            : StatusCode::kInvalidType,
               "the ", role, " is ", given.dtype, " of shape ", given.shape,
               " but the plan is for ", planned.dtype, " of shape ",
               planned.shape);
}

Status RunWithOtherStrides(const internal::Program& planned,
                           const Operands& operands,
                           const RunContext& context) {
  const TensorSpec& x = operands.x->spec();
  const TensorSpec* where = operands.where ? &operands.where->spec() : nullptr;
  AXISFOLD_RETURN_IF_ERROR(CheckSameShape("input", *planned.x, x));
  if (where != nullptr) {
    AXISFOLD_RETURN_IF_ERROR(CheckSameShape("mask", *planned.where, *where));
  }
  internal::Program program;
  AXISFOLD_RETURN_IF_ERROR(Compile(*planned.descriptor, x, where, &program));
  return Execute(program, operands, context);
}

}  // namespace

StatusOr<ReducePlan> ReducePlan::Create(const ReduceDescriptor& descriptor,
                                        const TensorSpec& x,
                                        const TensorSpec* where) {
  return CatchOutOfMemory([&]() -> StatusOr<ReducePlan> {
    const auto stored = std::make_shared<StoredProgram>();
    stored->descriptor = descriptor;
    stored->x = x;
    if (where != nullptr) stored->where = *where;
    AXISFOLD_RETURN_IF_ERROR(Compile(stored->descriptor, stored->x,
                                     where ? &*stored->where : nullptr,
                                     &stored->program));
    return ReducePlan({stored, &stored->program});
  });
}

const ReduceDescriptor& ReducePlan::descriptor() const {
  return *program_->descriptor;
}

const ResultSpecs& ReducePlan::results() const {
  return program_->signature.results;
}

int64_t ReducePlan::workspace_bytes() const {
  return WorkspaceBytes(*program_);
}

Status ReducePlan::Run(const Operands& operands,
                       const RunContext& context) const {
  const internal::Program& program = *program_;
  if (operands.x == nullptr) return InvalidArgument("the input is missing");
  if ((operands.where == nullptr) != (program.where == nullptr)) {
    return InvalidArgument("the plan was made ",
                           program.where ? "with" : "without", " a mask");
  }
  if (operands.x->spec() != *program.x ||
      (operands.where != nullptr && operands.where->spec() != *program.where)) {
    return RunWithOtherStrides(program, operands, context);
  }
  return Execute(program, operands, context);
}

}  // namespace axisfold
