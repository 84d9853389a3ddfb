// var, std and mean_std. A tile gives the sums of its elements and of their
// squares, in one pass. Where those would cancel, a second pass over the tile,
// now in cache, measures from the first one's mean.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/moment_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/moments-inl.h"
#include "function/cpu/ops/power_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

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
    max_column_length = 32 * 8;  // Sweeps of eight lines.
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
    if (std::is_same_v<T, float> && !exact)
      RedoCancelled(tile, sums, squares, states, finishing);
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
    const int size = finishing.as_float32 ? sizeof(float) : sizeof(double);
    for (int r = 0; r < InfoOf(finishing.descriptor->op).num_results(); ++r) {
      for (int64_t i = 0; i < tile.outputs; ++i) {
        if (!cancelled(i)) continue;
        std::memcpy(static_cast<std::byte*>(results[r]) + i * size,
                    static_cast<std::byte*>(finishing.results[r]) + i * size,
                    size);
      }
    }
  }

  HWY_NOINLINE void SetStates(const Tile& tile, const double* HWY_RESTRICT sums,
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
      const double from_sums = squares[i] - sums[i] * mean[i];
      // One element has no scatter, unless it is not finite.
      scatter[i] = count[i] > 1 ? from_sums : std::abs(mean[i]) * 0;
      cancelled += Cancelled(most, count[i], mean[i], scatter[i], squares[i]);
    }
    if (cancelled > 0) Recenter(tile, states, most, squares);
  }

  // Squares that overflow get a second chance too.
  static bool Cancelled(double most, double count, double mean, double scatter,
                        double squares) {
    return (count > 1) & !(most * scatter >= squares) & std::isfinite(mean);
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
      const bool redo =
          Cancelled(most, count[i], mean[i], scatter[i], first_squares[i]);
      const double offset = sums[i] / count[i];
      const double centered = std::max(squares[i] - sums[i] * offset, 0.0);
      mean_low[i] = redo ? offset : 0;
      scatter[i] =
          redo ? (std::isinf(squares[i]) ? squares[i] : centered) : scatter[i];
    }
  }

  static void CenterLeftOut(const Tile tile,
                            const double* HWY_RESTRICT centers) {
    const auto center_line = [=](int64_t line, auto center_of) HWY_ATTR {
      double* HWY_RESTRICT values =
          reinterpret_cast<double*>(const_cast<std::byte*>(tile.line(line)));
      const uint8_t* HWY_RESTRICT keep = tile.keep + line * tile.width();
      for (int64_t i = 0; i < tile.width(); ++i) {
        // It is +0 so far. Compilers would branch on a choice.
        const uint64_t left_out = -uint64_t{keep[i] == 0};
        WriteElement(ReadElement<uint64_t>(values, i) |
                         (BitsAs<uint64_t>(center_of(i)) & left_out),
                     values, i);
      }
    };
    for (int64_t line = 0; line < tile.lines(); ++line) {
      if (tile.layout == Layout::kRows) {
        center_line(line, [center = centers[line]](int64_t)
                              HWY_ATTR { return center; });
      } else {
        center_line(line, [=](int64_t i) HWY_ATTR { return centers[i]; });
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
  using Floats = FloatMomentKernel<float>;
  using Doubles = FloatMomentKernel<double>;
  const bool narrow =
      IsFloat(dtype) && SizeOf(dtype) < 8 && !request.has_float64_result;
  // A left-out element may have to hold a float64 mean.
  if (request.masked || SizeOf(dtype) == 8 || dtype == DType::kUInt32) {
    return narrow ? &kInstance<Doubles, Slack::kNarrowResult>
                  : &kInstance<Doubles, Slack::kNone>;
  }
  if (dtype == DType::kInt32) {
    return &kInstance<FloatMomentKernel<int32_t>, Slack::kNone>;
  }
  if (!IsFloat(dtype)) return &kInstance<Floats, Slack::kExactSums>;
  return narrow ? &kInstance<Floats, Slack::kNarrowResult>
                : &kInstance<Floats, Slack::kNone>;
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
