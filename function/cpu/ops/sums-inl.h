// The reducers that add.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_SUMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_SUMS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_SUMS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_SUMS_INL_H_
#endif

#include "function/cpu/loops/fold-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

enum class Term { kValue, kMagnitude, kSquare };

// Adds a term for each T, in lanes of Lane.
template <typename T, Term kTerm, typename Lane, typename Partial = Lane>
struct Sum : Reducer<T, Lane, Lane, Partial> {
  using V = Vector<Lane>;
  static constexpr Term kAdds = kTerm;
  static constexpr bool kRounds = kIsFloat<Lane>;

  V Load(const std::byte* from) const { return LoadAs<T>(Tag<Lane>(), from); }
  V Neutral(const std::byte*) const { return hn::Zero(Tag<Lane>()); }
  V Lift(V x, int64_t) const {
    if constexpr (kTerm == Term::kMagnitude) return hn::Abs(x);
    if constexpr (kTerm == Term::kSquare) return MulAs<T>(x, x);
    return x;
  }
  V Merge(V a, V b) const {
    // The same sum, on other ports than those that widen halves.
    if constexpr (std::is_same_v<T, Float16> && HWY_TARGET == HWY_AVX2) {
      return hn::MulAdd(a, hn::Set(Tag<Lane>(), 1), b);
    }
    return hn::Add(a, b);
  }
};

template <typename V>
HWY_INLINE Pair<V> AddPairs(Pair<V> a, Pair<V> b) {
  return {hn::Add(a.first, b.first), hn::Add(a.second, b.second)};
}

template <typename T, typename V>
HWY_INLINE V AddSquare(V sum, V x) {
  if constexpr (kIsFloat<hn::TFromV<V>>) {
    return hn::MulAdd(x, x, sum);
  } else {
    return hn::Add(sum, MulAs<T>(x, x));
  }
}

template <typename T, typename Lane, typename Partial>
HWY_INLINE Vector<Lane> Step(const Sum<T, Term::kSquare, Lane, Partial>&,
                             Vector<Lane> sum, Vector<Lane> x, int64_t) {
  return AddSquare<T>(sum, x);
}

// Along a row, one instruction adds two 16-bit lanes, or their squares.
template <typename T, Term kTerm>
struct PairedRowSum : Reducer<T, int16_t, int32_t> {
  using Words = Vector<int16_t>;
  using V = Vector<int32_t>;

  Words Load(const std::byte* from) const { return LoadAs<T>(this->d, from); }
  Words Neutral(const std::byte*) const { return hn::Zero(this->d); }
  V Lift(Words x, int64_t) const {
    return AddProducts(x, kTerm == Term::kSquare ? x : hn::Set(this->d, 1));
  }
  V Merge(V a, V b) const { return hn::Add(a, b); }
};

// Along a row, one instruction adds eight unsigned bytes.
template <typename T>
struct ByteRowSum : Reducer<T, uint8_t, uint64_t> {
  using Bytes = Vector<uint8_t>;
  using V = Vector<uint64_t>;
  // What each element is raised by, to make it unsigned.
  static constexpr uint8_t kBias = std::is_signed_v<T> ? 128 : 0;

  Bytes Load(const std::byte* from) const {
    using Stored = std::conditional_t<std::is_signed_v<T>, uint8_t, T>;
    const Tag<uint8_t> d;
    return hn::Xor(LoadAs<Stored>(d, from), hn::Set(d, kBias));
  }
  Bytes Neutral(const std::byte*) const { return hn::Zero(Tag<uint8_t>()); }
  V Lift(Bytes x, int64_t) const { return hn::SumsOf8(x); }
  V Merge(V a, V b) const { return hn::Add(a, b); }
};

template <typename T>
using ByteColumnSum = Sum<T, Term::kValue, int16_t, int32_t>;

// The sum of 64-bit integers modulo 2^64, and the sum of their upper halves.
// Together they give the exact sum.
struct LongSum : Reducer<uint64_t, uint64_t> {
  using V = Vector<uint64_t>;

  V Load(const std::byte* from) const {
    return hn::Xor(LoadAs<uint64_t>(d, from), hn::Set(d, raise));
  }
  V Neutral(const std::byte*) const { return hn::Zero(d); }
  Pair<V> Lift(V x, int64_t) const { return {x, hn::ShiftRight<32>(x)}; }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const { return AddPairs(a, b); }

  uint64_t raise = 0;  // 2^63 makes signed elements unsigned.
};

// Sets `totals`, an array padded as States are, to each output's sum of bytes.
template <typename T, typename Total>
void SumBytes(const Tile& tile, Total* totals) {
  if (tile.layout() == Layout::kRows) {
    // The partials are as wide as the totals, and so can take their place.
    FoldRows(ByteRowSum<T>(), tile, {reinterpret_cast<uint64_t*>(totals)});
    const int64_t bias = ByteRowSum<T>::kBias * tile.length;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      WriteElement(static_cast<Total>(ReadElement<int64_t>(totals, i) - bias),
                   totals, i);
    }
  } else {
    int32_t partials[kTileBytes / sizeof(Total)];
    FoldAndWiden</*kTakesRows=*/false>(ByteColumnSum<T>(), tile, {partials});
    Widen(partials, tile.outputs, true, totals);
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_SUMS_INL_H_
