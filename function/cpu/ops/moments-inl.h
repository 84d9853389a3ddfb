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

#include "function/cpu/ops/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

constexpr int64_t kMaxMomentOutputs = MaxOutputsFor(kMomentUnit * 8);

// n times the sum of squared deviations.
HWY_INLINE double Spread(double n, double sum, double squares) {
  return n * squares - sum * sum;
}

class MomentKernel : public Kernel {
 public:
  constexpr explicit MomentKernel(bool has_unit) {
    results[0] = results[1] = DType::kFloat64;
    finishes_float32 = true;
    fields = kMomentUnit + (has_unit ? 1 : 0);
    cost = 2;
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    (has_unit() ? MergeFields<true>
                : MergeFields<false>)(into.field<double>(kCount),
                                      into.field<double>(kMean),
                                      into.field<double>(kMeanLow),
                                      into.field<double>(kScatter),
                                      into.field<double>(kScatterLow),
                                      into.field<double>(kMomentUnit), from,
                                      outputs);
  }

  HWY_NOINLINE void Finish(const States& states,
                           const Finishing& finishing) const override {
    if (!has_unit())
      return FinishIn(
          states, [](int64_t) HWY_ATTR { return 1; }, finishing);
    FinishIn(
        states,
        [units = states.field<double>(kMomentUnit)](int64_t i)
            HWY_ATTR { return units[i]; },
        finishing);
  }

 protected:
  bool has_unit() const { return fields > kMomentUnit; }

  // Writes results straight from a whole tile's sums, where nothing cancels.
  template <typename Sum>
  static HWY_NOINLINE void FinishSums(const Sum* sums, const Sum* squares,
                                      const Finishing& finishing) {
    finishing.as_float32 ? FinishSumsAs<float>(sums, squares, finishing)
                         : FinishSumsAs<double>(sums, squares, finishing);
  }

  // Sets the counts, clears the low parts, and makes any units 1.
  HWY_NOINLINE void Start(const Tile& tile, const States& states) const {
    auto* counts = states.field<double>(kCount);
    if (tile.included) {
      std::copy_n(states.field<int64_t>(fields), tile.outputs, counts);
    } else {
      std::fill_n(counts, tile.outputs, static_cast<double>(tile.length));
    }
    std::fill_n(states.field<double>(kMeanLow), tile.outputs, 0.0);
    std::fill_n(states.field<double>(kScatterLow), tile.outputs, 0.0);
    if (has_unit())
      std::fill_n(states.field<double>(kMomentUnit), tile.outputs, 1.0);
  }

 private:
  template <bool kHasUnit>
  static void MergeFields(double* HWY_RESTRICT count, double* HWY_RESTRICT mean,
                          double* HWY_RESTRICT mean_low,
                          double* HWY_RESTRICT scatter,
                          double* HWY_RESTRICT scatter_low,
                          double* HWY_RESTRICT unit, const States from,
                          int64_t outputs) {
    for (int64_t i = 0; i < outputs; ++i) {
      UnitChange change = {1, 1, 1};
      if constexpr (kHasUnit) {
        change = ToLargerUnit(unit[i], from.field<double>(kMomentUnit)[i]);
        unit[i] = change.unit;
        mean[i] *= change.mine;
        mean_low[i] *= change.mine;
        scatter[i] = TimesPower<2>(scatter[i], change.mine);
        scatter_low[i] = TimesPower<2>(scatter_low[i], change.mine);
      }
      const auto other = [&](MomentField field) HWY_ATTR {
        const double value = from.field<double>(field)[i];
        if (field == kCount) return value;
        return field < kScatter ? value * change.theirs
                                : TimesPower<2>(value, change.theirs);
      };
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

  // The mean, the variance and its root are functions of an output.
  template <typename Out, typename Mean, typename Variance, typename Deviation>
  static HWY_INLINE void WriteResults(const Finishing& finishing, Mean mean,
                                      Variance variance, Deviation deviation) {
    const ReduceOp op = finishing.descriptor->op;
    const auto write = [&](int index, auto value) HWY_ATTR {
      Generate<Out>(finishing.results[index], finishing.outputs, value);
    };
    if (op == ReduceOp::kVar) return write(0, variance);
    write(op == ReduceOp::kMeanStd ? 1 : 0, deviation);
    if (op == ReduceOp::kMeanStd) write(0, mean);
  }

  template <typename Unit>
  static void FinishIn(const States states, Unit unit,
                       const Finishing& finishing) {
    const auto at = [=](MomentField field, int64_t i)
                        HWY_ATTR { return states.field<double>(field)[i]; };
    const auto mean = [=](int64_t i) HWY_ATTR {
      return (at(kMean, i) + at(kMeanLow, i)) * unit(i);
    };
    const auto in_units =
        [=, ddof = finishing.descriptor->ddof](int64_t i) HWY_ATTR {
          return Corrected(at(kScatter, i), at(kScatterLow, i)) /
                 std::max(at(kCount, i) - ddof, 0.0);
        };
    const auto variance = [=](int64_t i) HWY_ATTR {
      return TimesPower<2>(in_units(i), unit(i));
    };
    const auto deviation = [=](int64_t i) HWY_ATTR {
      return std::sqrt(in_units(i)) * unit(i);
    };
    finishing.as_float32
        ? WriteResults<float>(finishing, mean, variance, deviation)
        : WriteResults<double>(finishing, mean, variance, deviation);
  }

  template <typename Out, typename Sum>
  static void FinishSumsAs(const Sum* sums, const Sum* squares,
                           const Finishing& finishing) {
    const auto n = static_cast<double>(finishing.common_count);
    const double divisor = n * std::max(n - finishing.descriptor->ddof, 0.0);
    if (n == 1) {
      // Division and roots would take most of the time. The variance is 0, or
      // NaN if the element is not finite or the divisor is 0.
      const auto variance = [=, scale = 1 / divisor](int64_t i) HWY_ATTR {
        return std::abs(static_cast<double>(sums[i])) * 0 * scale;
      };
      return WriteResults<Out>(
          finishing, [=](int64_t i) HWY_ATTR { return sums[i]; }, variance,
          variance);
    }
    const auto variance = [=](int64_t i) HWY_ATTR {
      return Spread(n, sums[i], squares[i]) / divisor;
    };
    WriteResults<Out>(
        finishing, [=](int64_t i) HWY_ATTR { return sums[i] / n; }, variance,
        [=](int64_t i) HWY_ATTR { return std::sqrt(variance(i)); });
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_MOMENTS_INL_H_
