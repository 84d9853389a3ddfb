#include "function/cpu/ops/copy_kernel.h"

#include <array>
#include <cstring>
#include <limits>

#include "axisfold/cast.h"
#include "function/cpu/simd/convert.h"
#include "function/problem/validate.h"

namespace axisfold::internal {
namespace {

// It has no state, since its tiles always span the reduced extent.
class CopyKernel final : public Kernel {
 public:
  void Reduce(const Tile&, const States&) const override {}
  void Merge(const States&, const States&, int64_t) const override {}

  void ReduceAndFinish(const Tile& tile, const States&,
                       const Finishing& finishing) const override {
    const OpInfo& op = InfoOf(finishing.descriptor->op);
    for (int i = 0; i < op.num_results(); ++i) {
      auto* target = static_cast<std::byte*>(finishing.results[i]);
      op.results[i].rule == ResultRule::kIndex ? WriteIndices(tile, target)
                                               : WriteValues(tile, target);
    }
  }

 private:
  void WriteValues(const Tile& tile, std::byte* target) const {
    const Converter convert = FindConverter(input, results[0]);
    const int64_t count = tile.plane_outputs();
    for (int64_t i = 0; i * count < tile.outputs; ++i) {
      convert(tile.plane(i), target + i * count * SizeOf(results[0]), count);
    }
  }

  static void WriteIndices(const Tile tile, std::byte* __restrict target) {
    if (tile.keep == nullptr) {
      std::memset(target, 0, tile.outputs * sizeof(int64_t));
      return;
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      WriteElement(-int64_t{tile.keep[i] == 0}, target, i);
    }
  }
};

// By the types of the tile and of the first result, and whether an index
// follows.
constexpr auto kKernels = [] {
  std::array<std::array<std::array<CopyKernel, 2>, kNumDTypes>, kNumDTypes>
      kernels{};
  for (int from = 0; from < kNumDTypes; ++from) {
    for (int to = 0; to < kNumDTypes; ++to) {
      for (int has_index = 0; has_index < 2; ++has_index) {
        CopyKernel& kernel = kernels[from][to][has_index];
        kernel.input = kDTypes[from].dtype;
        kernel.results[0] = kDTypes[to].dtype;
        kernel.results[1] = has_index ? DType::kInt64 : kernel.results[0];
        kernel.field_size = 1;
        kernel.lanes = kernel.min_row_length = kMaxLanes;
        kernel.uses_counts = false;
      }
    }
  }
  return kernels;
}();

// The result of no elements, if `op` gives one element back.
std::optional<double> EmptyResult(ReduceOp op, DType dtype) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  switch (op) {
    case ReduceOp::kSum:
    case ReduceOp::kAny:
    case ReduceOp::kArgMax:
    case ReduceOp::kArgMin:
      return 0;
    case ReduceOp::kProd:
    case ReduceOp::kAll:
      return 1;
    case ReduceOp::kMean:
      return kNan;
    case ReduceOp::kLogSumExp:
      return -kInfinity;
    case ReduceOp::kMax:
    case ReduceOp::kMaxWithIndex:
    case ReduceOp::kMinMax:
      return IsFloat(dtype) ? kNan : dtype == DType::kBool ? 0 : -kInfinity;
    case ReduceOp::kMin:
    case ReduceOp::kMinWithIndex:
      return IsFloat(dtype) ? kNan : kInfinity;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<Copy> FindCopy(const KernelRequest& request) {
  const std::optional<double> empty = EmptyResult(request.op, request.dtype);
  // No one integer stands for both ends of an empty range.
  if (!empty || (request.masked && request.op == ReduceOp::kMinMax &&
                 !IsFloat(request.dtype))) {
    return std::nullopt;
  }
  const OpInfo& op = InfoOf(request.op);
  const ResultRule rule = op.results[0].rule;
  const DType result = rule == ResultRule::kIndex
                           ? DType::kInt64
                           : ApplyRule(rule, request.dtype);
  // A left-out element must be able to hold the empty result.
  const DType input =
      request.masked && rule == ResultRule::kReal ? result : request.dtype;
  Copy copy{&kKernels[static_cast<int>(input)][static_cast<int>(result)]
                     [op.has_index()]};
  if (request.masked)
    FindConverter(DType::kFloat64, input)(&*empty, &copy.neutral, 1);
  return copy;
}

}  // namespace axisfold::internal
