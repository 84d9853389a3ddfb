// Ways to find where in a tile something first stands.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_POSITIONS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_POSITIONS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_POSITIONS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_POSITIONS_INL_H_
#endif

#include <array>

#include "function/simd/orders-inl.h"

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
  static constexpr bool kNeedsChains = true;
  static constexpr bool kTracksPosition = true;

  explicit FirstExtreme(Order order) : order(order) {}

  V Load(const std::byte* from) const { return order.Load(from); }
  V Neutral(const std::byte*) const { return hn::Set(this->d, order.bottom()); }
  Pair<V> Lift(V keys, int64_t position) const {
    const Tag<Bits> d;
    // From memory, positions take the load unit alone.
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

// For any tile but long rows.
template <typename Order, typename Key>
HWY_INLINE void FoldWithPositions(Order order, const Tile& tile, Key* keys,
                                  typename Order::Bits* positions) {
  const Partials<Key> partials{keys, reinterpret_cast<Key*>(positions)};
  if (tile.layout == Layout::kRows) {
    FoldShortRows(FirstExtreme<Order, Layout::kRows>(order), tile, partials);
  } else if (kFoldsRecords && tile.layout == Layout::kRecords) {
    FoldRecords(FirstExtreme<Order, Layout::kRecords>(order), tile, partials);
  } else {
    using Down = FirstExtreme<Order, Layout::kColumns>;
    FoldSweeps(Down(order), tile, 0, NumSweeps<Down>(tile), partials);
  }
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

// The first position in a row whose key `matches`.
template <typename Order, typename Matches>
HWY_INLINE int64_t FindFirst(const Order& order, const std::byte* row,
                             int64_t length, const Matches& matches) {
  using Key = typename Order::Key;
  constexpr int64_t kStep = kLanes<Key>;
  constexpr int64_t kGroup = std::min<int64_t>(8 * kStep, 64);
  const Tag<Key> d;
  const auto test = [&](int64_t at) HWY_ATTR {
    return matches(order.Load(row + at * sizeof(Key)));
  };
  int64_t start = 0;
  for (; start + kGroup <= length; start += kGroup) {
    auto some = test(start);
    for (int64_t i = kStep; i < kGroup; i += kStep)
      some = hn::Or(some, test(start + i));
    if (hn::AllFalse(d, some)) continue;
    uint64_t found = 0;
    for (int64_t i = 0; i < kGroup; i += kStep)
      found |= MaskBits(d, test(start + i)) << i;
    if (found != 0) return start + __builtin_ctzll(found);
  }
  const int64_t last = std::max<int64_t>(length - kStep, 0);
  uint64_t found = 0;
  start = std::min(start, last);
  for (int64_t at = start; at < last; at += kStep) {
    found |= MaskBits(d, test(at)) << (at - start);
  }
  found |= MaskBits(d, test(last)) << (last - start);
  // There is none only if the caller changed the row while we read it.
  return found != 0 ? start + __builtin_ctzll(found) : 0;
}

template <typename Order>
HWY_NOINLINE int64_t FindNan(const Order order, const std::byte* row,
                             int64_t length) {
  return FindFirst(order, row, length,
                   [](auto keys) HWY_ATTR { return hn::IsNaN(keys); });
}

// Each output's first kept position, or -1.
inline void FindFirstKept(const Tile tile, int32_t* HWY_RESTRICT firsts) {
  std::fill_n(firsts, tile.outputs, -1);
  if (tile.layout == Layout::kColumns) {
    for (int64_t line = tile.length - 1; line >= 0; --line) {
      const uint8_t* keep = tile.keep + line * tile.outputs;
      for (int64_t i = 0; i < tile.outputs; ++i) {
        const int32_t later = firsts[i];
        firsts[i] = keep[i] != 0 ? static_cast<int32_t>(line) : later;
      }
    }
    return;
  }
  for (int64_t i = 0; i < tile.outputs; ++i) {
    const uint8_t* keep = tile.keep + i * tile.length;
    const auto at = std::find_if(keep, keep + tile.length,
                                 [](uint8_t flag) { return flag != 0; }) -
                    keep;
    if (at < tile.length) firsts[i] = at;
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_POSITIONS_INL_H_
