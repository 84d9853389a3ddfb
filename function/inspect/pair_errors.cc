#include "function/inspect/pair_errors.h"

#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/inspect/pair_errors.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;
static_assert(kPairLanes % kLanes<double> == 0);

double Total(Doubles v) {
  return hn::GetLane(hn::SumOfLanes(Tag<double>(), v));
}
double Largest(Doubles v) {
  return hn::GetLane(hn::MaxOfLanes(Tag<double>(), v));
}

// Fills in the errors and the mismatches, and clears the pairs that are not
// finite, so that they add nothing to the sums.
void Judge(Pairs& pairs, int64_t count, bool absolute_known,
           const Tolerance& tolerance, PairErrors& errors) {
  const Tag<double> d;
  const Doubles zero = hn::Zero(d);
  const Doubles one = hn::Set(d, 1);
  const Doubles atol = hn::Set(d, tolerance.atol);
  const Doubles rtol = hn::Set(d, tolerance.rtol);
  Doubles finite_count = zero;
  Doubles far_count = zero;
  Doubles odd_count = zero;
  Doubles max_absolute = zero;
  Doubles max_relative = zero;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    Doubles a = hn::Load(d, pairs.x + i);
    Doubles b = hn::Load(d, pairs.reference + i);
    Doubles absolute = absolute_known ? hn::Load(d, pairs.absolute + i)
                                      : hn::Abs(hn::Sub(a, b));
    const auto finite = hn::And(hn::IsFinite(a), hn::IsFinite(b));
    Doubles odd = zero;
    if (HWY_UNLIKELY(!hn::AllTrue(d, finite))) {
      const auto same =
          hn::Or(hn::Eq(a, b), hn::And(hn::IsNaN(a), hn::IsNaN(b)));
      odd = hn::IfThenZeroElse(hn::Or(finite, same), one);
      odd_count = hn::Add(odd_count, odd);
      absolute = hn::IfThenElseZero(finite, absolute);
      b = hn::IfThenElseZero(finite, b);
      hn::Store(hn::IfThenElseZero(finite, a), d, pairs.x + i);
      hn::Store(b, d, pairs.reference + i);
    }
    const Doubles allowed = hn::Add(atol, hn::Mul(rtol, hn::Abs(b)));
    const Doubles far = hn::IfThenElseZero(hn::Gt(absolute, allowed), one);
    const Doubles relative =
        hn::IfThenZeroElse(hn::Eq(b, zero), hn::Div(absolute, hn::Abs(b)));
    hn::Store(absolute, d, pairs.absolute + i);
    hn::Store(relative, d, pairs.relative + i);
    hn::Store(hn::Add(far, odd), d, pairs.mismatch + i);
    finite_count = hn::Add(finite_count, hn::IfThenElseZero(finite, one));
    far_count = hn::Add(far_count, far);
    max_absolute = hn::Max(max_absolute, absolute);
    max_relative = hn::Max(max_relative, relative);
  }
  errors.finite_count = Total(finite_count);
  errors.mismatch_count = Total(hn::Add(far_count, odd_count));
  errors.nonfinite_mismatch_count = Total(odd_count);
  errors.max_absolute = Largest(max_absolute);
  errors.max_relative = Largest(max_relative);
}

PairSums<double> SumProducts(const Pairs& pairs, int64_t count) {
  const Tag<double> d;
  Doubles ee = hn::Zero(d);
  Doubles aa = ee;
  Doubles bb = ee;
  Doubles ab = ee;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Doubles a = hn::Load(d, pairs.x + i);
    const Doubles b = hn::Load(d, pairs.reference + i);
    const Doubles e = hn::Load(d, pairs.absolute + i);
    ee = hn::MulAdd(e, e, ee);
    aa = hn::MulAdd(a, a, aa);
    bb = hn::MulAdd(b, b, bb);
    ab = hn::MulAdd(a, b, ab);
  }
  return {Total(ee), Total(aa), Total(bb), Total(ab)};
}

PairErrors Measure(Pairs& pairs, int64_t count, bool absolute_known,
                   const Tolerance& tolerance) {
  PairErrors errors;
  Judge(pairs, count, absolute_known, tolerance, errors);
  errors.sums = SumProducts(pairs, count);
  return errors;
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(Measure);

PairErrors MeasurePairs(Pairs& pairs, int64_t count, bool absolute_known,
                        const Tolerance& tolerance) {
  return AXISFOLD_DISPATCH(Measure)(pairs, count, absolute_known, tolerance);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
