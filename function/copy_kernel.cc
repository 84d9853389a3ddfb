// The reduction of one element, for the ops that leave its value as it is.

#include <array>

#include "function/kernel.h"
#include "function/simd/convert.h"
#include "function/validate.h"

namespace axisfold::internal {
namespace {

// It has no state, since its tiles always span the reduced extent.
class CopyKernel final : public Kernel {
 public:
  void Reduce(const Tile&, const States&) const override {}
  void Merge(const States&, const States&, int64_t) const override {}

  void ReduceAndFinish(const Tile& tile, const States&,
                       const Finishing& finishing) const override {
    const Converter convert = FindConverter(input, results[0]);
    const int64_t count = tile.plane_outputs();
    auto* target = static_cast<std::byte*>(finishing.results[0]);
    for (int64_t i = 0; i * count < tile.outputs; ++i) {
      convert(tile.plane(i), target + i * count * SizeOf(results[0]), count);
    }
  }
};

constexpr auto kKernels = [] {
  std::array<std::array<CopyKernel, kNumDTypes>, kNumDTypes> kernels{};
  for (int from = 0; from < kNumDTypes; ++from) {
    for (int to = 0; to < kNumDTypes; ++to) {
      CopyKernel& kernel = kernels[from][to];
      kernel.input = kDTypes[from].dtype;
      kernel.results[0] = kDTypes[to].dtype;
      kernel.field_size = 1;
      kernel.lanes = kMaxLanes;
      kernel.min_row_length = kMaxLanes;
    }
  }
  return kernels;
}();

}  // namespace

const Kernel* FindCopyKernel(ReduceOp op, DType dtype) {
  switch (op) {
    case ReduceOp::kMax:
    case ReduceOp::kMin:
    case ReduceOp::kSum:
    case ReduceOp::kProd:
    case ReduceOp::kMean:
    case ReduceOp::kLogSumExp:
    case ReduceOp::kAll:
    case ReduceOp::kAny: {
      const DType result = ApplyRule(InfoOf(op).results[0].rule, dtype);
      return &kKernels[static_cast<int>(dtype)][static_cast<int>(result)];
    }
    default:
      return nullptr;
  }
}

}  // namespace axisfold::internal
