// Ways to find where in a tile something first stands.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_POSITIONS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_POSITIONS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_POSITIONS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_POSITIONS_INL_H_
#endif

#include <array>

#include "function/cpu/ops/orders-inl.h"
#include "function/cpu/ops/tiers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The longest row whose positions travel with its keys.
template <typename Key>
constexpr int64_t kLongestTrackedRow =
    std::min<int64_t>(20 * kLanes<Key>, sizeof(Key) == 1 ? 256 : 1024);

template <typename T>
constexpr auto kCounting = [] {
  std::array<T, std::max<int64_t>(kLongestTrackedRow<T>, 32)> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();

// Keys with their positions, which are unsigned and in lanes as wide as a key.
// That of a float's NaN is not tracked.
template <typename Order, Layout kLayout, typename Key = typename Order::Key>
struct FirstExtreme : Reducer<Key, Key> {
  using V = Vector<Key>;
  using Bits = typename Order::Bits;

  static constexpr bool kIdempotent = true;
  static constexpr bool kTracksPosition = true;

  explicit FirstExtreme(Order order) : order(order) {}

  V Load(const std::byte* from) const { return order.Load(from); }
  V Neutral(const std::byte*) const { return hn::Set(this->d, order.bottom()); }
  Pair<V> Lift(V keys, int64_t position) const {
    const Tag<Bits> d;
    // Loading positions from a table leaves the arithmetic units free.
    return {keys, hn::BitCast(this->d,
                              kLayout == Layout::kRows
                                  ? hn::LoadU(d, &kCounting<Bits>[position])
                              : kLayout == Layout::kRecords
                                  ? hn::Set(d, kCounting<Bits>[position])
                                  : hn::Set(d, static_cast<Bits>(position)))};
  }
  static Pair<V> Append(Pair<V> earlier, Pair<V> later) {
    return {Order::Best(earlier.first, later.first), Winner(earlier, later)};
  }
  static V Winner(Pair<V> earlier, Pair<V> later) {
    return LaterWhere(Order::Exceeds(later.first, earlier.first), later.second,
                      earlier.second);
  }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const {
    if constexpr (kLayout != Layout::kRows) return Append(a, b);
    // The lanes of a row meet in any order.
    return {Order::Best(a.first, b.first),
            EarlierUnlessLost(a.second, Order::Exceeds(b.first, a.first),
                              b.second, Order::Exceeds(a.first, b.first))};
  }

  Order order;
};

template <typename Order, Layout kLayout, typename V>
HWY_INLINE Pair<V> Step(const FirstExtreme<Order, kLayout>& reducer,
                        Pair<V> acc, V x, int64_t position) {
  return reducer.Append(acc, reducer.Lift(x, position));
}

template <typename T, bool kLargest, Layout kLayout, typename V>
HWY_INLINE Pair<V> StepTwice(
    const FirstExtreme<FloatOrder<T, kLargest>, kLayout>& reducer, Pair<V> acc,
    V x, int64_t position, V y, int64_t y_position) {
  const Pair<V> between{RunningExtreme<kLargest>(acc.first, x),
                        reducer.Winner(acc, reducer.Lift(x, position))};
  return {ExtremeUnlessNan<kLargest>(between.first, y, x, y),
          reducer.Winner(between, reducer.Lift(y, y_position))};
}

// Writes the positions of records as int64 while they are read.
template <typename Key>
struct WideningSink {
  HWY_INLINE void operator()(Pair<Vector<Key>> acc, int64_t at) const {
    using Bits = hwy::MakeUnsigned<Key>;
    const Tag<Key> d;
    const Tag<std::conditional_t<sizeof(Key) == 2, int64_t, uint64_t>> wide;
    if constexpr (kIsFloat<Key>) {
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::IsNaN(acc.first)))) *has_nan = true;
    }
    hn::StoreU(acc.first, d, keys + at);
    HWY_ALIGN Key narrow[kLanes<Key>];
    hn::Store(acc.second, d, narrow);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes<Key>; i += kLanes<uint64_t>) {
      StoreAt(LoadAs<Bits>(wide, reinterpret_cast<std::byte*>(narrow + i)),
              wide, reinterpret_cast<std::byte*>(positions + at + i));
    }
  }

  Key* keys;
  int64_t* positions;
  bool* has_nan;
};

// For any tile but long rows. Returns whether a key is a float's NaN.
template <Tier kTier, typename Order, typename Key>
HWY_INLINE bool FoldWithPositions(Order order, const Tile& tile, Key* keys,
                                  int64_t* positions) {
  if (kFoldsRecords && tile.layout() == Layout::kRecords) {
    bool has_nan = false;
    FoldRecords(FirstExtreme<Order, Layout::kRecords>(order), tile,
                WideningSink<Key>{keys, positions, &has_nan});
    return has_nan;
  }
  typename Order::Bits narrow[MaxOutputsFor(16)];
  const Partials<Key> partials{keys, reinterpret_cast<Key*>(narrow)};
  if (tile.layout() == Layout::kRows) {
    FoldShortRows(InTier<kTier, FirstExtreme<Order, Layout::kRows>>(order),
                  tile, partials);
  } else {
    using Down = InTier<kTier, FirstExtreme<Order, Layout::kColumns>>;
    FoldSweeps(Down(order), tile, 0, NumSweeps<Down>(tile), partials);
  }
  std::copy_n(narrow, tile.outputs, positions);
  return kIsFloat<Key> && AnyOf(keys, tile.outputs, [](Key key) HWY_ATTR {
           return std::isnan(key);
         });
}

// A NaN's key is 1, and any number's 0.
template <typename T>
struct NanOrder : IntegerKeys<hwy::MakeSigned<T>> {
  using Key = hwy::MakeSigned<T>;

  Vector<Key> Load(const std::byte* from) const {
    const Tag<Key> d;
    const auto is_nan = hn::IsNaN(LoadAs<T>(Tag<T>(), from));
    return hn::IfThenElseZero(hn::RebindMask(d, is_nan), hn::Set(d, 1));
  }
  constexpr Key bottom() const { return 0; }
};

// Each output's first included position, or -1.
HWY_NOINLINE inline void FindFirstIncluded(const Tile tile,
                                           int32_t* HWY_RESTRICT firsts) {
  std::fill_n(firsts, tile.outputs, -1);
  if (tile.layout() == Layout::kColumns) {
    for (int64_t line = tile.length - 1; line >= 0; --line) {
      const uint8_t* included = tile.included + line * tile.outputs;
      for (int64_t i = 0; i < tile.outputs; ++i) {
        const int32_t later = firsts[i];
        firsts[i] = included[i] != 0 ? static_cast<int32_t>(line) : later;
      }
    }
    return;
  }
  for (int64_t i = 0; i < tile.outputs; ++i) {
    const uint8_t* included = tile.included + i * tile.length;
    int64_t at = 0;
    while (at < tile.length && included[at] == 0) ++at;
    if (at < tile.length) firsts[i] = at;
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_POSITIONS_INL_H_
