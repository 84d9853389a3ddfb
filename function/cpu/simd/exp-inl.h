// exp for arguments that are never positive, which is all that softmax needs:
// it cannot overflow, and results below the normal numbers may be zero.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_SIMD_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_SIMD_EXP_INL_H_
#undef AXISFOLD_FUNCTION_CPU_SIMD_EXP_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_SIMD_EXP_INL_H_
#endif

#include <array>
#include <limits>

#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename V, typename T, size_t kTerms>
HWY_INLINE V Polynomial(V x, const T (&coefficients)[kTerms]) {
  const hn::DFromV<V> d;
  V sum = hn::Set(d, coefficients[kTerms - 1]);
#pragma GCC unroll 16
  for (int i = kTerms - 2; i >= 0; --i) {
    sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[i]));
  }
  return sum;
}

// exp(x) is 2^whole * 2^fraction. Where a table of two vectors takes a single
// instruction, `whole` has this many bits after the point, which leaves a small
// fraction and so a short polynomial.
template <typename T>
constexpr int kTableBits = !AXISFOLD_AVX512 ? 0
                           : sizeof(T) == 4 ? 5
                                            : 4;
template <typename T>
constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;

// Fits of 2^f over the fraction's range, with the constant held at 1.
#if AXISFOLD_AVX512
constexpr float kFloatFit[] = {1.0F, 0.69315734F, 0.24022868F};
constexpr double kDoubleFit[] = {1.0,
                                 0.6931471805599474,
                                 0.24022650689581837,
                                 0.055504108649231,
                                 0.009618338547290247,
                                 0.0013333845358593204};
#else
constexpr float kFloatFit[] = {1.0F,        0.6931469F,   0.24022238F,
                               0.05550893F, 0.009671698F, 0.0013218672F};
constexpr double kDoubleFit[] = {1.0,
                                 0.6931471805599497,
                                 0.2402265069590925,
                                 0.05550410866446,
                                 0.0096181291079336,
                                 0.0013333558228392813,
                                 0.0001540353004830873,
                                 1.5252658206764617e-05,
                                 1.3215629590371928e-06,
                                 1.020852183362834e-07,
                                 7.041923263577725e-09};
#endif

// What the bits of 1 + f lack to be those of 2^f, for each f of the table.
template <typename T>
constexpr auto kCorrections = [] {
  std::array<hwy::MakeSigned<T>, 1 << kTableBits<T>> corrections{};
  for (size_t i = 0; i < corrections.size(); ++i) {
    const long double f = static_cast<long double>(i) / corrections.size();
    long double power = 1;
    for (int n = 24; n > 0; --n)
      power = 1 + power * f * 0.693147180559945309417L / n;
    const long double ulps =
        (power - (1 + f)) / std::numeric_limits<T>::epsilon();
    corrections[i] = ulps - 0.5L;  // Rounds, as none is positive.
  }
  return corrections;
}();

// 2^whole, from low bits that hold `whole` plus the exponent's bias.
template <typename V>
HWY_INLINE V TwoToWhole(V biased) {
  using T = hn::TFromV<V>;
  const Tag<hwy::MakeSigned<T>> d;
  const auto low_bits = hn::BitCast(d, biased);
  auto bits = hn::ShiftLeft<kFractionBits<T> - kTableBits<T>>(low_bits);
#if AXISFOLD_AVX512
  bits = hn::Add(
      bits, LookUpInTwo(hn::LoadU(d, &kCorrections<T>[0]),
                        hn::LoadU(d, &kCorrections<T>[kLanes<T>]), low_bits));
#endif
  return hn::BitCast(Tag<T>(), bits);
}

template <typename T>
constexpr auto kLog2E = static_cast<T>(1.4426950408889634);
template <typename T>
constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
// Adding this leaves `whole`, plus the bias, in the low bits.
template <typename T>
constexpr T kRounder =
    T{1.5} * (int64_t{1} << (kFractionBits<T> - kTableBits<T>)) + kBias<T>;

// Two factors whose product is exp(x) / 2^n, where `rounder` is kRounder - n.
// The product's exponent must fit; with the least one it is zero.
template <typename V>
HWY_INLINE Pair<V> ScaledExpFactors(V x, V rounder) {
  using T = hn::TFromV<V>;
  const V log2e = hn::Set(hn::DFromV<V>(), kLog2E<T>);
  const V rounded = hn::MulAdd(x, log2e, rounder);
  const V fraction = hn::MulSub(x, log2e, hn::Sub(rounded, rounder));
  if constexpr (sizeof(T) == 4) {
    return {TwoToWhole(rounded), Polynomial(fraction, kFloatFit)};
  } else {
    return {TwoToWhole(rounded), Polynomial(fraction, kDoubleFit)};
  }
}

// Two factors whose product is exp(x). exp(0) is exactly 1 and exp(-inf)
// exactly 0. NaN gives anything. The relative error is below (1 + |x|) * 2^-22
// for float, and (1 + |x|) * 2^-46 for double.
template <typename V>
HWY_INLINE Pair<V> ExpFactors(V x) {
  using T = hn::TFromV<V>;
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> bits;
  const V least = hn::Set(d, -kBias<T> / kLog2E<T>);
  if constexpr (sizeof(T) == 4) {
    // The same as Max below zero, but not on the multipliers' ports.
    x = hn::BitCast(d, hn::Min(hn::BitCast(bits, x), hn::BitCast(bits, least)));
  } else {
    x = hn::Max(x, least);
  }
  return ScaledExpFactors(x, hn::Set(d, kRounder<T>));
}

template <typename V>
HWY_INLINE V ExpNonPositive(V x) {
  const Pair<V> factors = ExpFactors(x);
  return hn::Mul(factors.first, factors.second);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_EXP_INL_H_
