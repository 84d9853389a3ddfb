// Loads, stores and arithmetic that Highway 1.0.3 lacks, and helpers that keep
// g++ from spoiling a hot loop. After changing such a loop, read its machine
// code: near the speed of the cache, a few stray instructions cost a tenth.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_SIMD_VECTOR_OPS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_SIMD_VECTOR_OPS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_SIMD_VECTOR_OPS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_SIMD_VECTOR_OPS_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "axisfold/cast.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename Lane>
using Tag = hn::ScalableTag<Lane>;
template <typename Lane>
using Vector = hn::Vec<Tag<Lane>>;
template <typename Lane>
constexpr int64_t kLanes = hn::MaxLanes(Tag<Lane>());

// A hot loop: one copy of it, with every lambda inlined.
#define AXISFOLD_LOOP HWY_NOINLINE HWY_FLATTEN
// The lambda that is such a loop's body, which g++ would else leave as a call.
#define AXISFOLD_BODY HWY_ATTR __attribute__((always_inline))

#undef AXISFOLD_AVX512
#define AXISFOLD_AVX512 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

#undef AXISFOLD_NATIVE_FLOAT16
#define AXISFOLD_NATIVE_FLOAT16                \
  ((HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || \
   (HWY_ARCH_ARM_A64 && HWY_TARGET < HWY_EMU128))

// The same targets fuse MulAdd.
#define AXISFOLD_NATIVE_FMA AXISFOLD_NATIVE_FLOAT16

template <typename V>
struct Pair {
  V first;
  V second;
};

template <typename T>
constexpr bool kIsPair = false;
template <typename V>
constexpr bool kIsPair<Pair<V>> = true;

// Braces do not do this: on NEON they leave a vector uninitialised.
template <typename V>
HWY_INLINE V Zeros() {
  if constexpr (kIsPair<V>) {
    return {Zeros<decltype(V::first)>(), Zeros<decltype(V::second)>()};
  } else {
    return hn::Zero(hn::DFromV<V>());
  }
}

// Calls `body(i)` for each i, so that arrays indexed by it can be registers.
template <int kCount, typename Body>
HWY_INLINE void Unroll(const Body& body) {
  if constexpr (kCount > 0) {
    Unroll<kCount - 1>(body);
    body(kCount - 1);
  }
}

// Keeps g++ from loading a vector again for each use, which costs double where
// it crosses a cache line, and from copying a loop's accumulator at each turn.
template <typename V>
HWY_INLINE V InRegister(V v) {
  if constexpr (kIsPair<V>) {
    return {InRegister(v.first), InRegister(v.second)};
  } else {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_EMU128
    asm("" : "+v"(v.raw));
#endif
    return v;
  }
}

// Loads a vector's worth of T, at any alignment, and widens it to d's lanes.
template <typename T, typename D>
HWY_INLINE hn::Vec<D> LoadAs(D d, const std::byte* from) {
  using Lane = hn::TFromD<D>;
  const hn::Rebind<float, D> floats;
  if constexpr (hn::MaxLanes(D()) == 1) {
    return hn::Set(d, Cast<Lane>(ReadElement<T>(from)));
  } else if constexpr (std::is_same_v<T, Lane>) {
    return hn::LoadU(d, reinterpret_cast<const T*>(from));
  } else if constexpr (std::is_same_v<T, bool>) {
    return hn::Min(LoadAs<uint8_t>(d, from), hn::Set(d, 1));
  } else if constexpr (sizeof(T) == sizeof(Lane)) {
    return hn::ConvertTo(d, LoadAs<T>(hn::Rebind<T, D>(), from));
  } else if constexpr (std::is_same_v<T, uint8_t> && sizeof(Lane) == 8) {
    return hn::PromoteTo(d, LoadAs<T>(hn::Rebind<uint32_t, D>(), from));
  } else if constexpr (std::is_integral_v<T> && sizeof(T) < 4 &&
                       sizeof(Lane) == 8) {
    return hn::PromoteTo(d, LoadAs<T>(hn::Rebind<int32_t, D>(), from));
  } else if constexpr (kIsHalf<T> && !std::is_same_v<Lane, float>) {
    return hn::PromoteTo(d, LoadAs<T>(floats, from));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    const hn::Rebind<uint32_t, D> words;
    return hn::BitCast(d, hn::ShiftLeft<16>(LoadAs<uint16_t>(words, from)));
  } else if constexpr (std::is_same_v<T, Float16>) {
#if AXISFOLD_NATIVE_FLOAT16
    const hn::Rebind<uint16_t, D> bits;
    const hn::Rebind<hwy::float16_t, D> halves;
    return hn::PromoteTo(d, hn::BitCast(halves, LoadAs<uint16_t>(bits, from)));
#else
    // Highway's emulation loses infinities and NaN.
    HWY_ALIGN float lanes[hn::MaxLanes(D())];
    for (size_t i = 0; i < hn::MaxLanes(D()); ++i) {
      lanes[i] = Cast<float>(ReadElement<T>(from, i));
    }
    return hn::Load(d, lanes);
#endif
  } else {
    return hn::PromoteTo(d, LoadAs<T>(hn::Rebind<T, D>(), from));
  }
}

template <typename D>
HWY_INLINE void StoreAt(hn::Vec<D> v, D d, std::byte* to) {
  if constexpr (hn::MaxLanes(D()) == 1) {
    WriteElement(hn::GetLane(v), to);
  } else {
    hn::StoreU(v, d, reinterpret_cast<hn::TFromD<D>*>(to));
  }
}

template <size_t kCount, typename V>
HWY_INLINE void StoreFirst(V v, hn::TFromV<V>* to) {
  const hn::DFromV<V> d;
  if constexpr (kCount == 1) {
    *to = hn::GetLane(v);
  } else if constexpr (kCount >= hn::MaxLanes(d)) {
    hn::StoreU(v, d, to);
  } else {
    StoreFirst<kCount>(hn::LowerHalf(v), to);
  }
}

// Calls `use(part, first_lane)` on v's lanes, promoted to twice their width.
template <typename Wide, typename V, typename Use>
HWY_INLINE void ForEachPromoted(V v, const Use& use) {
#if HWY_TARGET == HWY_SCALAR
  use(hn::PromoteTo(Tag<Wide>(), v), 0);
#else
  const hn::Half<hn::DFromV<V>> half;
  use(hn::PromoteTo(Tag<Wide>(), hn::LowerHalf(half, v)), 0);
  use(hn::PromoteTo(Tag<Wide>(), hn::UpperHalf(half, v)), kLanes<Wide>);
#endif
}

// Regroups two vectors into one of their lower parts and one of their upper
// parts, for a level of a fold. Within 16-byte blocks the parts are interleaved
// by lane (kPartBytes = 0); above that they are runs of kPartBytes.
template <int kPartBytes, typename V>
HWY_INLINE Pair<V> Regroup(V a, V b) {
#if HWY_TARGET == HWY_SCALAR
  return {a, b};
#else
  const hn::DFromV<V> d;
  if constexpr (kPartBytes == 0) {
    return {hn::InterleaveLower(d, a, b), hn::InterleaveUpper(d, a, b)};
  } else if constexpr (2 * kPartBytes == sizeof(V)) {
    return {hn::ConcatLowerLower(d, b, a), hn::ConcatUpperUpper(d, b, a)};
  } else {
    static_assert(kPartBytes == 16);
    return {hn::OddEvenBlocks(hn::SwapAdjacentBlocks(b), a),
            hn::OddEvenBlocks(b, hn::SwapAdjacentBlocks(a))};
  }
#endif
}

template <int kPartBytes, typename V>
HWY_INLINE Pair<Pair<V>> Regroup(Pair<V> a, Pair<V> b) {
  const Pair<V> firsts = Regroup<kPartBytes>(a.first, b.first);
  const Pair<V> seconds = Regroup<kPartBytes>(a.second, b.second);
  return {{firsts.first, seconds.first}, {firsts.second, seconds.second}};
}

#if AXISFOLD_AVX512
// The lanes at `indices` of `low` and `high` together, modulo their number.
template <typename V>
HWY_INLINE V LookUpInTwo(V low, V high, V indices) {
  constexpr int kSize = sizeof(hn::TFromV<V>);
  static_assert(kSize > 1);
  return V{
      kSize == 2   ? _mm512_permutex2var_epi16(low.raw, indices.raw, high.raw)
      : kSize == 4 ? _mm512_permutex2var_epi32(low.raw, indices.raw, high.raw)
                   : _mm512_permutex2var_epi64(low.raw, indices.raw, high.raw)};
}
#endif

// Correctly rounded, as Brisebarre, Muller and Raina showed, unless it is near
// the ends of the range.
template <typename V>
HWY_INLINE V Quotient(V x, V divisor, [[maybe_unused]] V reciprocal) {
#if AXISFOLD_NATIVE_FMA
  const V estimate = hn::Mul(x, reciprocal);
  return hn::NegMulAdd(hn::MulSub(estimate, divisor, x), reciprocal, estimate);
#else
  return hn::Div(x, divisor);
#endif
}

// The product of lanes that hold values of T.
template <typename T, typename V>
HWY_INLINE V MulAs(V a, V b) {
  if constexpr (std::is_integral_v<T> && std::is_integral_v<hn::TFromV<V>> &&
                sizeof(T) == 4 && sizeof(hn::TFromV<V>) == 8 &&
                HWY_TARGET != HWY_SCALAR) {
    return hn::MulEven(hn::BitCast(Tag<T>(), a), hn::BitCast(Tag<T>(), b));
  } else {
    return hn::Mul(a, b);
  }
}

// Multiplies 16-bit lanes, and adds the products in pairs. Which lanes pair up
// depends on the target; on x86 they are neighbours.
HWY_INLINE Vector<int32_t> AddProducts(Vector<int16_t> a, Vector<int16_t> b) {
  const Tag<int32_t> d;
  auto more = hn::Zero(d);
  const auto some = hn::ReorderWidenMulAccumulate(d, a, b, hn::Zero(d), more);
  return hn::Add(some, more);
}

template <typename T>
HWY_INLINE bool IsAlignedFor(const void* address) {
  return reinterpret_cast<uintptr_t>(address) % alignof(T) == 0;
}

// Hides a value from the optimiser. Addresses that share a hidden offset stay a
// base and that offset, where each would otherwise get a counter of its own.
template <typename T>
HWY_INLINE T Opaque(T value) {
  asm("" : "+r"(value));
  return value;
}

// An address to prefetch, which may lie outside any object.
HWY_INLINE const std::byte* Ahead(const std::byte* from, int64_t offset) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<const std::byte*>(reinterpret_cast<uintptr_t>(from) +
                                            offset);
}

// A hint, which is harmless at any address.
HWY_INLINE void Prefetch(const std::byte* from, int64_t offset) {
  __builtin_prefetch(Ahead(from, offset));
  // Without this, g++ drops the calls to a lambda that only prefetches.
  asm volatile("");
}

HWY_INLINE void PrefetchBytes(const std::byte* from, int64_t offset,
                              int64_t count) {
  const std::byte* first = Opaque(Ahead(from, offset));
#pragma GCC unroll 16
  for (int64_t i = 0; i < count; i += 64) Prefetch(first, i);
}

// Adds up whole vectors of doubles.
template <size_t kCount>
HWY_INLINE double AddUp(const double (&values)[kCount]) {
  const Tag<double> d;
  auto sum = hn::LoadU(d, values);
  for (size_t i = kLanes<double>; i < kCount; i += kLanes<double>) {
    sum = hn::Add(sum, hn::LoadU(d, values + i));
  }
  return hn::GetLane(hn::SumOfLanes(d, sum));
}

// Bit i is lane i.
template <typename D>
HWY_INLINE uint64_t MaskBits(D d, hn::Mask<D> mask) {
  using Bits = hwy::UnsignedFromSize<(hn::MaxLanes(D()) + 7) / 8>;
  uint8_t bytes[8] = {};
  hn::StoreMaskBits(d, mask, bytes);
  return ReadElement<Bits>(bytes);
}

// The same for kCount lanes, which `mask_at(i)` gives a vector at a time.
template <int64_t kCount, typename D, typename MaskAt>
HWY_INLINE uint64_t MaskBitsOf(D d, const MaskAt& mask_at) {
  constexpr int64_t kStep = hn::MaxLanes(D());
  uint64_t bits = 0;
#pragma GCC unroll 16
  for (int64_t i = 0; i < kCount; i += kStep)
    bits |= MaskBits(d, mask_at(i)) << i;
  return bits;
}

// glibc's memcpy uses `rep movsb` for a few KB, which on some AMD cores is four
// times slower unless both sides are aligned alike.
HWY_INLINE void CopyBytes(const void* source, void* target, int64_t count) {
  const Tag<uint8_t> d;
  const auto* from = static_cast<const std::byte*>(source);
  auto* to = static_cast<std::byte*>(target);
  if (kLanes<uint8_t> == 1 || count < 1024) {
    std::memcpy(to, from, count);
    return;
  }
  const int64_t last = count - kLanes<uint8_t>;
#pragma GCC unroll 2
  for (int64_t i = 0; i < last; i += kLanes<uint8_t>)
    StoreAt(LoadAs<uint8_t>(d, from + i), d, to + i);
  StoreAt(LoadAs<uint8_t>(d, from + last), d, to + last);
}

// Has no early exit, which would keep it from being vectorised.
template <typename T, typename Test>
HWY_INLINE bool AnyOf(const T* values, int64_t count, Test test) {
  // A vector load would wait for the narrower stores that came just before.
  if (count <= 16) {
    while (count > 0 && !test(values[count - 1])) --count;
    return count > 0;
  }
  hwy::SignedFromSize<sizeof(T)> found = 0;
  for (int64_t i = 0; i < count; ++i) found |= -test(values[i]);
  return found != 0;
}

// A plain loop, in the form that compilers vectorise: `value` must capture by
// copy, and read nothing that is written here.
template <typename T, typename Value>
HWY_INLINE void Generate(void* HWY_RESTRICT to, int64_t count, Value value) {
  for (int64_t i = 0; i < count; ++i) {
    WriteElement(static_cast<T>(value(i)), to, i);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_VECTOR_OPS_INL_H_
