// var, std and mean_std.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/moment_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/float_moments-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// Both sums are exact, and so is their combination: nothing cancels.
template <typename T>
class ByteMomentKernel : public MomentKernel {
 public:
  constexpr ByteMomentKernel() : MomentKernel(/*has_unit=*/false) {
    input = kDTypeOf<T>;
    loops = LoopsOf<PowerSums<T, int32_t>, ByteRowPowerSums<T>>();
    loops.max_row_length = loops.max_column_length = kMaxInt32Terms;
    loops.min_line_pair_width = kMinLinePairWidth;
    cost = 4;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    int32_t sums[kMaxMomentOutputs];
    int32_t squares[kMaxMomentOutputs];
    SumBytePowers<T>(tile, {sums, squares});
    Start(tile, states);
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const double n = std::max(count[i], 1.0);
      mean[i] = sums[i] / n;
      scatter[i] = Spread(n, sums[i], squares[i]) / n;
    }
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (tile.included) return Kernel::ReduceAndFinish(tile, states, finishing);
    const Partials<int32_t> sums{states.field<int32_t>(0),
                                 states.field<int32_t>(1)};
    SumBytePowers<T>(tile, sums);
    FinishSums(sums.first, sums.second, finishing);
  }
};

// For elements of type Stored, in tiles of T.
template <typename Stored, typename T, ElementKind kKind = ElementKind::kPlain>
constexpr const Kernel* kFloatMoments =
    &kInstance<FloatMomentKernel<kTierOf<ReduceOp::kVar, Stored>, T>, kKind>;

const Kernel* ChooseMomentKernel(const KernelRequest& request) {
  const DType dtype = request.dtype;
  if constexpr (!kIsGeneralTarget) {
    if (dtype == DType::kInt8) return &kInstance<ByteMomentKernel<int8_t>>;
    if (dtype == DType::kUInt8) return &kInstance<ByteMomentKernel<uint8_t>>;
    if (dtype == DType::kBool) return &kInstance<ByteMomentKernel<bool>>;
  }
  if (dtype == DType::kInt64)
    return kFloatMoments<int64_t, uint64_t, ElementKind::kSignedLongs>;
  if (dtype == DType::kUInt64) return kFloatMoments<uint64_t, uint64_t>;
  if (dtype == DType::kFloat64)
    return kFloatMoments<double, double, ElementKind::kFloat64>;

  const bool is_narrow = IsFloat(dtype) && !request.has_float64_result;
  // In a masked tile, a left-out element may have to hold a float64 mean.
  if constexpr (!kIsGeneralTarget) {
    if (!request.masked && dtype != DType::kUInt32) {
      if (dtype == DType::kInt32) return kFloatMoments<int32_t, int32_t>;

      if (!IsFloat(dtype))
        return kFloatMoments<int16_t, float, ElementKind::kShortIntegers>;
      return is_narrow ? kFloatMoments<float, float, ElementKind::kNarrowResult>
                       : kFloatMoments<float, float>;
    }
  }
  return is_narrow ? kFloatMoments<double, double, ElementKind::kNarrowResult>
                   : kFloatMoments<double, double>;
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseMomentKernel);

const Kernel* FindMomentKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseMomentKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
