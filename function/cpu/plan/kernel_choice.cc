#include "function/cpu/plan/kernel_choice.h"

#include <cmath>
#include <optional>

#include "function/cpu/eigen/kernels.h"
#include "function/cpu/kernel_table.h"
#include "function/cpu/loops/depth_limits.h"
#include "function/cpu/ops/copy_kernel.h"
#include "function/cpu/simd/tuned_target.h"
#include "function/problem/empty_result.h"

namespace axisfold::internal {
namespace {

constexpr bool RowsFollowTheOps() {
  for (int i = 0; i < kNumOps; ++i) {
    if (kKernelTable[i].op != kOps[i].op) return false;
  }
  return std::size(kKernelTable) == kNumOps;
}
static_assert(RowsFollowTheOps());

const Kernel* FindCounter() {
  return FindKernel({ReduceOp::kSum, DType::kBool});
}

// Without a tuned target, the general tier is Eigen's where that keeps up. An
// Accumulator cannot have it, since its saved states are the other kernels'.
bool RunsOnEigen(const Problem& problem, const KernelRequest& request) {
  const Backend backend = problem.descriptor.backend;
  if (backend != Backend::kAuto) return backend == Backend::kEigen;
  return !IsTunedTargetActive() && !problem.is_batch() &&
         EigenKeepsUp(request.op, request.dtype);
}

void FindKernelFor(const Problem& problem, KernelRequest request,
                   KernelChoice* choice) {
  const ReduceDescriptor& descriptor = problem.descriptor;
  if (problem.extent == 1 && !problem.is_batch() && !descriptor.quantization &&
      descriptor.backend != Backend::kEigen) {
    if (const std::optional<Copy> copy = FindCopy(descriptor, request)) {
      choice->kernel = copy->kernel;
      choice->kind = KernelKind::kCopy;
      choice->neutral = copy->neutral;
      return;
    }
    // Both are the magnitude, and this takes no root.
    if (request.op == ReduceOp::kL2Norm) request.op = ReduceOp::kL1Norm;
  }
  if (RunsOnEigen(problem, request)) {
    choice->kernel = FindEigenKernel(request.op, request.dtype);
    choice->kind = KernelKind::kEigen;
  } else {
    choice->kernel = FindKernel(request);
    choice->kind = choice->kernel->loops.is_tuned ? KernelKind::kTuned
                                                  : KernelKind::kGeneral;
  }
  choice->neutral = choice->kernel->neutral;
}

void ChooseFinishing(const Problem& problem, KernelChoice* choice) {
  const Kernel& kernel = *choice->kernel;
  const ResultSpecs& results = problem.results;
  choice->tile_dtype = kernel.input;
  if (problem.descriptor.quantization) return;

  const bool narrows_float32 = kernel.sums_in_float32 && !problem.is_batch() &&
                               IsFloat(results.dtypes[0]) &&
                               SizeOf(results.dtypes[0]) == 2 &&
                               problem.extent <= kMaxUnwidenedSum;
  choice->finishes_float32 =
      kernel.finishes_float32 &&
      (results.dtypes[0] == DType::kFloat32 || narrows_float32);
  choice->finishes_result_types =
      choice->finishes_float32
          ? !narrows_float32
          : kernel.results[0] == results.dtypes[0] &&
                (results.count == 1 || kernel.results[1] == results.dtypes[1]);
}

}  // namespace

void ChooseKernel(const Problem& problem, bool masked, KernelChoice* choice) {
  const ReduceDescriptor& descriptor = problem.descriptor;
  KernelRequest request{descriptor.op, ComputedAs(problem.dtype()), masked,
                        descriptor.p,
                        problem.results.dtypes[0] == DType::kFloat64};
  if (descriptor.quantization) {
    // Requantising rounds once, so a mean is divided along with the scales.
    if (request.op == ReduceOp::kMean) request.op = ReduceOp::kSum;
    choice->dequantizes_tiles =
        request.op == ReduceOp::kSumSquare || request.op == ReduceOp::kProd;
    if (choice->dequantizes_tiles) request.dtype = DType::kFloat64;
  }
  FindKernelFor(problem, request, choice);
  ChooseFinishing(problem, choice);
  if (!masked) return;

  // Any other empty result comes from the neutral element.
  choice->fills_empty = choice->kind != KernelKind::kCopy &&
                        !descriptor.quantization &&
                        std::isnan(EmptyResult(descriptor, problem.dtype()));
  if (choice->fills_empty || problem.is_batch() || descriptor.quantization) {
    choice->counter = FindCounter();
  }
}

void ChooseHostKernel(const Problem& problem, const Kernel& kernel,
                      KernelChoice* choice) {
  choice->kernel = &kernel;
  choice->kind = KernelKind::kHost;
  ChooseFinishing(problem, choice);
  if (problem.leaves_out()) choice->counter = FindCounter();
}

}  // namespace axisfold::internal
