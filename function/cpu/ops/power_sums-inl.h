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

// Measures elements from their output's center. float64s are also multiplied by
// its scale. Few tiles need either.
template <typename T>
struct CenteredPowerSums : PowerSums<T, double> {
  using V = Vector<double>;
  static constexpr bool kVariesByOutput = true;
  static constexpr bool kIsGeneral = true;

  CenteredPowerSums(const double* centers, const double* scales)
      : centers(centers), scales(scales), center(Zeros<V>()), scale(center) {}

  void StartRow(int64_t output) {
    Start(hn::Set(this->d, centers[output]), hn::Set(this->d, scales[output]));
  }
  void StartColumns(int64_t first_output) {
    Start(hn::LoadU(this->d, centers + first_output),
          hn::LoadU(this->d, scales + first_output));
  }
  void Start(V given_center, V given_scale) {
    scale = given_scale;
    center = sizeof(T) == 8 ? hn::Mul(given_center, scale) : given_center;
  }

  V Load(const std::byte* from) const {
    const V x = PowerSums<T, double>::Load(from);
    return hn::Sub(sizeof(T) == 8 ? hn::Mul(x, scale) : x, center);
  }

  const double* centers;
  const double* scales;
  V center;
  V scale;
};

// The same for 64-bit integers of either sign, which must be subtracted before
// they become float64s.
struct LongPowerSums : PowerSums<uint64_t, double> {
  using V = Vector<double>;
  static constexpr bool kVariesByOutput = true;
  static constexpr bool kIsGeneral = true;
  static constexpr Tag<uint64_t> words{};

  LongPowerSums(const uint64_t* centers, bool is_signed)
      : centers(centers),
        upper_bits(BitsAs<uint64_t>(0x1p84) |
                   (is_signed ? uint64_t{1} << 31 : 0)),
        center(Zeros<decltype(center)>()) {}

  void StartRow(int64_t output) {
    center = Halves(hn::Set(words, centers[output]));
  }
  void StartColumns(int64_t first_output) {
    center = Halves(hn::LoadU(words, centers + first_output));
  }

  // Each half's difference is exact, so the whole rounds once.
  V Load(const std::byte* from) const {
    const Pair<V> x = Halves(InRegister(LoadAs<uint64_t>(words, from)));
    return hn::Add(hn::Sub(x.first, center.first),
                   hn::Sub(x.second, center.second));
  }

  // An integer's upper and lower 32 bits as float64s, each plus a constant.
  Pair<V> Halves(Vector<uint64_t> x) const {
    const auto upper =
        hn::Xor(hn::ShiftRight<32>(x), hn::Set(words, upper_bits));
    const auto lower = hn::Or(hn::And(x, hn::Set(words, UINT32_MAX)),
                              hn::Set(words, BitsAs<uint64_t>(0x1p52)));
    return {hn::BitCast(d, upper), hn::BitCast(d, lower)};
  }

  const uint64_t* centers;
  uint64_t upper_bits;
  Pair<V> center;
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

// Loop::kLinePairs, over the first `width` columns: a whole number of vectors.
template <typename T>
AXISFOLD_LOOP void SumByteColumnPowers(const Tile tile, int64_t width,
                                       Partials<int32_t> partials) {
  using Columns = ByteColumns<T>;
  std::fill_n(partials.first, width, 0);
  std::fill_n(partials.second, width, 0);
  for (int64_t first = 0; first < tile.length; first += Columns::kLines) {
    const int64_t lines = std::min(Columns::kLines, tile.length - first);
    for (int64_t column = 0; column < width; column += kLanes<int8_t>) {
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

constexpr int kMinLinePairWidth = kLanes<int8_t>;
#else
constexpr int kMinLinePairWidth = 0;
#endif  // AVX2 or better

// Exact, for up to kMaxInt32Terms elements.
template <typename T>
void SumBytePowers(const Tile& tile, Partials<int32_t> partials) {
  if (tile.layout() == Layout::kRows)
    return FoldRows(ByteRowPowerSums<T>(), tile, partials);
  Tile rest = tile;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  if (tile.route.loop == Loop::kLinePairs) {
    const int64_t paired = tile.outputs - tile.outputs % kLanes<int8_t>;
    SumByteColumnPowers<T>(tile, paired, partials);
    if (paired == tile.outputs) return;
    // The other columns, with enough before them to fill a vector.
    const int64_t first =
        std::clamp<int64_t>(tile.outputs - kLanes<int32_t>, 0, paired);
    rest.data += first;
    rest.outputs -= first;
    partials = {partials.first + first, partials.second + first};
  }
#endif
  FoldColumns(PowerSums<T, int32_t>(), rest, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_POWER_SUMS_INL_H_
