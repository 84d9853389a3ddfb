// The reducers that add up elements and their squares at once.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_
#endif

#include "function/cpu/ops/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename T, typename Lane>
struct PowerSums : Reducer<T, Lane> {
  using V = Vector<Lane>;
  // float32 elements leave float64 many bits to spare.
  static constexpr bool kRounds = kIsFloat<Lane> && !std::is_same_v<T, float>;

  V Load(const std::byte* from) const {
    return InRegister(LoadAs<T>(Tag<Lane>(), from));
  }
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

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2

// With AVX2, conversions and additions share ports, so one addition goes to a
// multiplier.
template <typename V>
HWY_INLINE Pair<V> StepTwice(const PowerSums<float, double>&, Pair<V> sums, V x,
                             int64_t, V y, int64_t) {
  const V both = AXISFOLD_AVX512 ? hn::Add(x, y)
                                 : hn::MulAdd(x, hn::Set(Tag<double>(), 1), y);
  return {hn::Add(sums.first, both),
          hn::MulAdd(y, y, hn::MulAdd(x, x, sums.second))};
}

// A vector's worth of byte columns. A 32-bit lane holds the bytes of two lines,
// which one instruction squares and adds.
template <typename T>
class ByteColumns {
 public:
  using Bytes = Vector<int8_t>;
  // The 16-bit sums would last for 128 pairs; more lines would outrun the
  // cache.
  static constexpr int64_t kLines = 32;

  static Bytes Load(const std::byte* from) {
    using Stored = std::conditional_t<std::is_signed_v<T>, int8_t, uint8_t>;
    return hn::BitCast(Tag<int8_t>(), LoadAs<T>(Tag<Stored>(), from));
  }

  HWY_INLINE void Add(Bytes line, Bytes other) {
    const Pair<Bytes> pairs = Regroup<0>(line, other);
    AddHalf(pairs.first, &parts_[0], &parts_[1]);
    AddHalf(pairs.second, &parts_[2], &parts_[3]);
  }

  // Interleaving kept to 16-byte blocks, which now go back in order.
  HWY_INLINE void AddTo(Partials<int32_t> partials, int64_t at) const {
    Sums sums[4];
    Unroll<4>([&](int i) HWY_ATTR { sums[i] = parts_[i].Widened(); });
    const auto add = [&](Pair<Sums> two, int first) HWY_ATTR {
      Unroll<2>([&](int i) HWY_ATTR {
        const int64_t to = at + (first + 2 * i) * kLanes<int32_t>;
        StoreAcc(AddPairs(LoadAcc<Sums>(partials, to),
                          i == 0 ? two.first : two.second),
                 partials, to);
      });
    };
    const Pair<Sums> low = Regroup<16>(sums[0], sums[1]);
    const Pair<Sums> high = Regroup<16>(sums[2], sums[3]);
    if constexpr (kLanes<int8_t> == 32) {
      add(low, 0);
      add(high, 1);
    } else {
      add(Regroup<32>(low.first, high.first), 0);
      add(Regroup<32>(low.second, high.second), 1);
    }
  }

 private:
  using Sums = Pair<Vector<int32_t>>;

  struct Part {
    HWY_INLINE void Add(Bytes widened) {
      const auto x = hn::BitCast(Tag<int16_t>(), widened);
      sums = InRegister(hn::Add(sums, x));
      squares = InRegister(hn::Add(squares, AddProducts(x, x)));
    }
    HWY_INLINE Sums Widened() const {
      return {AddProducts(sums, hn::Set(Tag<int16_t>(), 1)), squares};
    }

    Vector<int16_t> sums;
    Vector<int32_t> squares;
  };

  static HWY_INLINE void AddHalf(Bytes low, Part* first, Part* second) {
    const Tag<int8_t> d;
    const Bytes high = std::is_signed_v<T>
                           ? hn::VecFromMask(d, hn::Lt(low, hn::Zero(d)))
                           : hn::Zero(d);
    const Pair<Bytes> words = Regroup<0>(low, high);
    first->Add(words.first);
    second->Add(words.second);
  }

  Part parts_[4] = {};
};

// For a plain column tile of whole vectors.
template <typename T>
AXISFOLD_LOOP void SumByteColumnPowers(const Tile tile,
                                       Partials<int32_t> partials) {
  using Columns = ByteColumns<T>;
  std::fill_n(partials.first, tile.outputs, 0);
  std::fill_n(partials.second, tile.outputs, 0);
  for (int64_t first = 0; first < tile.length; first += Columns::kLines) {
    const int64_t lines = std::min(Columns::kLines, tile.length - first);
    for (int64_t column = 0; column < tile.outputs; column += kLanes<int8_t>) {
      const std::byte* from = tile.data + first * tile.stride + column;
      Columns columns;
      // Vectors that share a cache line each fetch for one of the two lines.
      const int64_t ahead = (Columns::kLines + column / 32 % 2) * tile.stride;
      if (lines % 2 != 0) {
        columns.Add(Columns::Load(from + (lines - 1) * tile.stride),
                    hn::Zero(Tag<int8_t>()));
      }
      for (int64_t left = lines / 2; left > 0; --left) {
        const std::byte* other = from + tile.stride;
        Prefetch(from, ahead);
        if (kLanes<int8_t> == 64) Prefetch(other, ahead);
        columns.Add(Columns::Load(from), Columns::Load(other));
        from = Ahead(other, tile.stride);
      }
      columns.AddTo(partials, column);
    }
  }
}

#endif  // AVX2 or better

// Exact, for up to 2^15 elements.
template <typename T>
void SumBytePowers(const Tile& tile, Partials<int32_t> partials) {
  if (tile.layout == Layout::kRows)
    return FoldRows(ByteRowPowerSums<T>(), tile, partials);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (tile.layout == Layout::kColumns && tile.length >= 8 &&
      tile.outputs % kLanes<int8_t> == 0 && tile.line_offsets == nullptr &&
      tile.plane_offsets == nullptr) {
    return SumByteColumnPowers<T>(tile, partials);
  }
#endif
  FoldColumns(PowerSums<T, int32_t>(), tile, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_
