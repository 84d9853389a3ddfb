// logsumexp, softmax and log_softmax. Each tile finds its own maximum and sums
// exp(x - maximum) while it is in cache, so memory is read once.

#include "function/simd/families.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/exp_kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, as every per-target header must be.
#include <hwy/contrib/math/math-inl.h>

#include "function/simd/exp-inl.h"
#include "function/simd/orders-inl.h"
#include "function/simd/sums-inl.h"
#include "function/simd/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

enum Field { kPeak, kSum, kSumLow, kNumFields };
constexpr int64_t kMaxOutputs = MaxOutputsFor(kNumFields * 8);
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

template <typename T>
struct ExpSum : Centered<Sum<T, Term::kValue, T, double>, T> {
  Vector<T> Neutral() const {
    return hn::Set(Tag<T>(), -std::numeric_limits<T>::infinity());
  }
  Vector<T> Lift(Vector<T> x, int64_t) const {
    return ExpNonPositive(hn::Sub(x, this->center));
  }
};

// Applies `function` to an array that is padded as States are.
template <typename Function>
HWY_INLINE void Transform(double* values, int64_t count, Function function) {
  const Tag<double> d;
  std::fill_n(values + count, -count & (kLanes<double> - 1), 1.0);
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    hn::StoreU(function(hn::LoadU(d, values + i)), d, values + i);
  }
}

// Reads the sums of exp(x - peak) into `sums`, or their logarithms.
HWY_NOINLINE void ReadSums(States states, int64_t outputs, bool as_logarithms,
                           double* sums) {
  Generate<double>(sums, outputs, [=](int64_t i) HWY_ATTR {
    return states.field<double>(kSum)[i] + states.field<double>(kSumLow)[i];
  });
  if (!as_logarithms) return;
  Transform(sums, outputs,
            [](auto sum) HWY_ATTR { return hn::Log(Tag<double>(), sum); });
}

// T is float or double. Where the peak is not finite it decides the result
// alone, and the sum is 1.
template <typename T>
class ExpKernel : public Kernel {
 public:
  constexpr explicit ExpKernel(OpForm form) {
    input = kDTypeOf<T>;
    finishes_float32 = form == OpForm::kReduce;
    results[0] = form == OpForm::kReduce ? DType::kFloat64 : input;
    neutral = kOrder.bottom_bits();
    fields = kNumFields;
    max_row_length = 1 << 18;
    max_column_length = 1024;
    lanes = kLanes<T>;
    min_row_length = 4 * lanes;
    rereads = true;
    cost = form == OpForm::kReduce ? 4 : 6;
  }

  void Reduce(const Tile& tile, States states) const override {
    T peaks[kMaxOutputs];
    Fold(Extreme<FloatOrder<T>>(kOrder), tile, {peaks});
    ExpSum<T> reducer{};
    reducer.centers = peaks;
    double* HWY_RESTRICT sums = states.field<double>(kSum);
    Fold(reducer, tile, {sums});
    std::copy_n(peaks, tile.outputs, states.field<double>(kPeak));
    std::fill_n(states.field<double>(kSumLow), tile.outputs, 0.0);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      sums[i] = std::isfinite(peaks[i]) ? sums[i] : 1;
    }
  }

  // The side with the lower peak is scaled down to the other's.
  void Merge(States into, States from, int64_t outputs) const override {
    double* HWY_RESTRICT peak = into.field<double>(kPeak);
    double* HWY_RESTRICT sum = into.field<double>(kSum);
    double* HWY_RESTRICT low = into.field<double>(kSumLow);
    const auto other = [=](Field field, int64_t i)
                           HWY_ATTR { return from.field<double>(field)[i]; };
    double scales[kMaxOutputs];
    Generate<double>(scales, outputs, [=](int64_t i) HWY_ATTR {
      const double gap = std::abs(peak[i] - other(kPeak, i));
      return std::isnan(gap) ? -std::numeric_limits<double>::infinity() : -gap;
    });
    Transform(scales, outputs,
              [](auto gap) HWY_ATTR { return ExpNonPositive(gap); });
    for (int64_t i = 0; i < outputs; ++i) {
      const bool rises = FloatOrder<double>::Beats(other(kPeak, i), peak[i]);
      const double mine = rises ? scales[i] : 1;
      const double theirs = rises ? 1 : scales[i];
      peak[i] = rises ? other(kPeak, i) : peak[i];
      sum[i] *= mine;
      low[i] = low[i] * mine + other(kSumLow, i) * theirs +
               AddWithError(sum[i], other(kSum, i) * theirs);
    }
  }

  void Finish(States states, const Finishing& finishing) const override {
    double logs[kMaxOutputs];
    ReadSums(states, finishing.outputs, true, logs);
    const auto result =
        [&logs, peak = states.field<double>(kPeak)](int64_t i)
            HWY_ATTR { return std::isnan(peak[i]) ? kNan : peak[i] + logs[i]; };
    finishing.as_float32
        ? Generate<float>(finishing.results[0], finishing.outputs, result)
        : Generate<double>(finishing.results[0], finishing.outputs, result);
  }

  void Map(const Tile& tile, States states, const ReduceDescriptor& descriptor,
           MapTarget target) const override {
    const bool logarithms = descriptor.op == ReduceOp::kLogSoftmax;
    T peaks[kMaxOutputs];
    double sums[kMaxOutputs];
    T terms[kMaxOutputs];
    std::copy_n(states.field<double>(kPeak), tile.outputs, peaks);
    ReadSums(states, tile.outputs, logarithms, sums);
    Terms(peaks, sums, tile.outputs, !logarithms, terms);
    if (logarithms) {
      MapElements<T>(tile, peaks, terms, target,
                     [](auto x, auto peak, auto log)
                         HWY_ATTR { return hn::Sub(hn::Sub(x, peak), log); });
    } else {
      MapElements<T>(tile, peaks, terms, target,
                     [](auto x, auto peak, auto scale) HWY_ATTR {
                       return hn::Mul(ExpNonPositive(hn::Sub(x, peak)), scale);
                     });
    }
  }

  // Softmax keeps the exponentials in the target, and so takes each only once.
  void ReduceAndMap(const Tile& tile, States states,
                    const ReduceDescriptor& descriptor,
                    MapTarget target) const override {
    if (descriptor.op != ReduceOp::kSoftmax) {
      return Kernel::ReduceAndMap(tile, states, descriptor, target);
    }
    T* peaks = states.field<T>(0);
    auto* sums = states.field<double>(1);
    T* scales = states.field<T>(2);
    Fold(Extreme<FloatOrder<T>>(kOrder), tile, {peaks});
    MapElements<T>(tile, peaks, peaks, target,
                   [](auto x, auto peak, auto)
                       HWY_ATTR { return ExpNonPositive(hn::Sub(x, peak)); });
    const Tile exps{target.data, target.stride, tile.outputs, tile.length,
                    tile.layout};
    Fold(Sum<T, Term::kValue, T, double>(), exps, {sums});
    Terms(peaks, sums, tile.outputs, true, scales);
    MapElements<T>(exps, scales, scales, target,
                   [](auto exp, auto scale, auto)
                       HWY_ATTR { return hn::Mul(exp, scale); });
  }

 private:
  static constexpr FloatOrder<T> kOrder{kDTypeOf<T>, true};

  // What a map applies to each output's elements: NaN if it has no finite peak.
  static void Terms(const T* peaks, const double* sums, int64_t outputs,
                    bool reciprocals, T* terms) {
    Generate<T>(terms, outputs, [=](int64_t i) HWY_ATTR {
      const auto sum = static_cast<T>(sums[i]);
      const T term = reciprocals ? 1 / sum : sum;
      return std::isfinite(peaks[i]) ? term : static_cast<T>(kNan);
    });
  }
};

const Kernel* ChooseExpKernel(const KernelRequest& request) {
  const bool narrow = IsFloat(request.dtype) && SizeOf(request.dtype) < 8;
  switch (request.op) {
    case ReduceOp::kLogSumExp:
      if (narrow) return &kInstance<ExpKernel<float>, OpForm::kReduce>;
      return &kInstance<ExpKernel<double>, OpForm::kReduce>;
    case ReduceOp::kSoftmax:
    case ReduceOp::kLogSoftmax:
      if (narrow) return &kInstance<ExpKernel<float>, OpForm::kMap>;
      return &kInstance<ExpKernel<double>, OpForm::kMap>;
    default:
      return nullptr;
  }
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseExpKernel);

const Kernel* FindExpKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseExpKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
