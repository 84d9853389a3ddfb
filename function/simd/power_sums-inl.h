// The reducers that add up elements and their squares at once.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_POWER_SUMS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_POWER_SUMS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_POWER_SUMS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_POWER_SUMS_INL_H_
#endif

#include "function/simd/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename T, typename Lane>
struct PowerSums : Reducer<T, Lane> {
  using V = Vector<Lane>;
  // float32 elements leave float64 many bits to spare.
  static constexpr bool kRounds = kIsFloat<Lane> && !std::is_same_v<T, float>;

  V Load(const std::byte* from) const { return LoadAs<T>(Tag<Lane>(), from); }
  V Neutral(const std::byte*) const { return hn::Zero(Tag<Lane>()); }
  Pair<V> Lift(V x, int64_t) const { return {x, hn::Mul(x, x)}; }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const { return AddPairs(a, b); }
};

template <typename T, typename Lane, typename V>
HWY_INLINE Pair<V> Step(const PowerSums<T, Lane>&, Pair<V> sums, V x, int64_t) {
  return {hn::Add(sums.first, x), AddSquare<T>(sums.second, x)};
}

template <typename T>
struct ByteRowPowerSums : PairedRowSum<T, Term::kValue> {
  using V = Vector<int32_t>;

  Pair<V> Lift(Vector<int16_t> x, int64_t) const {
    return {PairedRowSum<T, Term::kValue>::Lift(x, 0), AddProducts(x, x)};
  }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const { return AddPairs(a, b); }
};

template <typename T>
struct CenteredPowerSums : Centered<PowerSums<T, double>, double> {
  Vector<double> Load(const std::byte* from) const {
    return hn::Sub(PowerSums<T, double>::Load(from), this->center);
  }
};

#if HWY_TARGET == HWY_AVX2

// Down columns, a 32-bit lane can hold the bytes of two lines, which one
// instruction squares and adds. A vector of bytes makes four of such lanes.
struct QuadSums {
  Pair<Vector<int32_t>> parts[4];
};

template <typename T>
struct WideByteColumnPowerSums : Reducer<T, int8_t, int32_t> {
  using Bytes = Vector<int8_t>;

  Bytes Load(const std::byte* from) const {
    return hn::BitCast(
        this->d,
        LoadAs<T>(
            Tag<std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>>(),
            from));
  }
  QuadSums Lift(Bytes, int64_t) const;  // Its own FoldVectors does that.
  QuadSums Merge(QuadSums a, QuadSums b) const {
    Unroll<4>([&](int i)
                  HWY_ATTR { a.parts[i] = AddPairs(a.parts[i], b.parts[i]); });
    return a;
  }
};

template <int64_t kCount, typename T, typename Load>
HWY_INLINE QuadSums FoldVectors(const WideByteColumnPowerSums<T>&,
                                const Load& load, int64_t) {
  const Tag<int8_t> bytes;
  const Tag<int16_t> words;
  const Tag<int32_t> d;
  Vector<int16_t> sums[4] = {};
  Vector<int32_t> squares[4] = {};
  // Unrolled, this is reordered until it runs out of registers.
#pragma GCC unroll 1
  for (int64_t pair = 0; 2 * pair < kCount; ++pair) {
    const auto other = kCount % 2 == 0 || 2 * pair + 1 < kCount
                           ? load(2 * pair + 1)
                           : hn::Zero(bytes);
    const auto halves = Regroup<0>(load(2 * pair), other);
    Unroll<4>([&](int i) HWY_ATTR {
      const auto low = i < 2 ? halves.first : halves.second;
      const auto high =
          std::is_signed_v<T>
              ? hn::VecFromMask(bytes, hn::Lt(low, hn::Zero(bytes)))
              : hn::Zero(bytes);
      const auto wide = Regroup<0>(low, high);
      const auto x = hn::BitCast(words, i % 2 == 0 ? wide.first : wide.second);
      sums[i] = hn::Add(sums[i], x);
      squares[i] = hn::Add(squares[i], AddProducts(x, x));
    });
  }
  // Interleaving kept to 16-byte blocks, which now go back in order.
  QuadSums result;
  const auto ones = hn::Set(words, 1);
  Unroll<2>([&](int i) HWY_ATTR {
    const auto blocks =
        Regroup<16>(Pair<hn::Vec<decltype(d)>>{AddProducts(sums[2 * i], ones),
                                               squares[2 * i]},
                    {AddProducts(sums[2 * i + 1], ones), squares[2 * i + 1]});
    result.parts[i] = blocks.first;
    result.parts[i + 2] = blocks.second;
  });
  return result;
}

HWY_INLINE void StoreAcc(QuadSums acc, Partials<int32_t> partials, int64_t at) {
  Unroll<4>([&](int i) HWY_ATTR {
    StoreAcc(acc.parts[i], partials, at + i * kLanes<int32_t>);
  });
}

template <>
HWY_INLINE QuadSums LoadAcc<QuadSums>(Partials<int32_t> partials, int64_t at) {
  QuadSums acc;
  Unroll<4>([&](int i) HWY_ATTR {
    acc.parts[i] =
        LoadAcc<Pair<Vector<int32_t>>>(partials, at + i * kLanes<int32_t>);
  });
  return acc;
}

#endif  // HWY_TARGET == HWY_AVX2

// Exact, for up to 2^15 elements.
template <typename T>
void SumBytePowers(const Tile& tile, Partials<int32_t> partials) {
  if (tile.layout == Layout::kRows)
    return FoldRows(ByteRowPowerSums<T>(), tile, partials);
#if HWY_TARGET == HWY_AVX2
  if (tile.layout == Layout::kColumns &&
      tile.plane_outputs() >= kLanes<int8_t> && tile.length >= 8) {
    using Wide = WideByteColumnPowerSums<T>;
    return FoldSweeps(Wide(), tile, 0, NumSweeps<Wide>(tile), partials);
  }
#endif
  FoldColumns(PowerSums<T, int32_t>(), tile, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_POWER_SUMS_INL_H_
