// var, std and mean_std. A tile gives the sums of its elements and of their
// squares, in one pass. Where those would cancel, a second pass over the tile,
// now in cache, measures from the first one's mean. Tiles then merge by the
// pairwise update of Chan, Golub and LeVeque.

#include "function/simd/families.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/moment_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/simd/power_sums-inl.h"
#include "function/simd/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// Two float64 fields each for the mean and for the sum of squared deviations:
// a mean far from zero needs more than 53 bits for its differences to be right.
enum Field { kCount, kMean, kMeanLow, kScatter, kScatterLow, kNumFields };
constexpr int64_t kMaxOutputs = MaxOutputsFor(kNumFields * 8);

class MomentKernel : public Kernel {
 public:
  constexpr MomentKernel() {
    results[0] = results[1] = DType::kFloat64;
    finishes_float32 = true;
    fields = kNumFields;
    cost = 2;
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    MergeFields(into.field<double>(kCount), into.field<double>(kMean),
                into.field<double>(kMeanLow), into.field<double>(kScatter),
                into.field<double>(kScatterLow), from, outputs);
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    finishing.as_float32 ? FinishAs<float>(states, finishing)
                         : FinishAs<double>(states, finishing);
  }

 protected:
  // Sets the counts, and clears the low parts.
  static void Start(const Tile& tile, const States& states) {
    auto* counts = states.field<double>(kCount);
    if (tile.keep) {
      std::copy_n(states.field<int64_t>(kNumFields), tile.outputs, counts);
    } else {
      std::fill_n(counts, tile.outputs, static_cast<double>(tile.length));
    }
    std::fill_n(states.field<double>(kMeanLow), tile.outputs, 0.0);
    std::fill_n(states.field<double>(kScatterLow), tile.outputs, 0.0);
  }

 private:
  static void MergeFields(double* HWY_RESTRICT count, double* HWY_RESTRICT mean,
                          double* HWY_RESTRICT mean_low,
                          double* HWY_RESTRICT scatter,
                          double* HWY_RESTRICT scatter_low, const States from,
                          int64_t outputs) {
    for (int64_t i = 0; i < outputs; ++i) {
      const auto other = [&](Field field)
                             HWY_ATTR { return from.field<double>(field)[i]; };
      const double total = count[i] + other(kCount);
      const double weight = other(kCount) / std::max(total, 1.0);
      const double delta =
          (other(kMean) - mean[i]) + (other(kMeanLow) - mean_low[i]);
      const double between = delta * (count[i] * weight) * delta;
      scatter_low[i] += other(kScatterLow) +
                        AddWithError(scatter[i], other(kScatter) + between);

      // Stepping from the heavier side keeps the step, and its error, small.
      const bool from_other = weight > 0.5;
      const double step = delta * (from_other ? -count[i] / total : weight);
      double high = from_other ? other(kMean) : mean[i];
      const double low = (from_other ? other(kMeanLow) : mean_low[i]) +
                         AddWithError(high, step);
      const bool finite = std::isfinite(delta);
      mean[i] = finite ? high : mean[i] + other(kMean);
      mean_low[i] = finite ? low : 0;
      count[i] = total;
    }
  }

  template <typename Out>
  static void FinishAs(const States& states, const Finishing& finishing) {
    const ReduceOp op = finishing.descriptor->op;
    const auto at = [=](Field field, int64_t i)
                        HWY_ATTR { return states.field<double>(field)[i]; };
    const auto write = [&](int index, auto value) HWY_ATTR {
      Generate<Out>(
          finishing.results[index], finishing.outputs, [=](int64_t i) HWY_ATTR {
            const double result = value(i);
            return at(kCount, i) > 0 ? result
                                     : std::numeric_limits<double>::quiet_NaN();
          });
    };
    const auto variance =
        [=, ddof = finishing.descriptor->ddof](int64_t i) HWY_ATTR {
          return Corrected(at(kScatter, i), at(kScatterLow, i)) /
                 std::max(at(kCount, i) - ddof, 0.0);
        };
    if (op == ReduceOp::kVar) return write(0, variance);
    write(op == ReduceOp::kMeanStd ? 1 : 0,
          [=](int64_t i) HWY_ATTR { return std::sqrt(variance(i)); });
    if (op != ReduceOp::kMeanStd) return;
    write(0,
          [=](int64_t i) HWY_ATTR { return at(kMean, i) + at(kMeanLow, i); });
  }
};

// Both sums are exact, and so is their combination: nothing cancels.
template <typename T>
class ByteMomentKernel : public MomentKernel {
 public:
  constexpr ByteMomentKernel() {
    input = kDTypeOf<T>;
    lanes = min_row_length = kLanes<int16_t>;
    max_row_length = max_column_length = 1 << 15;
    max_record_length = MaxRecordLength<PowerSums<T, int32_t>>();
    cost = 4;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    int32_t sums[kMaxOutputs];
    int32_t squares[kMaxOutputs];
    SumBytePowers<T>(tile, {sums, squares});
    Start(tile, states);
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const double n = std::max(count[i], 1.0);
      const double sum = sums[i];
      mean[i] = sum / n;
      scatter[i] = (n * squares[i] - sum * sum) / n;
    }
  }
};

// T is float, int32_t or double.
template <typename T>
class FloatMomentKernel : public MomentKernel {
 public:
  constexpr FloatMomentKernel() {
    input = kDTypeOf<T>;
    lanes = min_row_length = kLanes<double>;
    max_record_length = MaxRecordLength<PowerSums<T, double>>();
    max_row_length = kSpanVectors * 32 * kLanes<double>;
    max_column_length = 32 * kLinesAtOnce<PowerSums<T, double>>;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    double sums[kMaxOutputs];
    double squares[kMaxOutputs];
    Fold(PowerSums<T, double>(), tile, {sums, squares});
    Start(tile, states);
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    int64_t cancelled = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      mean[i] = sums[i] / std::max(count[i], 1.0);
      scatter[i] = squares[i] - sums[i] * mean[i];
      cancelled += Cancelled(mean[i], scatter[i], squares[i]);
    }
    if (tile.length == 1) {
      // One element has no scatter, unless it is not finite.
      for (int64_t i = 0; i < tile.outputs; ++i) {
        scatter[i] = std::abs(mean[i]) * 0;
      }
    } else if (cancelled > 0) {
      Recenter(tile, states, squares);
    }
  }

 private:
  // A tile rounds some 64 times. A float64 result can afford that 32 times
  // over. Squares that overflow get a second chance too.
  static bool Cancelled(double mean, double scatter, double squares) {
    return !(32 * scatter >= squares) & std::isfinite(mean);
  }

  static HWY_NOINLINE void Recenter(const Tile& tile, const States& states,
                                    const double* first_squares) {
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    const double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT mean_low = states.field<double>(kMeanLow);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    if constexpr (std::is_same_v<T, double>) {
      if (tile.keep) CenterLeftOut(tile, mean);
    }
    CenteredPowerSums<T> reducer{};
    reducer.centers = mean;
    double sums[kMaxOutputs];
    double squares[kMaxOutputs];
    Fold(reducer, tile, {sums, squares});
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const bool redo = Cancelled(mean[i], scatter[i], first_squares[i]);
      const double offset = sums[i] / count[i];
      const double centered = std::max(squares[i] - sums[i] * offset, 0.0);
      mean_low[i] = redo ? offset : 0;
      scatter[i] =
          redo ? (std::isinf(squares[i]) ? squares[i] : centered) : scatter[i];
    }
  }

  static void CenterLeftOut(const Tile& tile, const double* centers) {
    auto* values = reinterpret_cast<double*>(const_cast<std::byte*>(tile.data));
    const bool rows = tile.layout == Layout::kRows;
    for (int64_t line = 0, at = 0; line < tile.lines(); ++line) {
      for (int64_t i = 0; i < tile.width(); ++i, ++at) {
        const double center = centers[rows ? line : i];
        values[at] = tile.keep[at] ? values[at] : center;
      }
    }
  }
};

const Kernel* ChooseMomentKernel(const KernelRequest& request) {
  if (!InfoOf(request.op).has(kTakesDdof)) return nullptr;
  const DType dtype = request.dtype;
  if (dtype == DType::kInt8) return &kInstance<ByteMomentKernel<int8_t>>;
  if (dtype == DType::kUInt8) return &kInstance<ByteMomentKernel<uint8_t>>;
  if (dtype == DType::kBool) return &kInstance<ByteMomentKernel<bool>>;
  // A left-out element may have to hold a float64 mean.
  if (!request.masked && (SizeOf(dtype) == 2 || dtype == DType::kFloat32)) {
    return &kInstance<FloatMomentKernel<float>>;
  }
  if (!request.masked && dtype == DType::kInt32)
    return &kInstance<FloatMomentKernel<int32_t>>;
  return &kInstance<FloatMomentKernel<double>>;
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
