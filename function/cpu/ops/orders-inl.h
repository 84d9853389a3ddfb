// Orders turn elements into keys, the best of which is the wanted extreme. For
// integer keys a flip, chosen at run time, lets one instantiation serve max and
// min, signed and unsigned, and both half formats.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_ORDERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_ORDERS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_ORDERS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_ORDERS_INL_H_
#endif

#include <cmath>
#include <limits>

#include "function/cpu/loops/fold-inl.h"
#include "function/cpu/simd/compare-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// What the orders with integer keys share.
template <typename KeyType>
struct IntegerKeys {
  using Key = KeyType;
  using Bits = hwy::MakeUnsigned<Key>;
  using V = Vector<Key>;

  static V Best(V a, V b) { return hn::Max(a, b); }
  static V Best(V a, V b, V c) { return hn::Max(a, hn::Max(b, c)); }
  static V BestNumber(V a, V b) { return hn::Max(a, b); }
  static auto Exceeds(V later, V earlier) { return hn::Gt(later, earlier); }
  static bool Beats(Key later, Key earlier) { return later > earlier; }
  bool IsNan(Key) const { return false; }
};

template <typename Key>
struct IntegerOrder : IntegerKeys<Key> {
  using Bits = hwy::MakeUnsigned<Key>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(Key) - 1);

  constexpr IntegerOrder(DType dtype, bool largest)
      : flip((KindOf(dtype) == DTypeKind::kSigned ? 0 : kSign) ^
             (largest ? 0 : ~Bits{0})) {}

  Vector<Key> Flip(Vector<Key> x) const {
    return hn::Xor(x, hn::Set(Tag<Key>(), flip));
  }
  Vector<Key> Load(const std::byte* from) const {
    return Flip(LoadAs<Key>(Tag<Key>(), from));
  }
  constexpr Bits Decode(Key key) const { return key ^ flip; }
  constexpr Bits bottom_bits() const { return Decode(bottom()); }
  constexpr Key bottom() const { return std::numeric_limits<Key>::min(); }
  bool IsTop(Key key) const { return key == std::numeric_limits<Key>::max(); }

  Bits flip;
};

struct BoolOrder : IntegerKeys<int8_t> {
  constexpr BoolOrder(DType, bool largest) : flip(largest ? 0 : 1) {}

  V Load(const std::byte* from) const {
    const Tag<Key> d;
    return hn::Xor(hn::BitCast(d, LoadAs<bool>(Tag<Bits>(), from)),
                   hn::Set(d, flip));
  }
  constexpr Bits Decode(Key key) const { return key ^ flip; }
  constexpr Bits bottom_bits() const { return flip; }
  constexpr Key bottom() const { return 0; }
  bool IsTop(Key key) const { return key == 1; }

  Key flip;
};

// Sign and magnitude become two's complement, and every NaN infinity + 1.
struct HalfOrder : IntegerKeys<int16_t> {
  static constexpr Key kSign = std::numeric_limits<Key>::min();

  constexpr HalfOrder(DType dtype, bool largest)
      : infinity(dtype == DType::kFloat16 ? Float16::kInfinityBits
                                          : BFloat16::kInfinityBits),
        flip(largest ? 0 : kSign) {}

  V Load(const std::byte* from) const {
    const Tag<Key> d;
    const V bits = hn::Xor(LoadAs<Key>(d, from), hn::Set(d, flip));
    const Tag<Bits> as_unsigned;
    const auto unless_negative = hn::Min(hn::BitCast(as_unsigned, bits),
                                         hn::Set(as_unsigned, infinity + 1));
    // As integers, the negative numbers lie below the negative NaNs.
    return hn::IfThenElse(hn::Lt(bits, hn::Set(d, kSign + infinity + 1)),
                          hn::Sub(hn::Set(d, kSign), bits),
                          hn::BitCast(d, unless_negative));
  }
  constexpr Bits Decode(Key key) const {
    // In arithmetic, because compilers would branch on a choice this narrow.
    const int negative = key >> 15;
    const int sign = ((negative & kSign) ^ flip) & -(key != 0);
    const int nan = -(key > infinity);
    return (((key ^ negative) - negative) | (sign & ~nan)) | (nan & 0x7FFF);
  }
  constexpr Bits bottom_bits() const { return Decode(bottom()); }
  constexpr Key bottom() const { return -infinity; }
  bool IsTop(Key key) const { return key > infinity; }
  bool IsNan(Key key) const { return IsTop(key); }

  Key infinity;
  Key flip;
};

// Keys are the floats themselves. NaN beats every number.
template <typename T, bool kLargest>
struct FloatOrder {
  using Key = T;
  using Bits = hwy::MakeUnsigned<T>;
  using V = Vector<T>;
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits kInfinity =
      kSign - (Bits{1} << (std::numeric_limits<T>::digits - 1));

  constexpr FloatOrder() = default;
  constexpr FloatOrder(DType, bool) {}

  V Load(const std::byte* from) const {
    return InRegister(LoadAs<T>(Tag<T>(), from));
  }
  static V Best(V a, V b) { return ExtremeOrNan<kLargest>(a, b); }
  static V Best(V a, V b, V c) { return ExtremeOrNan<kLargest>(a, b, c); }
  // Cheaper, but anything if either is a NaN.
  static V BestNumber(V a, V b) { return ExtremeOfNumbers<kLargest>(a, b); }
  // Unlike Beats, false with a NaN on either side.
  static auto Exceeds(V later, V earlier) {
    return kLargest ? hn::Gt(later, earlier) : hn::Lt(later, earlier);
  }
  static bool Beats(T later, T earlier) {
    return !((kLargest ? later <= earlier : later >= earlier) |
             std::isnan(earlier));
  }
  Bits Decode(T key) const {
    return BitsAs<Bits>(std::isnan(key) ? std::numeric_limits<T>::quiet_NaN()
                                        : key);
  }
  constexpr Bits bottom_bits() const {
    return (kLargest ? kSign : 0) | kInfinity;
  }
  constexpr T bottom() const {
    return (kLargest ? -1 : 1) * std::numeric_limits<T>::infinity();
  }
  bool IsTop(T key) const { return std::isnan(key); }
  bool IsNan(T key) const { return std::isnan(key); }
};

template <typename T>
using IntegerOrderOf = IntegerOrder<hwy::SignedFromSize<sizeof(T)>>;

template <typename T, bool kLargest>
using OrderOf = std::conditional_t<
    std::is_floating_point_v<T>, FloatOrder<T, kLargest>,
    std::conditional_t<kIsHalf<T>, HalfOrder,
                       std::conditional_t<std::is_same_v<T, bool>, BoolOrder,
                                          IntegerOrderOf<T>>>>;

// The reducer for the best key.
template <typename Order, typename Key = typename Order::Key>
struct Extreme : Reducer<Key, Key> {
  using V = Vector<Key>;

  static constexpr bool kIdempotent = true;

  explicit Extreme(Order order) : order(order) {}

  V Load(const std::byte* from) const { return order.Load(from); }
  V Neutral(const std::byte*) const {
    return hn::Set(Tag<Key>(), order.bottom());
  }
  V Lift(V keys, int64_t) const { return keys; }
  V Merge(V a, V b) const { return Order::Best(a, b); }

  Order order;
};

template <typename Order, typename V>
HWY_INLINE V StepTwice(const Extreme<Order>&, V best, V x, int64_t, V y,
                       int64_t) {
  return Order::Best(best, x, y);
}

// Merges one field of keys: `wins(other, key)` says if the other replaces it.
template <typename Key, typename Wins>
HWY_INLINE void MergeKeys(Key* HWY_RESTRICT keys,
                          const Key* HWY_RESTRICT others, int64_t count,
                          Wins wins) {
  for (int64_t i = 0; i < count; ++i) {
    keys[i] = wins(others[i], keys[i]) ? others[i] : keys[i];
  }
}

// Writes the elements that `keys` stand for as result `index`.
template <typename Order>
HWY_NOINLINE void DecodeKeys(const Order order, const typename Order::Key* keys,
                             const Finishing& finishing, int index) {
  Generate<typename Order::Bits>(
      finishing.results[index], finishing.outputs,
      [=](int64_t i) HWY_ATTR { return order.Decode(keys[i]); });
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_ORDERS_INL_H_
