// A long float32 row's peak and sum of exponentials, in one pass. The terms are
// scaled by a power of two, which is exact, and need only keep them in range.
// So a guess from the row's first vector serves in place of the peak.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_EXP_ROW_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_EXP_ROW_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_EXP_ROW_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_EXP_ROW_INL_H_
#endif

#include <optional>

#include "function/cpu/ops/sums-inl.h"
#include "function/cpu/simd/compare-inl.h"
#include "function/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// exp(x) / 2^n, for x within about 87 of `guess`. Below that it is zero, and
// above it anything. A NaN stays.
class ScaledExp {
 public:
  using V = Vector<float>;

  explicit ScaledExp(float guess) {
    const Tag<float> d;
    const float n = std::nearbyint(guess * kLog2E<float>);
    rounder_ = hn::Set(d, kRounder<float> - n);
    least_ = hn::Set(d, (n - kBias<float>) / kLog2E<float>);
  }

  HWY_INLINE V AddTo(V sum, V x) const {
    const Pair<V> factors =
        ScaledExpFactors(RunningExtreme<true>(x, least_), rounder_);
    return hn::MulAdd(factors.first, factors.second, sum);
  }
  HWY_INLINE V operator()(V x) const { return AddTo(Zeros<V>(), x); }

 private:
  V rounder_;
  V least_;
};

// ScaledExp needs an exact product, and shorter rows are faster in two passes.
constexpr bool kHasOnePass = AXISFOLD_NATIVE_FMA;
constexpr int kMinOnePassRow = 48 * kLanes<float>;

struct PeakAndSum {
  float peak;
  double sum;  // Of exp(x - peak).
};

// Returns nothing if the guess was too far out, or the peak is not finite.
AXISFOLD_LOOP inline std::optional<PeakAndSum> SumExpInOnePass(
    const std::byte* row, int64_t length) {
  using V = Vector<float>;
  using Adder = Sum<float, Term::kValue, float, double>;
  constexpr int64_t kStep = kLanes<float>;
  constexpr int64_t kGroup = 4 * kStep;
  constexpr int64_t kSpan = 12 * kGroup;  // 14 additions deep.
  const Tag<float> d;
  const auto load = [&](int64_t at) HWY_ATTR {
    return InRegister(LoadAs<float>(d, row + at * sizeof(float)));
  };

  V peaks = load(0);  // Anything if there is a NaN, which shows in the sum.
  const float sample = hn::GetLane(hn::MaxOfLanes(d, peaks));
  // Beyond this, ScaledExp could not tell where its range ends.
  const float guess = std::abs(sample) < 0x1p13F ? sample : 0;
  const ScaledExp term(guess);

  int64_t at = length % kStep;
  V head = hn::IfThenElseZero(hn::FirstN(d, at), term(peaks));
  for (; (length - at) % kGroup != 0; at += kStep) {
    head = term.AddTo(head, load(at));
    peaks = hn::Max(peaks, load(at));
  }
  RowTotal<Adder> total = {};
  total.Add(Adder(), head, /*first=*/true);
  while (at < length) {
    V sums[4] = {Zeros<V>(), Zeros<V>(), Zeros<V>(), Zeros<V>()};
    for (const int64_t end = std::min(at + kSpan, length); at < end;
         at += kGroup) {
      PrefetchBytes(row + at * sizeof(float), kLead / 2, 4 * sizeof(V));
      V x[4];
      Unroll<4>([&](int i) HWY_ATTR {
        x[i] = load(at + i * kStep);
        sums[i] = term.AddTo(sums[i], x[i]);
      });
      peaks = hn::Max(peaks, hn::Max(hn::Max(x[0], x[1]), hn::Max(x[2], x[3])));
    }
    total.Add(Adder(),
              hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])),
              /*first=*/false);
  }

  double whole = 0;
  total.Finish(Adder(), {&whole}, 0);
  const float peak = hn::GetLane(hn::MaxOfLanes(d, peaks));
  if (std::isnan(whole) || !(std::abs(peak - guess) < 50)) return std::nullopt;
  // Measured against the peak's own term, that term is exactly 1.
  return PeakAndSum{peak, whole / hn::GetLane(term(hn::Set(d, peak)))};
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_EXP_ROW_INL_H_
