// How elements become the keys that rank.h describes, and how a few keys are
// put in order without a branch.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_KEYS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_KEYS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_KEYS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_KEYS_INL_H_
#endif

#include <limits>

#include "function/cpu/simd/compare-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// From a float's bits, extended by their sign.
template <typename T, typename V>
HWY_INLINE V KeysOfFloats(V bits) {
  using Key = hn::TFromV<V>;
  using Bits = hwy::SignedFromSize<sizeof(T)>;
  const hn::DFromV<V> d;
  const hn::RebindToUnsigned<decltype(d)> as_unsigned;
  const Key sign = std::numeric_limits<Bits>::min();
  const Key infinity =
      BitsAs<Bits>(Cast<T>(std::numeric_limits<float>::infinity()));
  // Zero's key, which puts that of a NaN at the top.
  const Key zero = std::numeric_limits<Key>::max() - (infinity + 1);
  const auto unless_negative = hn::Min(hn::BitCast(as_unsigned, bits),
                                       hn::Set(as_unsigned, infinity + 1));
  // As integers, the negative numbers lie below the negative NaNs.
  return hn::IfThenElse(
      hn::Lt(bits, hn::Set(d, sign + infinity + 1)),
      hn::Sub(hn::Set(d, zero + sign), bits),
      hn::Add(hn::BitCast(d, unless_negative), hn::Set(d, zero)));
}

template <typename T, typename D>
HWY_INLINE hn::Vec<D> LoadKeys(D d, const std::byte* from, bool reversed) {
  using Key = hn::TFromD<D>;
  const auto flip = hn::Set(d, reversed ? -1 : 0);
  if constexpr (kIsFloat<T>) {
    const auto bits = LoadAs<hwy::SignedFromSize<sizeof(T)>>(d, from);
    return hn::Xor(KeysOfFloats<T>(InRegister(bits)), flip);
  } else if constexpr (std::is_unsigned_v<T> && sizeof(T) == sizeof(Key)) {
    return hn::Xor(LoadAs<Key>(d, from), hn::Xor(hn::SignBit(d), flip));
  } else {
    return hn::Xor(LoadAs<T>(d, from), flip);
  }
}

template <typename Key>
void CountRanks(const Key* keys, int64_t count, Key* ranks) {
  const Tag<Key> d;
  for (int64_t start = 0; start < count; start += kLanes<Key>) {
    const auto mine = hn::LoadU(d, keys + start);
    const int64_t end = std::min(start + kLanes<Key>, count);
    // Earlier keys come first unless they are less, and later ones if greater.
    auto rank = hn::Set(d, static_cast<Key>(start));
#pragma GCC unroll 4
    for (int64_t i = 0; i < start; ++i) {
      rank =
          hn::Add(rank, hn::VecFromMask(d, hn::Lt(hn::Set(d, keys[i]), mine)));
    }
    for (int64_t i = start; i < end; ++i) {
      const auto other = hn::Set(d, keys[i]);
      const auto up_to_it = hn::FirstN(d, i - start + 1);
      rank = CountWhere(hn::Or(hn::Gt(other, mine),
                               hn::AndNot(up_to_it, hn::Eq(other, mine))),
                        rank);
    }
#pragma GCC unroll 4
    for (int64_t i = end; i < count; ++i) {
      rank = CountWhere(hn::Gt(hn::Set(d, keys[i]), mine), rank);
    }
    hn::StoreU(rank, d, ranks + start);
  }
}

// The k-th largest is the least key that fewer than k keys exceed. They fill
// whole vectors.
template <typename Key>
HWY_INLINE Key KthLargest(const Key* keys, int64_t count, int64_t k) {
  const Tag<Key> d;
  const auto top = hn::Set(d, std::numeric_limits<Key>::max());
  auto least = top;
  for (int64_t start = 0; start < count; start += kLanes<Key>) {
    const auto mine = hn::Load(d, keys + start);
    constexpr int kChains = std::min<int64_t>(kLanes<Key>, 4);
    Vector<Key> above[kChains];
    Unroll<kChains>([&](int i) HWY_ATTR { above[i] = hn::Zero(d); });
    for (int64_t first = 0; first < count; first += kLanes<Key>) {
      Unroll<kLanes<Key>>([&](int i) HWY_ATTR {
        above[i % kChains] = CountWhere(
            hn::Gt(hn::Set(d, keys[first + i]), mine), above[i % kChains]);
      });
    }
#pragma GCC unroll 16
    for (int i = 1; i < kChains; ++i) above[0] = hn::Add(above[0], above[i]);
    least = hn::Min(least,
                    hn::IfThenElse(hn::Lt(above[0], hn::Set(d, k)), mine, top));
  }
  return hn::GetLane(hn::MinOfLanes(d, least));
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_KEYS_INL_H_
