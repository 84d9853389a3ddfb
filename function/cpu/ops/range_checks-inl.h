// A fast sum may overflow on the way to a finite result, and squares may vanish
// in it. These find the few totals that could have, and redo only those, so
// that a row's bits do not depend on its neighbours.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_RANGE_CHECKS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_RANGE_CHECKS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_RANGE_CHECKS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_RANGE_CHECKS_INL_H_
#endif

#include "function/cpu/ops/sums-inl.h"
#include "function/cpu/ops/totals-inl.h"
#include "sdk/float_flags.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The magnitudes that a tile's total can be trusted with.
template <typename Real>
struct TrustedRange {
  bool Holds(Real total) const {
    return (std::abs(total) >= least) & (std::abs(total) <= most);
  }
  hn::Mask<Tag<Real>> Holds(Vector<Real> totals) const {
    const Tag<Real> d;
    const auto magnitudes = hn::Abs(totals);
    return hn::And(hn::Ge(magnitudes, hn::Set(d, least)),
                   hn::Le(magnitudes, hn::Set(d, most)));
  }

  HWY_NOINLINE bool HoldsAll(const Real* totals, int64_t count) const {
    // A vector load would wait for the narrower stores that came just before.
    if (count <= 16) {
      while (count > 0 && Holds(totals[count - 1])) --count;
      return count == 0;
    }
    const Tag<Real> d;
    auto all = Holds(hn::LoadU(d, totals + count - kLanes<Real>));
#pragma GCC unroll 2
    for (int64_t i = 0; i < count - kLanes<Real>; i += kLanes<Real>) {
      all = hn::And(all, Holds(hn::LoadU(d, totals + i)));
    }
    return hn::AllTrue(d, all);
  }

  // Whether each total outside the range is a true zero, infinity or NaN, which
  // redoing it would only give again. Sparse and masked data is full of those.
  HWY_NOINLINE bool HoldsAllButExact(const Real* totals, int64_t count) const {
    return !MayHaveLeftRange() &&
           !AnyOf(totals, count, [*this](Real total) HWY_ATTR {
             return !Holds(total) & (total != 0) & std::isfinite(total);
           });
  }

  bool Trusts(const Real* totals, int64_t count) const {
    return HoldsAll(totals, count) || HoldsAllButExact(totals, count);
  }

  Real least;
  Real most;
};

// Whether a total is redone depends on the thread's record, which must not
// decide the sign of a zero or the bits of a NaN.
HWY_INLINE double Redone(bool was_trusted, double fast, double careful) {
  const bool are_alike =
      (fast == careful) | (std::isnan(fast) & std::isnan(careful));
  return (was_trusted | are_alike) ? fast : careful;
}

// For a sum in float32 lanes. Below this, `length` squares may have lost some.
template <typename Real>
HWY_INLINE TrustedRange<Real> RangeOfFloat32Lanes(Term term, int64_t length) {
  return {term == Term::kSquare ? 0x1p-100F * static_cast<int32_t>(length) : 0,
          std::numeric_limits<Real>::max()};
}

// Adds up any term in float64. A float64 element is first multiplied by its
// output's parameter. Few tiles need it, so one loop serves all terms.
template <typename T>
struct CarefulSum : PerOutput<Sum<T, Term::kValue, double>, double> {
  using V = Vector<double>;
  static constexpr bool kIsGeneral = true;
  static constexpr bool kVariesByOutput = sizeof(T) == 8;

  CarefulSum(Term term, const double* scales)
      : term_bits(term == Term::kMagnitude ? ~uint64_t{0} >> 1 : ~uint64_t{0}),
        squares(term == Term::kSquare) {
    this->parameters = scales;
    this->parameter = hn::Zero(this->d);
  }

  void StartRow(int64_t output) {
    if (kVariesByOutput) CarefulSum::PerOutput::StartRow(output);
  }
  void StartColumns(int64_t first_output) {
    if (kVariesByOutput) CarefulSum::PerOutput::StartColumns(first_output);
  }

  V Lift(V x, int64_t) const {
    const Tag<double> d;
    if (kVariesByOutput) x = hn::Mul(x, this->parameter);

    const auto is_square = hn::FirstN(d, squares ? kLanes<double> : 0);
    const V mask = hn::BitCast(d, hn::Set(Tag<uint64_t>(), term_bits));
    return hn::Mul(hn::And(x, mask),
                   hn::IfThenElse(is_square, x, hn::Set(d, 1)));
  }

  uint64_t term_bits;  // All but the sign, for magnitudes.
  bool squares;
};

template <typename T>
HWY_NOINLINE void RedoInFloat64(Term term, const Tile& tile, double* totals) {
  const auto range = RangeOfFloat32Lanes<double>(term, tile.length);
  double careful[MaxOutputsFor(8)];
  Fold(CarefulSum<T>(term, nullptr), tile, {careful});
  for (int64_t i = 0; i < tile.outputs; ++i) {
    totals[i] = Redone(range.Holds(totals[i]), totals[i], careful[i]);
  }
}

// For a sum of float64: where its unit is 1.
constexpr TrustedRange<double> RangeOfUnitOne(Term term) {
  return {term == Term::kSquare ? kLeastSquaresInOnes : 0, kMostTotalInOnes};
}

HWY_NOINLINE inline void RedoInOtherUnits(Term term, const Tile& tile,
                                          const States& states) {
  double* HWY_RESTRICT totals = states.field<double>(kTotalHigh);
  double* HWY_RESTRICT units = states.field<double>(kTotalUnit);
  double scales[MaxOutputsFor(24)];
  double careful[MaxOutputsFor(24)];
  for (int64_t i = 0; i < tile.outputs; ++i) {
    units[i] = term == Term::kSquare ? UnitForSquares(totals[i])
                                     : UnitForSum(totals[i]);
  }
  if (RangeOfUnitOne(term).HoldsAllButExact(totals, tile.outputs)) return;
  Generate<double>(scales, tile.outputs,
                   [=](int64_t i) HWY_ATTR { return 1 / units[i]; });
  Fold(CarefulSum<double>(term, scales), tile, {careful});
  for (int64_t i = 0; i < tile.outputs; ++i) {
    totals[i] = Redone(units[i] == 1, totals[i], careful[i]);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_RANGE_CHECKS_INL_H_
