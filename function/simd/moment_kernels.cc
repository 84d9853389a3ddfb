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

  void Finish(const States& states, const Finishing& finishing) const override {
    finishing.as_float32 ? FinishAs<float>(states, finishing)
                         : FinishAs<double>(states, finishing);
  }

 protected:
  // Writes results straight from a whole tile's sums, where nothing cancels.
  template <typename Sum>
  static void FinishSums(const Sum* sums, const Sum* squares,
                         const Finishing& finishing) {
    finishing.as_float32 ? FinishSumsAs<float>(sums, squares, finishing)
                         : FinishSumsAs<double>(sums, squares, finishing);
  }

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

  template <typename Out, typename Mean, typename Variance>
  static HWY_INLINE void WriteResults(const Finishing& finishing, Mean mean,
                                      Variance variance) {
    const ReduceOp op = finishing.descriptor->op;
    const auto write = [&](int index, auto value) HWY_ATTR {
      Generate<Out>(finishing.results[index], finishing.outputs, value);
    };
    if (op == ReduceOp::kVar) return write(0, variance);
    write(op == ReduceOp::kMeanStd ? 1 : 0,
          [=](int64_t i) HWY_ATTR { return std::sqrt(variance(i)); });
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
    WriteResults<Out>(
        finishing, [=](int64_t i) HWY_ATTR { return sums[i] / n; },
        [=](int64_t i)
            HWY_ATTR { return Spread(n, sums[i], squares[i]) / divisor; });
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
      mean[i] = sums[i] / n;
      scatter[i] = Spread(n, sums[i], squares[i]) / n;
    }
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (tile.keep) return Kernel::ReduceAndFinish(tile, states, finishing);
    const Partials<int32_t> sums{states.field<int32_t>(0),
                                 states.field<int32_t>(1)};
    SumBytePowers<T>(tile, sums);
    FinishSums(sums.first, sums.second, finishing);
  }
};

// What lets the sums cancel more than a float64 result could otherwise afford.
enum class Slack {
  kNone,
  kNarrowResult,
  kExactSums,  // Of a few 16-bit integers.
};

// T is float, int32_t or double.
template <typename T>
class FloatMomentKernel : public MomentKernel {
 public:
  constexpr explicit FloatMomentKernel(Slack slack) : slack_(slack) {
    input = kDTypeOf<T>;
    lanes = min_row_length = kLanes<double>;
    max_record_length = MaxRecordLength<PowerSums<T, double>>();
    max_row_length = kSpanVectors * 32 * kLanes<double>;
    max_column_length = 32 * 8;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    double sums[kMaxOutputs];
    double squares[kMaxOutputs];
    Fold(PowerSums<T, double>(), tile, {sums, squares});
    SetStates(tile, sums, squares, states);
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    const bool exact = tile.length == 1 ||
                       (slack_ == Slack::kExactSums && tile.length <= 1024);
    if (sizeof(T) == 8 || tile.keep ||
        !(exact || slack_ == Slack::kNarrowResult)) {
      return Kernel::ReduceAndFinish(tile, states, finishing);
    }
    double sums[kMaxOutputs];
    double squares[kMaxOutputs];
    Fold(PowerSums<T, double>(), tile, {sums, squares});
    FinishSums(sums, squares, finishing);
    if (!exact) RedoCancelled(tile, sums, squares, states, finishing);
  }

 private:
  // How many times the scatter the squares may be. A tile rounds some 64 times,
  // which a float64 result can afford 32 times over.
  double MostCancellation() const {
    return slack_ == Slack::kNarrowResult ? 0x1p20 : 32;
  }

  // Replaces those results alone, so that bits do not depend on neighbours.
  void RedoCancelled(const Tile& tile, const double* sums,
                     const double* squares, const States& states,
                     Finishing finishing) const {
    const auto cancelled = [=, n = static_cast<double>(tile.length),
                            most = MostCancellation()](int64_t i) HWY_ATTR {
      return most * Spread(n, sums[i], squares[i]) < n * squares[i];
    };
    int64_t count = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) count += cancelled(i);
    if (count == 0) return;
    void* const results[2] = {finishing.results[0], finishing.results[1]};
    double careful[2][kMaxOutputs];
    finishing.results[0] = careful[0];
    finishing.results[1] = careful[1];
    SetStates(tile, sums, squares, states);
    Finish(states, finishing);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      for (int r = 0;
           cancelled(i) && r < InfoOf(finishing.descriptor->op).num_results();
           ++r) {
        finishing.as_float32
            ? WriteElement(ReadElement<float>(careful[r], i), results[r], i)
            : WriteElement(careful[r][i], results[r], i);
      }
    }
  }

  void SetStates(const Tile& tile, const double* HWY_RESTRICT sums,
                 const double* HWY_RESTRICT squares,
                 const States& states) const {
    const double most = MostCancellation();
    Start(tile, states);
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    int64_t cancelled = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      mean[i] = sums[i] / std::max(count[i], 1.0);
      scatter[i] = squares[i] - sums[i] * mean[i];
      cancelled += Cancelled(most, mean[i], scatter[i], squares[i]);
    }
    if (tile.length == 1) {
      // One element has no scatter, unless it is not finite.
      for (int64_t i = 0; i < tile.outputs; ++i) {
        scatter[i] = std::abs(mean[i]) * 0;
      }
    } else if (cancelled > 0) {
      Recenter(tile, states, most, squares);
    }
  }

  // Squares that overflow get a second chance too.
  static bool Cancelled(double most, double mean, double scatter,
                        double squares) {
    return !(most * scatter >= squares) & std::isfinite(mean);
  }

  static HWY_NOINLINE void Recenter(const Tile& tile, const States& states,
                                    double most, const double* first_squares) {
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
      const bool redo = Cancelled(most, mean[i], scatter[i], first_squares[i]);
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

  Slack slack_;
};

const Kernel* ChooseMomentKernel(const KernelRequest& request) {
  if (!InfoOf(request.op).has(kTakesDdof)) return nullptr;
  const DType dtype = request.dtype;
  if (dtype == DType::kInt8) return &kInstance<ByteMomentKernel<int8_t>>;
  if (dtype == DType::kUInt8) return &kInstance<ByteMomentKernel<uint8_t>>;
  if (dtype == DType::kBool) return &kInstance<ByteMomentKernel<bool>>;
  // A left-out element may have to hold a float64 mean.
  if (!request.masked && IsFloat(dtype) && SizeOf(dtype) < 8) {
    if (request.has_float64_result)
      return &kInstance<FloatMomentKernel<float>, Slack::kNone>;
    return &kInstance<FloatMomentKernel<float>, Slack::kNarrowResult>;
  }
  if (!request.masked && SizeOf(dtype) == 2)
    return &kInstance<FloatMomentKernel<float>, Slack::kExactSums>;
  if (!request.masked && dtype == DType::kInt32)
    return &kInstance<FloatMomentKernel<int32_t>, Slack::kNone>;
  return &kInstance<FloatMomentKernel<double>, Slack::kNone>;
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
