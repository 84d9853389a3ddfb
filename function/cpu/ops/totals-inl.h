// The wide states of sums, and the results that come from them. A kernel
// derives from one of these and adds Reduce.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_TOTALS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_TOTALS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_TOTALS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_TOTALS_INL_H_
#endif

#include <cmath>
#include <functional>

#include "function/cpu/kernel.h"
#include "function/cpu/ops/wide_states.h"
#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Adds `term` to `high`, and returns exactly what the rounding lost.
HWY_INLINE double AddWithError(double& high, double term) {
  const double sum = high + term;
  const double taken = sum - high;
  const double error = (high - (sum - taken)) + (term - taken);
  high = sum;
  return error;
}

// After an infinity, the errors are NaN and mean nothing.
HWY_INLINE double Corrected(double high, double low) {
  return std::isnan(low) ? high : high + low;
}

// A power of `unit` may be out of range where its product with `x` is not.
template <int kPower>
HWY_INLINE double TimesPower(double x, double unit) {
  return kPower == 1 ? x * unit : x * unit * unit;
}

enum class Outcome { kTotal, kMean, kRoot };

// Each state has Values(states), a function of an output that gives its total,
// and Units(states) likewise. A total is in units to the power of kPower.
class TotalInOnes : public Kernel {
 protected:
  static constexpr int kPower = 1;
  static auto Units(const States&) {
    return [](int64_t) HWY_ATTR { return 1.0; };
  }
};

// One field, merged by Combine.
template <typename T, typename Combine = std::plus<>>
class PlainTotal : public TotalInOnes {
 public:
  using Total = T;

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    T* HWY_RESTRICT totals = into.field<T>(0);
    const T* HWY_RESTRICT more = from.field<T>(0);
    for (int64_t i = 0; i < outputs; ++i)
      totals[i] = Combine()(totals[i], more[i]);
  }

 protected:
  static void Complete(const States&, int64_t) {}
  static auto Values(const States& states) {
    return [totals = states.field<T>(0)](int64_t i)
               HWY_ATTR { return totals[i]; };
  }
};

// A float64 sum and its rounding errors, for results that are float64 too.
class CompensatedTotal : public TotalInOnes {
 public:
  using Total = double;

  constexpr CompensatedTotal() { fields = kTotalLow + 1; }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    double* HWY_RESTRICT high = into.field<double>(kTotalHigh);
    double* HWY_RESTRICT low = into.field<double>(kTotalLow);
    const double* HWY_RESTRICT more_high = from.field<double>(kTotalHigh);
    const double* HWY_RESTRICT more_low = from.field<double>(kTotalLow);
    for (int64_t i = 0; i < outputs; ++i) {
      low[i] += more_low[i] + AddWithError(high[i], more_high[i]);
    }
  }

 protected:
  // Makes whole states of ones whose field 0 is set.
  static HWY_NOINLINE void Complete(const States& states, int64_t outputs) {
    // Adding -0 changes nothing, not even the sign of a zero.
    std::fill_n(states.field<double>(kTotalLow), outputs, -0.0);
  }
  static auto Values(const States& states) {
    return [high = states.field<double>(kTotalHigh),
            low = states.field<double>(kTotalLow)](int64_t i)
               HWY_ATTR { return Corrected(high[i], low[i]); };
  }
};

// The same with a unit, for float64 elements or, if kTermPower is 2, their
// squares.
template <int kTermPower>
class ScaledTotal : public CompensatedTotal {
 public:
  constexpr ScaledTotal() { fields = kTotalUnit + 1; }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    MergeFields(into.field<double>(kTotalHigh), into.field<double>(kTotalLow),
                into.field<double>(kTotalUnit), from, outputs);
  }

 protected:
  static constexpr int kPower = kTermPower;

  static HWY_NOINLINE void Complete(const States& states, int64_t outputs) {
    CompensatedTotal::Complete(states, outputs);
    std::fill_n(states.field<double>(kTotalUnit), outputs, 1.0);
  }

  static auto Units(const States& states) {
    return [units = states.field<double>(kTotalUnit)](int64_t i)
               HWY_ATTR { return units[i]; };
  }

 private:
  static void MergeFields(double* HWY_RESTRICT high, double* HWY_RESTRICT low,
                          double* HWY_RESTRICT unit, const States from,
                          int64_t outputs) {
    for (int64_t i = 0; i < outputs; ++i) {
      const auto other = [&](TotalField field)
                             HWY_ATTR { return from.field<double>(field)[i]; };
      const UnitChange change = ToLargerUnit(unit[i], other(kTotalUnit));
      high[i] = TimesPower<kPower>(high[i], change.mine);
      low[i] = TimesPower<kPower>(low[i], change.mine) +
               TimesPower<kPower>(other(kTotalLow), change.theirs) +
               AddWithError(high[i], TimesPower<kPower>(other(kTotalHigh),
                                                        change.theirs));
      unit[i] = change.unit;
    }
  }
};

// Calls `apply(result)`, where `result(total, i)` is output i's. Its count fits
// Count. Totals are in units of `unit(i)` to the power of kPower.
template <typename Real, typename Count, int kPower = 1, typename Unit,
          typename Apply>
HWY_INLINE void WithOutcome(Outcome outcome, const Finishing& finishing,
                            Unit unit, const Apply& apply) {
  if (outcome == Outcome::kTotal) {
    apply([=](Real total, int64_t i) HWY_ATTR {
      return kPower == 1 ? total * unit(i) : total * unit(i) * unit(i);
    });
  } else if (outcome == Outcome::kRoot) {
    apply([=](Real total, int64_t i)
              HWY_ATTR { return std::sqrt(total) * unit(i); });
  } else if (const int64_t* counts = finishing.counts) {
    apply([=](Real total, int64_t i) HWY_ATTR {
      return total / static_cast<Count>(counts[i]) * unit(i);
    });
  } else {
    apply([=, count = static_cast<Real>(finishing.common_count)](Real total,
                                                                 int64_t i)
              HWY_ATTR { return total / count * unit(i); });
  }
}

template <typename Out, typename Real, typename Count, int kPower = 1,
          typename Total, typename Unit>
HWY_INLINE void WriteOutcome(Outcome outcome, Total total, Unit unit,
                             const Finishing& finishing) {
  WithOutcome<Real, Count, kPower>(
      outcome, finishing, unit, [&](auto result) HWY_ATTR {
        Generate<Out>(finishing.results[0], finishing.outputs,
                      [=](int64_t i) HWY_ATTR {
                        return result(static_cast<Real>(total(i)), i);
                      });
      });
}

// From one tile's totals, which may stand in the results' place. A float32's
// quotient or root has the same bits whether or not it goes by way of float64.
template <typename Lane>
HWY_NOINLINE void WriteOutcomeOfLanes(Outcome outcome, Lane* totals,
                                      const Finishing& finishing) {
  const auto total = [=](int64_t i) HWY_ATTR { return totals[i]; };
  const auto one = [](int64_t) HWY_ATTR { return 1; };
  if constexpr (kIsFloat<Lane>) {
    if (totals == finishing.results[0]) {
      return WithOutcome<Lane, int32_t>(
          outcome, finishing, one,
          [=, count = finishing.outputs](auto result) HWY_ATTR {
            for (int64_t i = 0; i < count; ++i)
              totals[i] = result(totals[i], i);
          });
    }
    if (finishing.as_float32) {
      return WriteOutcome<float, Lane, int32_t>(outcome, total, one, finishing);
    }
  }
  WriteOutcome<double, double, int32_t>(outcome, total, one, finishing);
}

// Integer results, exact modulo 2^64.
template <typename Combine>
class IntegerResult : public PlainTotal<uint64_t, Combine> {
 public:
  constexpr IntegerResult(DType dtype, Outcome) {
    this->results[0] =
        KindOf(dtype) == DTypeKind::kUnsigned ? DType::kUInt64 : DType::kInt64;
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    CopyBytes(states.field<uint64_t>(0), finishing.results[0],
              finishing.outputs * sizeof(uint64_t));
  }

 protected:
  template <typename Lane>
  static bool IsResultType(const Finishing&) {
    return std::is_integral_v<Lane> && sizeof(Lane) == 8;
  }

  template <typename Lane>
  static HWY_NOINLINE void FinishLanes(const Lane* totals,
                                       const Finishing& finishing) {
    if (totals == finishing.results[0]) return;
    Generate<uint64_t>(finishing.results[0], finishing.outputs,
                       [=](int64_t i) HWY_ATTR { return totals[i]; });
  }
};

template <typename State>
class RealResult : public State {
 public:
  constexpr RealResult(DType dtype, Outcome outcome) : outcome_(outcome) {
    this->results[0] = DType::kFloat64;
    this->finishes_float32 = kMayBeNarrow && IsFloat(dtype);
  }

  HWY_NOINLINE void Finish(const States& states,
                           const Finishing& finishing) const override {
    const auto total = State::Values(states);
    const auto unit = State::Units(states);
    if constexpr (kMayBeNarrow) {
      if (finishing.as_float32)
        return WriteOutcome<float, double, int64_t>(outcome_, total, unit,
                                                    finishing);
    }
    WriteOutcome<double, double, int64_t, State::kPower>(outcome_, total, unit,
                                                         finishing);
  }

 protected:
  Outcome outcome() const { return outcome_; }

  template <typename Lane>
  static bool IsResultType(const Finishing& finishing) {
    return kIsFloat<Lane> && sizeof(Lane) == (finishing.as_float32 ? 4 : 8);
  }

  template <typename Lane>
  void FinishLanes(Lane* totals, const Finishing& finishing) const {
    WriteOutcomeOfLanes(outcome_, totals, finishing);
  }

 private:
  // The other states are for elements whose results are float64 by default.
  static constexpr bool kMayBeNarrow =
      std::is_same_v<State, PlainTotal<double>>;

  Outcome outcome_;
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_TOTALS_INL_H_
