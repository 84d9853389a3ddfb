// The states of var, std and mean_std, and the results that come from them.
// They merge by the pairwise update of Chan, Golub and LeVeque.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_
#endif

#include "function/cpu/ops/families.h"
#include "function/cpu/ops/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Two float64 fields each for the mean and for the sum of squared deviations:
// a mean far from zero needs more than 53 bits for its differences to be right.
enum Field { kCount, kMean, kMeanLow, kScatter, kScatterLow, kNumFields };
constexpr int64_t kMaxOutputs = MaxOutputsFor(kNumFields * 8);

// n times the sum of squared deviations.
HWY_INLINE double Spread(double n, double sum, double squares) {
  return n * squares - sum * sum;
}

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

  HWY_NOINLINE void Finish(const States& states,
                           const Finishing& finishing) const override {
    finishing.as_float32 ? FinishAs<float>(states, finishing)
                         : FinishAs<double>(states, finishing);
  }

 protected:
  // Writes results straight from a whole tile's sums, where nothing cancels.
  template <typename Sum>
  static HWY_NOINLINE void FinishSums(const Sum* sums, const Sum* squares,
                                      const Finishing& finishing) {
    finishing.as_float32 ? FinishSumsAs<float>(sums, squares, finishing)
                         : FinishSumsAs<double>(sums, squares, finishing);
  }

  // Sets the counts, and clears the low parts.
  static HWY_NOINLINE void Start(const Tile& tile, const States& states) {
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

  template <typename Out, bool kTakesRoot = true, typename Mean,
            typename Variance>
  static HWY_INLINE void WriteResults(const Finishing& finishing, Mean mean,
                                      Variance variance) {
    const ReduceOp op = finishing.descriptor->op;
    const auto write = [&](int index, auto value) HWY_ATTR {
      Generate<Out>(finishing.results[index], finishing.outputs, value);
    };
    if (op == ReduceOp::kVar) return write(0, variance);
    write(op == ReduceOp::kMeanStd ? 1 : 0, [=](int64_t i) HWY_ATTR {
      return kTakesRoot ? std::sqrt(variance(i)) : variance(i);
    });
    if (op == ReduceOp::kMeanStd) write(0, mean);
  }

  template <typename Out>
  static void FinishAs(const States states, const Finishing& finishing) {
    const auto at = [=](Field field, int64_t i)
                        HWY_ATTR { return states.field<double>(field)[i]; };
    const auto unless_empty = [=](int64_t i, double result) HWY_ATTR {
      return at(kCount, i) > 0 ? result
                               : std::numeric_limits<double>::quiet_NaN();
    };
    WriteResults<Out>(
        finishing,
        [=](int64_t i) HWY_ATTR {
          return unless_empty(i, at(kMean, i) + at(kMeanLow, i));
        },
        [=, ddof = finishing.descriptor->ddof](int64_t i) HWY_ATTR {
          return unless_empty(i,
                              Corrected(at(kScatter, i), at(kScatterLow, i)) /
                                  std::max(at(kCount, i) - ddof, 0.0));
        });
  }

  template <typename Out, typename Sum>
  static void FinishSumsAs(const Sum* sums, const Sum* squares,
                           const Finishing& finishing) {
    const auto n = static_cast<double>(finishing.common_count);
    const double divisor = n * std::max(n - finishing.descriptor->ddof, 0.0);
    if (n == 1) {
      // The variance is 0 or NaN, and so its own root.
      return WriteResults<Out, /*kTakesRoot=*/false>(
          finishing, [=](int64_t i) HWY_ATTR { return sums[i]; },
          [=, scale = 1 / divisor](int64_t i) HWY_ATTR {
            return std::abs(static_cast<double>(sums[i])) * 0 * scale;
          });
    }
    WriteResults<Out>(
        finishing, [=](int64_t i) HWY_ATTR { return sums[i] / n; },
        [=](int64_t i)
            HWY_ATTR { return Spread(n, sums[i], squares[i]) / divisor; });
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_
