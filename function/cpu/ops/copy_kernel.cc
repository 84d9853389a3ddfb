#include "function/cpu/ops/copy_kernel.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "axisfold/cast.h"
#include "function/cpu/simd/convert.h"
#include "function/problem/empty_result.h"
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
    if (tile.included == nullptr) {
      std::memset(target, 0, tile.outputs * sizeof(int64_t));
      return;
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      WriteElement(-int64_t{tile.included[i] == 0}, target, i);
    }
  }
};

// What a copy does to the type of its elements.
constexpr ResultRule kRules[] = {ResultRule::kSame, ResultRule::kTotal,
                                 ResultRule::kReal, ResultRule::kTruth,
                                 ResultRule::kIndex};

// By the tile's type, the first result's rule, and whether an index follows.
const Kernel* KernelFor(DType input, ResultRule rule, bool has_index) {
  using ByRule = std::array<CopyKernel, 2 * std::size(kRules)>;
  static constexpr auto kKernels = [] {
    std::array<ByRule, kNumDTypes> all;
    for (int type = 0; type < kNumDTypes; ++type) {
      for (size_t i = 0; i < all[type].size(); ++i) {
        CopyKernel& kernel = all[type][i];
        kernel.input = kDTypes[type].dtype;
        kernel.results[0] = kRules[i / 2] == ResultRule::kIndex
                                ? DType::kInt64
                                : ApplyRule(kRules[i / 2], kernel.input);
        kernel.results[1] = i % 2 == 1 ? DType::kInt64 : kernel.results[0];
        kernel.field_size = 1;
        kernel.loops.lanes = kernel.loops.min_row_length = kMaxLanes;
      }
    }
    return all;
  }();
  const auto row =
      std::find(std::begin(kRules), std::end(kRules), rule) - kRules;
  return &kKernels[static_cast<int>(input)][2 * row + (has_index ? 1 : 0)];
}

bool GivesTheElementBack(ReduceOp op) {
  const ResultRule rule = InfoOf(op).results[0].rule;
  return InfoOf(op).has(kHasFunctor) || rule == ResultRule::kSame ||
         rule == ResultRule::kIndex || op == ReduceOp::kLogSumExp;
}

}  // namespace

std::optional<Copy> FindCopy(const ReduceDescriptor& descriptor,
                             const KernelRequest& request) {
  // No one integer stands for both ends of an empty range.
  if (!GivesTheElementBack(request.op) ||
      (request.masked && request.op == ReduceOp::kMinMax &&
       !IsFloat(request.dtype))) {
    return std::nullopt;
  }
  const OpInfo& op = InfoOf(request.op);
  const ResultRule rule = op.results[0].rule;
  // A left-out element must be able to hold the empty result.
  const DType input = request.masked && rule == ResultRule::kReal
                          ? ApplyRule(rule, request.dtype)
                          : request.dtype;
  Copy copy{KernelFor(input, rule, op.has_index())};
  if (request.masked) {
    copy.neutral = BitsOf(EmptyResult(descriptor, request.dtype), input);
  }
  return copy;
}

}  // namespace axisfold::internal
