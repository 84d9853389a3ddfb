// exp for arguments that are never positive, which is all that softmax needs:
// it cannot overflow, and results below the normal numbers may be zero.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_EXP_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_EXP_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_EXP_INL_H_
#endif

#include <limits>

#include "function/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename V, typename T, size_t kTerms>
HWY_INLINE V Polynomial(V x, const T (&coefficients)[kTerms]) {
  const hn::DFromV<V> d;
  V sum = hn::Set(d, coefficients[kTerms - 1]);
  for (size_t i = kTerms - 1; i-- > 0;) {
    sum = hn::MulAdd(sum, x, hn::Set(d, coefficients[i]));
  }
  return sum;
}

// Two factors whose product is exp(x). exp(0) is exactly 1 and exp(-inf)
// exactly 0. NaN gives anything. The relative error is below (1 + |x|) * 2^-22
// for float, and (1 + |x|) * 2^-46 for double.
template <typename V>
HWY_INLINE Pair<V> ExpFactors(V x) {
  using T = hn::TFromV<V>;
  constexpr int kFractionBits = std::numeric_limits<T>::digits - 1;
  constexpr int kBias = std::numeric_limits<T>::max_exponent - 1;
  constexpr auto kLog2E = static_cast<T>(1.4426950408889634);
  // Adding this leaves the nearest integer, plus the bias, in the low bits.
  constexpr T kRounder = T{1.5} * (int64_t{1} << kFractionBits) + kBias;
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> bits;

  const V least = hn::Set(d, -kBias / kLog2E);
  if constexpr (sizeof(T) == 4) {
    // The same as Max below zero, but not on the multipliers' ports.
    x = hn::BitCast(d, hn::Min(hn::BitCast(bits, x), hn::BitCast(bits, least)));
  } else {
    x = hn::Max(x, least);
  }
  const V rounded = hn::MulAdd(x, hn::Set(d, kLog2E), hn::Set(d, kRounder));
  const V fraction =
      hn::MulSub(x, hn::Set(d, kLog2E), hn::Sub(rounded, hn::Set(d, kRounder)));
  const V whole =
      hn::BitCast(d, hn::ShiftLeft<kFractionBits>(hn::BitCast(bits, rounded)));
  // Least-squares fits of 2^f on [-1/2, 1/2], with the constant held at 1.
  if constexpr (std::is_same_v<T, float>) {
    static constexpr T kFit[] = {1.0F,        0.6931469F,   0.24022238F,
                                 0.05550893F, 0.009671698F, 0.0013218672F};
    return {whole, Polynomial(fraction, kFit)};
  } else {
    static constexpr T kFit[] = {1.0,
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
    return {whole, Polynomial(fraction, kFit)};
  }
}

template <typename V>
HWY_INLINE V ExpNonPositive(V x) {
  const Pair<V> factors = ExpFactors(x);
  return hn::Mul(factors.first, factors.second);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_EXP_INL_H_
