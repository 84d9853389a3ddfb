#include "function/inspect/row_scores.h"

#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/inspect/row_scores.cc"
#include <hwy/foreach_target.h>

// After foreach_target.h, so that there is one for each target.
#include <hwy/contrib/math/math-inl.h>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

using Doubles = Vector<double>;

// Lanes past the end hold -inf, which has no mass.
Doubles LoadLogits(const double* logits, int64_t i, int64_t count) {
  const Tag<double> d;
  return hn::IfThenElse(hn::FirstN(d, std::min(count - i, kLanes<double>)),
                        hn::LoadU(d, logits + i), hn::Set(d, -HUGE_VAL));
}

Softmax FindPeak(const double* logits, int64_t count) {
  const Tag<double> d;
  Doubles peaks = hn::Set(d, -HUGE_VAL);
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Doubles v = LoadLogits(logits, i, count);
    if (const int64_t lane = hn::FindFirstTrue(d, hn::IsNaN(v)); lane >= 0) {
      return {NAN, i + lane};
    }
    peaks = hn::Max(peaks, v);
  }
  // Emulated vectors have a MaxOfLanes that never gives -inf.
  if (!hn::AllTrue(d, hn::Eq(peaks, hn::Set(d, -HUGE_VAL)))) {
    peaks = hn::MaxOfLanes(d, peaks);
  }

  for (int64_t i = 0;; i += kLanes<double>) {
    const auto is_peak = hn::Eq(LoadLogits(logits, i, count), peaks);
    if (const int64_t lane = hn::FindFirstTrue(d, is_peak); lane >= 0) {
      return {hn::GetLane(peaks), i + lane};
    }
  }
}

RowScores Score(const double* x, const double* reference, int64_t count) {
  const Tag<double> d;
  RowScores row{FindPeak(x, count), FindPeak(reference, count)};
  const Doubles x_shift = hn::Set(d, row.x.shift());
  const Doubles reference_shift = hn::Set(d, row.reference.shift());
  const Doubles no_mass = hn::Set(d, -1000);  // Exp takes no -inf.
  Doubles x_mass = hn::Zero(d);
  Doubles reference_mass = hn::Zero(d);
  Doubles gap = hn::Zero(d);
  for (int64_t i = 0; i < count; i += kLanes<double>) {
    const Doubles a = hn::Sub(LoadLogits(x, i, count), x_shift);
    const Doubles b = hn::Sub(LoadLogits(reference, i, count), reference_shift);
    const Doubles weight = hn::Exp(d, hn::Max(b, no_mass));
    x_mass = hn::Add(x_mass, hn::Exp(d, hn::Max(a, no_mass)));
    reference_mass = hn::Add(reference_mass, weight);
    gap = hn::Add(gap, hn::IfThenElseZero(hn::Gt(weight, hn::Zero(d)),
                                          hn::Mul(weight, hn::Sub(b, a))));
  }
  row.x.mass = hn::GetLane(hn::SumOfLanes(d, x_mass));
  row.reference.mass = hn::GetLane(hn::SumOfLanes(d, reference_mass));
  row.weighted_gap = hn::GetLane(hn::SumOfLanes(d, gap));
  return row;
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(Score);

RowScores ScoreRow(const double* x, const double* reference, int64_t count) {
  return AXISFOLD_DISPATCH(Score)(x, reference, count);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
