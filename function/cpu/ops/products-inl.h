// The reducers that multiply.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_PRODUCTS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_PRODUCTS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_PRODUCTS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_PRODUCTS_INL_H_
#endif

#include "function/cpu/loops/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename T, typename Lane>
struct Product : Reducer<T, Lane> {
  using V = Vector<Lane>;

  V Load(const std::byte* from) const { return LoadAs<T>(Tag<Lane>(), from); }
  V Neutral(const std::byte*) const { return hn::Set(Tag<Lane>(), 1); }
  V Lift(V x, int64_t) const { return x; }
  V Merge(V a, V b) const { return hn::Mul(a, b); }
};

// Two 32-bit integers multiply far faster than two 64-bit ones.
template <typename T, typename Lane>
HWY_INLINE Vector<Lane> LiftTwo(const Product<T, Lane>&, Vector<Lane> x,
                                int64_t, Vector<Lane> y, int64_t) {
  return MulAs<T>(x, y);
}

template <typename T, typename Lane, typename V>
HWY_INLINE V StepTwice(const Product<T, Lane>&, V product, V x, int64_t, V y,
                       int64_t) {
  return hn::Mul(product, MulAs<T>(x, y));
}

// What follows works on a mantissa and an exponent. The exponent is an int64 in
// a float64's lane.

// The mantissa is from 2^-52 to 4, unless x is zero or not finite.
template <typename V>
HWY_INLINE Pair<V> SplitOffExponent(V x) {
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> bits;
  const V infinity = hn::Set(d, std::numeric_limits<double>::infinity());
  const auto power = hn::BitCast(
      bits, hn::Min(hn::Max(hn::And(x, infinity), hn::Set(d, 0x1p-1022)),
                    hn::Set(d, 0x1p1022)));
  const auto reciprocal = hn::Sub(hn::Set(bits, uint64_t{2046} << 52), power);
  return {
      hn::Mul(x, hn::BitCast(d, reciprocal)),
      hn::BitCast(d, hn::Sub(hn::ShiftRight<52>(power), hn::Set(bits, 1023)))};
}

template <typename V>
HWY_INLINE V AddExponents(V a, V b) {
  const hn::RebindToUnsigned<hn::DFromV<V>> bits;
  return hn::BitCast(hn::DFromV<V>(),
                     hn::Add(hn::BitCast(bits, a), hn::BitCast(bits, b)));
}

template <typename V>
HWY_INLINE Pair<V> MultiplySplit(Pair<V> a, Pair<V> b) {
  const Pair<V> product = SplitOffExponent(hn::Mul(a.first, b.first));
  return {product.first,
          AddExponents(product.second, AddExponents(a.second, b.second))};
}

// A product of floats that can neither overflow nor vanish.
template <typename T>
struct SplitProduct : Product<T, double> {
  using V = Vector<double>;
  static constexpr bool kIsGeneral = true;

  Pair<V> Lift(V x, int64_t) const { return SplitOffExponent(x); }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const { return MultiplySplit(a, b); }
};

// No loop takes more than 15 steps before it merges, and that many mantissas
// stay in range.
template <typename T, typename V>
HWY_INLINE Pair<V> Step(const SplitProduct<T>&, Pair<V> product, V x, int64_t) {
  const Pair<V> factor = SplitOffExponent(x);
  return {hn::Mul(product.first, factor.first),
          AddExponents(product.second, factor.second)};
}

// The product of two float32s is exact, and far from the ends of the range.
template <typename V>
HWY_INLINE Pair<V> LiftTwo(const SplitProduct<float>&, V x, int64_t, V y,
                           int64_t) {
  return SplitOffExponent(hn::Mul(x, y));
}

template <typename T, typename V>
HWY_INLINE Pair<V> StepTwice(const SplitProduct<T>& reducer, Pair<V> product,
                             V x, int64_t, V y, int64_t) {
  if constexpr (sizeof(T) == 4) return Step(reducer, product, hn::Mul(x, y), 0);
  return Step(reducer, Step(reducer, product, x, 0), y, 0);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_PRODUCTS_INL_H_
