// The moments of anything wider than a byte. A tile gives the sums of its
// elements and of their squares, in one pass. Where those would cancel, further
// passes over the tile, now in cache, measure from the mean so far.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_FLOAT_MOMENTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_FLOAT_MOMENTS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_FLOAT_MOMENTS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_FLOAT_MOMENTS_INL_H_
#endif

#include "function/cpu/ops/moments-inl.h"
#include "function/cpu/ops/power_sums-inl.h"
#include "function/cpu/ops/range_checks-inl.h"
#include "function/cpu/ops/tiers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// What is known about the elements beyond the type of the tile.
enum class ElementKind {
  kPlain,
  kNarrowResult,   // Floats under float64, and results too, which may cancel
                   // more.
  kShortIntegers,  // A few of them have exact sums.
  kFloat64,        // They need a unit.
  kSignedLongs,
};

// T is float, int32_t, double or, for 64-bit integers of either sign, uint64_t.
template <Tier kTier, typename T>
class FloatMomentKernel : public MomentKernel {
 public:
  constexpr explicit FloatMomentKernel(ElementKind kind)
      : MomentKernel(kind == ElementKind::kFloat64), kind_(kind) {
    input = kind == ElementKind::kSignedLongs ? DType::kInt64 : kDTypeOf<T>;
    loops = LoopsOf<R>();
    loops.max_row_length = kMaxMomentSpans * kSpanVectors * kLanes<double>;
    loops.max_column_length = kMaxMomentLines;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Sums sums;
    if constexpr (kIsLong) {
      static constexpr uint64_t kZeros[kMaxMomentOutputs] = {};
      Fold(R(kZeros, is_signed()), tile, sums.partials());
    } else {
      Fold(R(), tile, sums.partials());
    }
    SetStates(tile, &sums, states);
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if constexpr (sizeof(T) < 8) {
      const bool is_exact =
          tile.length == 1 || (kind_ == ElementKind::kShortIntegers &&
                               tile.length <= kMaxExactShorts);
      if (!tile.included && (is_exact || kind_ == ElementKind::kNarrowResult)) {
        return FinishFromSums(tile, is_exact, states, finishing);
      }
    }
    Kernel::ReduceAndFinish(tile, states, finishing);
  }

 private:
  static constexpr bool kIsLong = std::is_same_v<T, uint64_t>;
  using R = std::conditional_t<kIsLong, LongPowerSums,
                               InTier<kTier, PowerSums<T, double>>>;
  // A 64-bit integer is measured from another, or it would lose its low bits.
  using Center = std::conditional_t<sizeof(T) == 8, T, double>;

  // The count times the sum of squares stays below 2^53.
  static constexpr int64_t kMaxExactShorts = 1024;

  struct Sums {
    Partials<double> partials() { return {values, squares}; }

    double values[kMaxMomentOutputs];
    double squares[kMaxMomentOutputs];
  };

  bool is_signed() const { return kind_ == ElementKind::kSignedLongs; }

  // How many times the scatter the squares may be.
  double MostCancellation() const {
    return kind_ == ElementKind::kNarrowResult ? kMaxNarrowCancellation
                                               : kMaxCancellation;
  }

  // Skips the states, except for the outputs that cancelled. It replaces those
  // results alone, so that bits do not depend on neighbours.
  HWY_NOINLINE void FinishFromSums(const Tile& tile, bool is_exact,
                                   const States& states,
                                   Finishing finishing) const {
    Sums sums;
    Fold(R(), tile, sums.partials());
    FinishSums(sums.values, sums.squares, finishing);
    if (is_exact) return;
    const auto n = static_cast<double>(tile.length);
    const double most = MostCancellation();
    uint8_t cancelled[kMaxMomentOutputs];
    const auto has_cancelled = [&](int64_t i) HWY_ATTR {
      return most * Spread(n, sums.values[i], sums.squares[i]) <
             n * sums.squares[i];
    };
    int64_t count = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) count += has_cancelled(i);
    if (count == 0) return;

    Generate<uint8_t>(cancelled, tile.outputs, has_cancelled);
    SetStates(tile, &sums, states);
    void* const results[2] = {finishing.results[0], finishing.results[1]};
    finishing.results[0] = sums.values;
    finishing.results[1] = sums.squares;
    Finish(states, finishing);
    const int size = finishing.as_float32 ? sizeof(float) : sizeof(double);
    for (int r = 0; r < InfoOf(finishing.descriptor->op).num_results(); ++r) {
      for (int64_t i = 0; i < tile.outputs; ++i) {
        if (cancelled[i] == 0) continue;
        std::memcpy(static_cast<std::byte*>(results[r]) + i * size,
                    static_cast<std::byte*>(finishing.results[r]) + i * size,
                    size);
      }
    }
  }

  // From sums that are measured from zero. It overwrites them.
  HWY_NOINLINE void SetStates(const Tile& tile, Sums* sums,
                              const States& states) const {
    Start(tile, states);
    if constexpr (std::is_same_v<T, double>) {
      if (has_unit() && !RangeOfUnitOne(Term::kSquare)
                             .HoldsAll(sums->squares, tile.outputs)) {
        RedoInOtherUnits(tile, sums, states);
      }
    }
    const double most = MostCancellation();
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    int64_t cancelled = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      mean[i] = sums->values[i] / std::max(count[i], 1.0);
      scatter[i] = sums->squares[i] - sums->values[i] * mean[i];
      cancelled += Cancelled(most, scatter[i], sums->squares[i], count[i]);
    }
    // The first mean may be 64 places off in its last bit. Elements with no
    // bits to spare can lie closer together than that, and take a second turn.
    for (int turn = 0; turn < (sizeof(T) == 8 ? 2 : 1) && cancelled > 0;
         ++turn) {
      cancelled = Recenter(tile, sums->squares, states);
    }
  }

  // One float has no scatter, but one long integer has low bits. A NaN or an
  // infinity makes the scatter NaN, which is right.
  static bool Cancelled(double most, double scatter, double squares,
                        double count) {
    return (most * scatter < squares) & (kIsLong | (count > 1));
  }

  static HWY_NOINLINE void RedoInOtherUnits(const Tile& tile, Sums* sums,
                                            const States& states) {
    double* HWY_RESTRICT units = states.field<double>(kMomentUnit);
    double scales[kMaxMomentOutputs];
    for (int64_t i = 0; i < tile.outputs; ++i) {
      units[i] = UnitForSquares(sums->squares[i]);
    }
    if (RangeOfUnitOne(Term::kSquare)
            .HoldsAllButExact(sums->squares, tile.outputs))
      return;
    Generate<double>(scales, tile.outputs,
                     [=](int64_t i) HWY_ATTR { return 1 / units[i]; });
    Sums scaled;
    // The low parts are zeros so far.
    Fold(CenteredPowerSums<double>(states.field<double>(kMeanLow), scales),
         tile, scaled.partials());
    for (int64_t i = 0; i < tile.outputs; ++i) {
      sums->values[i] =
          Redone(units[i] == 1, sums->values[i], scaled.values[i]);
      sums->squares[i] =
          Redone(units[i] == 1, sums->squares[i], scaled.squares[i]);
    }
  }

  // Redoes the outputs whose `squares` cancelled, and brings those up to date.
  // Returns how many still cancel.
  HWY_NOINLINE int64_t Recenter(const Tile& tile, double* HWY_RESTRICT squares,
                                const States& states) const {
    const double* HWY_RESTRICT count = states.field<double>(kCount);
    double* HWY_RESTRICT mean = states.field<double>(kMean);
    double* HWY_RESTRICT mean_low = states.field<double>(kMeanLow);
    double* HWY_RESTRICT scatter = states.field<double>(kScatter);
    Center centers[kMaxMomentOutputs];
    double scales[kMaxMomentOutputs];
    std::fill_n(scales, tile.outputs, 1.0);
    if (has_unit()) {
      for (int64_t i = 0; i < tile.outputs; ++i)
        scales[i] /= states.field<double>(kMomentUnit)[i];
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      centers[i] = NearestCenter(mean[i], mean_low[i], scales[i]);
    }
    if constexpr (sizeof(T) == 8) {
      if (tile.included) CenterLeftOut(tile, centers);
    }
    Sums sums;
    if constexpr (kIsLong) {
      Fold(R(centers, is_signed()), tile, sums.partials());
    } else {
      Fold(CenteredPowerSums<T>(centers, scales), tile, sums.partials());
    }

    const double most = MostCancellation();
    int64_t cancelled = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const bool redo = Cancelled(most, scatter[i], squares[i], count[i]);
      const double offset = sums.values[i] / count[i];
      const double centered =
          std::max(sums.squares[i] - sums.values[i] * offset, 0.0);
      double high = 0;
      double low = offset;
      if constexpr (kIsLong) {
        high = UpperHalf(centers[i]);
        low += AddWithError(high, static_cast<uint32_t>(centers[i]));
      } else {
        high = centers[i] * scales[i];
      }
      mean[i] = redo ? high : mean[i];
      mean_low[i] = redo ? low : mean_low[i];
      scatter[i] = redo ? centered : scatter[i];
      squares[i] = redo ? sums.squares[i] : squares[i];
      cancelled += Cancelled(most, scatter[i], squares[i], count[i]);
    }
    return cancelled;
  }

  // The element nearest to a mean in two parts, which has been scaled.
  Center NearestCenter(double high, double low, double scale) const {
    if constexpr (kIsLong) {
      return is_signed() ? NearestLong<int64_t>(high, low)
                         : NearestLong<uint64_t>(high, low);
    } else {
      constexpr double kMost = std::numeric_limits<double>::max();
      return std::clamp((high + low) / scale, -kMost, kMost);
    }
  }

  template <typename Long>
  uint64_t NearestLong(double high, double low) const {
    // What the first conversion saturated or rounded away joins the low part.
    const Long coarse = Cast<Long>(high);
    const double rest =
        high - UpperHalf(coarse) - static_cast<uint32_t>(coarse) + low;
    Long sum = 0;
    return __builtin_add_overflow(coarse, Cast<int64_t>(rest), &sum) ? coarse
                                                                     : sum;
  }

  // A 64-bit integer without its lower 32 bits.
  double UpperHalf(uint64_t bits) const {
    const auto upper = static_cast<uint32_t>(bits >> 32);
    return is_signed() ? static_cast<int32_t>(upper) * 0x1p32 : upper * 0x1p32;
  }

  // Gives each left-out element its output's center, so that it adds nothing.
  static void CenterLeftOut(const Tile tile,
                            const Center* HWY_RESTRICT centers) {
    const auto center_line = [=](int64_t line, auto center_of) HWY_ATTR {
      void* HWY_RESTRICT values = const_cast<std::byte*>(tile.line(line));
      const uint8_t* HWY_RESTRICT included =
          tile.included + line * tile.width();
      for (int64_t i = 0, width = tile.width(); i < width; ++i) {
        // In bits, because compilers would branch on a choice.
        const uint64_t left_out = -uint64_t{included[i] == 0};
        WriteElement((ReadElement<uint64_t>(values, i) & ~left_out) |
                         (BitsAs<uint64_t>(center_of(i)) & left_out),
                     values, i);
      }
    };
    for (int64_t line = 0; line < tile.lines(); ++line) {
      if (tile.layout() == Layout::kRows) {
        center_line(line, [center = centers[line]](int64_t)
                              HWY_ATTR { return center; });
      } else {
        center_line(line, [=](int64_t i) HWY_ATTR { return centers[i]; });
      }
    }
  }

  ElementKind kind_;
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_FLOAT_MOMENTS_INL_H_
