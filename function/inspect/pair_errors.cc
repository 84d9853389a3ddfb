#include "function/inspect/pair_errors.h"

#include <cfloat>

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
  const Pairs::Upcoming upcoming[] = {pairs.upcoming[0], pairs.upcoming[1]};
  Doubles finite_count = zero;
  Doubles far_count = zero;
  Doubles odd_count = zero;
  Doubles max_absolute = zero;
  Doubles max_relative = zero;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    for (const auto& [address, size] : upcoming) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may be past the tensor.
      __builtin_prefetch(reinterpret_cast<const void*>(address + i * size));
    }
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

void SumProducts(const Pairs& pairs, int64_t count, PairErrors& errors) {
  const Tag<double> d;
  Doubles ee = hn::Zero(d);
  Doubles aa = ee;
  Doubles bb = ee;
  Doubles ab = ee;
  Doubles total = ee;
  Doubles magnitude = ee;
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Doubles a = hn::Load(d, pairs.x + i);
    const Doubles b = hn::Load(d, pairs.reference + i);
    const Doubles e = hn::Load(d, pairs.absolute + i);
    ee = hn::MulAdd(e, e, ee);
    aa = hn::MulAdd(a, a, aa);
    bb = hn::MulAdd(b, b, bb);
    ab = hn::MulAdd(a, b, ab);
    total = hn::Add(total, e);
    magnitude = hn::Max(magnitude, hn::Max(hn::Abs(a), hn::Abs(b)));
  }
  errors.sums = {Total(total), Total(ee), Total(aa), Total(bb), Total(ab)};
  errors.max_magnitude = Largest(magnitude);
}

PairErrors Measure(Pairs& pairs, int64_t count, bool absolute_known,
                   const Tolerance& tolerance) {
  PairErrors errors;
  Judge(pairs, count, absolute_known, tolerance, errors);
  SumProducts(pairs, count, errors);
  return errors;
}

// Few are wanted, so a word of flags and a loop over its bits beat compressing
// each vector.
int64_t Select(const Pairs& pairs, int64_t count, double low,
               double* selected) {
  constexpr int64_t kWordBits = 64;
  const Tag<double> d;
  const Doubles least = hn::Set(d, std::max(low, DBL_TRUE_MIN));
  int64_t found = 0;
  for (int64_t first = 0; first < count; first += kWordBits) {
    const double* errors = pairs.absolute + first;
    const int64_t size = std::min(count - first, kWordBits);
    uint64_t flags = 0;
    for (int64_t i = 0; i < size; i += kLanes<double>) {
      uint8_t bits[8];
      hn::StoreMaskBits(d, hn::Ge(hn::Load(d, errors + i), least), bits);
      flags |= uint64_t{bits[0]} << i;
    }
    for (; flags != 0; flags &= flags - 1) {
      selected[found++] = errors[__builtin_ctzll(flags)];
    }
  }
  return found;
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(Measure);
HWY_EXPORT(Select);

PairErrors MeasurePairs(Pairs& pairs, int64_t count, bool absolute_known,
                        const Tolerance& tolerance) {
  return AXISFOLD_DISPATCH(Measure)(pairs, count, absolute_known, tolerance);
}

int64_t SelectErrors(const Pairs& pairs, int64_t count, double low,
                     double* selected) {
  return AXISFOLD_DISPATCH(Select)(pairs, count, low, selected);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
