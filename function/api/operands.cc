#include "function/cpu/plan/schedule.h"

#include "function/cpu/ops/copy_kernel.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/result_writer.h"
#include "function/cpu/run/select_above.h"
#include "function/cpu/run/top_k.h"
#include "sdk/error.h"

namespace axisfold::internal {
namespace {

// Sums up to this long stay in float32 lanes.
constexpr int64_t kMaxShortSum = 52;

Status CheckDense(const MutableTensorView* output, DType dtype) {
  if (output == nullptr) return InvalidArgument("an output is missing");
  if (output->dtype() != dtype) {
    return Error(StatusCode::kInvalidType, "the output is ", output->dtype(),
                 " but the result is ", dtype, "; out_dtype converts it");
  }
  if (!output->spec().is_dense()) {
    return InvalidArgument("the output must be dense, in C order");
  }
  if (output->data() == nullptr && output->num_elements() > 0) {
    return InvalidArgument("the output's data is null");
  }
  return {};
}

// select_above writes as much as its two lists can hold.
__attribute__((noinline)) Status CheckLists(const ResultSpecs& results,
                                            const Operands& operands) {
  for (const MutableTensorView* list : {operands.first, operands.second}) {
    if (list == nullptr) return InvalidArgument("an output is missing");
    AXISFOLD_RETURN_IF_ERROR(list->spec().Validate());
    if (list->rank() != 1 || list->shape() != operands.first->shape()) {
      return InvalidArgument("select_above needs two lists of one length, not ",
                             operands.first->shape(), " and ", list->shape());
    }
  }
  if (operands.count == nullptr) {
    return InvalidArgument("select_above needs a place for its count");
  }
  AXISFOLD_RETURN_IF_ERROR(CheckDense(operands.first, results.dtypes[0]));
  return CheckDense(operands.second, results.dtypes[1]);
}

Status CheckOutput(const ResultSpecs& results, int index,
                   const MutableTensorView* output) {
  if (output != nullptr && output->shape() != results.shape) {
    return InvalidArgument("the output has shape ", output->shape(),
                           " but the result has shape ", results.shape);
  }
  return CheckDense(output, results.dtypes[index]);
}

void FindKernel(KernelRequest request, Program* program) {
  const bool on_eigen = program->descriptor->backend == Backend::kEigen;
  if (program->signature.extent == 1 && !program->is_batch && !on_eigen &&
      !program->descriptor->quantization) {
    if (const std::optional<Copy> copy = FindCopy(request)) {
      program->kernel = copy->kernel;
      program->neutral = copy->neutral;
      return;
    }
    if (request.op == ReduceOp::kL2Norm) request.op = ReduceOp::kL1Norm;
  }
  program->kernel = on_eigen ? FindEigenKernel(request.op, request.dtype)
                             : FindSimdKernel(request);
  program->neutral = program->kernel->neutral;
}

}  // namespace

void ChooseKernel(Program* program) {
  const ReduceDescriptor& descriptor = *program->descriptor;
  KernelRequest request{
      descriptor.op, program->x->dtype, program->masked, descriptor.p,
      program->signature.results.dtypes[0] == DType::kFloat64};
  if (descriptor.quantization) {
    // Requantising rounds once, so a mean is divided along with the scales.
    if (request.op == ReduceOp::kMean) request.op = ReduceOp::kSum;
    program->dequantizes_tiles =
        request.op == ReduceOp::kSumSquare || request.op == ReduceOp::kProd;
    if (program->dequantizes_tiles) request.dtype = DType::kFloat64;
  }
  FindKernel(request, program);
  const Kernel& kernel = *program->kernel;
  program->counts_kept =
      program->masked &&
      (kernel.uses_counts || program->is_batch || descriptor.quantization);
  program->tile_dtype = kernel.input;

  const ResultSpecs& results = program->signature.results;
  const bool plain = !descriptor.quantization;
  const bool narrows_float32 = kernel.sums_in_float32 && !program->is_batch &&
                               IsFloat(results.dtypes[0]) &&
                               SizeOf(results.dtypes[0]) == 2 &&
                               program->signature.extent <= kMaxShortSum;
  program->finishes_float32 =
      plain && kernel.finishes_float32 &&
      (results.dtypes[0] == DType::kFloat32 || narrows_float32);
  program->finishes_in_place =
      (program->finishes_float32 && !narrows_float32) ||
      (plain && kernel.results[0] == results.dtypes[0] &&
       (results.count == 1 || kernel.results[1] == results.dtypes[1]));
}

__attribute__((flatten)) Status Compile(const ReduceDescriptor& descriptor,
                                        const TensorSpec& x,
                                        const TensorSpec* where,
                                        Program* program) {
  AXISFOLD_RETURN_IF_ERROR(
      Validate(descriptor, x, where, &program->signature, program->is_batch));
  program->descriptor = &descriptor;
  program->x = &x;
  program->where = where;
  program->num_results = program->signature.results.num_elements();
  program->x_bytes = FootprintOf(x);
  if (where != nullptr) program->where_bytes = FootprintOf(*where);
  program->masked = where != nullptr || program->signature.extent == 0 ||
                    (descriptor.skip_nan && IsFloat(x.dtype));
  if (!program->has_work()) return {};

  Simplify(descriptor, program->signature, x, where, &program->spaces);
  const OpForm form = program->op().form;
  if (form == OpForm::kTopK || form == OpForm::kSelect) {
    PlanRankingTiles(program);
  } else {
    ChooseKernel(program);
    PlanKernelTiles(program);
  }
  return {};
}

Status BindInputs(const Program& program, const TensorView& x,
                  const TensorView* where, Addresses* addresses) {
  addresses->x = static_cast<const std::byte*>(x.data());
  if (addresses->x == nullptr && program.x_bytes.end > 0) {
    return InvalidArgument("the input's data is null");
  }
  if (where == nullptr) return {};
  addresses->where = static_cast<const std::byte*>(where->data());
  if (addresses->where == nullptr && program.where_bytes.end > 0) {
    return InvalidArgument("the mask's data is null");
  }
  return {};
}

Status BindOutputs(const Program& program, const Operands& operands,
                   Addresses* addresses) {
  const ResultSpecs& results = program.signature.results;
  const MutableTensorView* outputs[2] = {operands.first, operands.second};
  const bool lists = program.op().form == OpForm::kSelect;
  if (lists) AXISFOLD_RETURN_IF_ERROR(CheckLists(results, operands));
  if (results.count == 1 && operands.second != nullptr) {
    return InvalidArgument(program.op().name, " has one result, not two");
  }
  const int64_t size = lists ? outputs[0]->shape()[0] : program.num_results;
  Footprint bytes[2];
  for (int i = 0; i < results.count; ++i) {
    if (!lists) AXISFOLD_RETURN_IF_ERROR(CheckOutput(results, i, outputs[i]));
    auto* data = static_cast<std::byte*>(outputs[i]->data());
    bytes[i].end = size * SizeOf(results.dtypes[i]);
    if (Overlap(data, bytes[i], addresses->x, program.x_bytes) ||
        Overlap(data, bytes[i], addresses->where, program.where_bytes)) {
      return InvalidArgument("the output overlaps the input");
    }
    if (i == 1 && Overlap(data, bytes[1], addresses->results[0], bytes[0])) {
      return InvalidArgument("the two outputs overlap");
    }
    addresses->results[i] = data;
  }
  return {};
}

__attribute__((flatten)) Status Execute(const Program& program,
                                        const Operands& operands,
                                        const RunContext& context) {
  Addresses addresses;
  AXISFOLD_RETURN_IF_ERROR(
      BindInputs(program, *operands.x, operands.where, &addresses));
  AXISFOLD_RETURN_IF_ERROR(BindOutputs(program, operands, &addresses));
  if (program.is_one_tile) {
    WriteOnlyTile(program, addresses);
    return {};
  }
  const OpForm form = program.op().form;
  if (form == OpForm::kSelect) {
    *operands.count = RunSelectAbove(
        program, addresses, operands.first->shape()[0], context.executor);
    return {};
  }
  if (!program.has_work()) return {};
  if (form == OpForm::kTopK) return RunTopK(program, addresses, context);
  return RunKernel(program, addresses, ResultWriter(program, addresses),
                   context);
}

int64_t WorkspaceBytes(const Program& program) {
  if (!program.has_work()) return 0;
  return program.op().form == OpForm::kTopK ? TopKWorkspaceBytes(program)
                                            : KernelWorkspaceBytes(program);
}

}  // namespace axisfold::internal
