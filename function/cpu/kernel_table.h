// Every op's kernels: their family, and the types for which they are tuned.
//
// A tuned kernel has every loop. A general one has one compact loop for each
// layout, in under half the code. An op or a type starts general, and is tuned
// when a measurement asks for it. CPUs without a tuned target run general
// kernels only.

#ifndef AXISFOLD_FUNCTION_CPU_KERNEL_TABLE_H_
#define AXISFOLD_FUNCTION_CPU_KERNEL_TABLE_H_

#include <cstdint>

#include "function/cpu/kernel.h"
#include "function/cpu/ops/families.h"

namespace axisfold::internal {

// Bit i stands for DType i.
using TypeSet = uint32_t;

template <typename... T>
inline constexpr TypeSet kTypes = (0U | ... |
                                   (1U << static_cast<int>(kDTypeOf<T>)));

inline constexpr TypeSet kFloats = kTypes<Float16, BFloat16, float>;
inline constexpr TypeSet kBytes = kTypes<bool, int8_t, uint8_t>;
inline constexpr TypeSet kShorts = kTypes<int16_t, uint16_t>;
inline constexpr TypeSet kInts = kTypes<int32_t, uint32_t>;
inline constexpr TypeSet kLongs = kTypes<int64_t, uint64_t>;
inline constexpr TypeSet kDoubles = kTypes<double>;
inline constexpr TypeSet kEveryType =
    kFloats | kBytes | kShorts | kInts | kLongs | kDoubles;
// The types whose sums models often ask for.
inline constexpr TypeSet kSummed = kEveryType & ~kTypes<uint32_t>;
// An unsigned integer is its own magnitude, so these share the code of `max` or
// `sum`.
inline constexpr TypeSet kUnsigned =
    kTypes<bool, uint8_t, uint16_t, uint32_t, uint64_t>;

struct KernelRow {
  ReduceOp op;
  const Kernel* (*find)(const KernelRequest&);
  TypeSet tuned;
};

// In the order of kOps. Where rows that share a reducer differ on a type, the
// library holds both forms. topk and select_above keep lists rather than
// states, and have no kernel.
// clang-format off
inline constexpr KernelRow kKernelTable[] = {
    {ReduceOp::kMax,          FindExtremeKernel, kEveryType},
    {ReduceOp::kMin,          FindExtremeKernel, kEveryType},
    {ReduceOp::kSum,          FindSumKernel,     kSummed},
    {ReduceOp::kMean,         FindSumKernel,     kSummed & ~kLongs},
    {ReduceOp::kProd,         FindProductKernel, kFloats | kBytes | kShorts | kTypes<int32_t>},
    {ReduceOp::kAll,          FindExtremeKernel, kFloats | kBytes | kUnsigned},
    {ReduceOp::kAny,          FindExtremeKernel, kFloats | kBytes | kUnsigned},
    {ReduceOp::kArgMax,       FindArgKernel,     kEveryType & ~kLongs},
    {ReduceOp::kArgMin,       FindArgKernel,     kEveryType & ~kLongs},
    {ReduceOp::kMaxWithIndex, FindArgKernel,     kEveryType & ~kLongs},
    {ReduceOp::kMinWithIndex, FindArgKernel,     kEveryType & ~kLongs},
    {ReduceOp::kSumSquare,    FindSumKernel,     kFloats | kBytes | kDoubles},
    {ReduceOp::kL1Norm,       FindSumKernel,     kTypes<float> | (kUnsigned & kSummed)},
    {ReduceOp::kL2Norm,       FindSumKernel,     kFloats | kBytes | kDoubles},
    {ReduceOp::kNormalize,    FindSumKernel,     kFloats},
    {ReduceOp::kVar,          FindMomentKernel,  kEveryType & ~kLongs},
    {ReduceOp::kStd,          FindMomentKernel,  kEveryType & ~kLongs},
    {ReduceOp::kMeanStd,      FindMomentKernel,  kEveryType & ~kLongs},
    {ReduceOp::kMinMax,       FindExtremeKernel, kFloats | kTypes<int8_t, uint8_t>},
    {ReduceOp::kAbsMax,       FindExtremeKernel, kFloats | kBytes | kUnsigned},
    {ReduceOp::kLogSumExp,    FindExpKernel,     kFloats},
    {ReduceOp::kSoftmax,      FindExpKernel,     kFloats},
    {ReduceOp::kLogSoftmax,   FindExpKernel,     kFloats},
    {ReduceOp::kTopK,         nullptr,           0},
    {ReduceOp::kSelectAbove,  nullptr,           0},
};
// clang-format on

enum class Tier : uint8_t { kTuned, kGeneral };

constexpr Tier TierOf(ReduceOp op, DType dtype) {
  const TypeSet tuned = kKernelTable[static_cast<int>(op)].tuned;
  return (tuned >> static_cast<int>(dtype) & 1) != 0 ? Tier::kTuned
                                                     : Tier::kGeneral;
}

// The active target's, on Highway.
inline const Kernel* FindKernel(const KernelRequest& request) {
  return kKernelTable[static_cast<int>(request.op)].find(request);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_KERNEL_TABLE_H_
