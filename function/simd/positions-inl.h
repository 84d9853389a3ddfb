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

template <typename T>
constexpr auto kCounting = [] {
  std::array<T, 128> numbers{};
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = i;
  return numbers;
}();

// The reducer for columns and records. Positions are unsigned, in lanes as wide
// as a key. That of a float's NaN is not tracked.
template <typename Order, bool kFewPositions,
          typename Key = typename Order::Key>
struct FirstExtreme : Reducer<Key, Key> {
  using V = Vector<Key>;

  static constexpr bool kTracksPosition = true;

  explicit FirstExtreme(Order order) : order(order) {}

  V Load(const std::byte* from) const { return order.Load(from); }
  Pair<V> Lift(V keys, int64_t position) const {
    const Tag<typename Order::Bits> positions;
    // From memory, a broadcast takes the load unit alone.
    if constexpr (kFewPositions)
      position = kCounting<typename Order::Bits>[position];
    return {keys, hn::BitCast(Tag<Key>(), hn::Set(positions, position))};
  }
  Pair<V> Merge(Pair<V> earlier, Pair<V> later) const {
    return {Order::Best(earlier.first, later.first), Winner(earlier, later)};
  }
  // Positions only grow, so this needs no blend, which is slower.
  static V Winner(Pair<V> earlier, Pair<V> later) {
    return LargerCount(
        earlier.second,
        hn::IfThenElseZero(Order::Exceeds(later.first, earlier.first),
                           later.second));
  }

  Order order;
};

template <typename T, bool kLargest, bool kFewPositions, typename V>
HWY_INLINE Pair<V> StepTwice(
    const FirstExtreme<FloatOrder<T, kLargest>, kFewPositions>& reducer,
    Pair<V> acc, V x, int64_t position, V y, int64_t y_position) {
  const V between = kLargest ? hn::Max(x, acc.first) : hn::Min(x, acc.first);
  const V winner = reducer.Winner(acc, reducer.Lift(x, position));
  return {ExtremeOrNan<kLargest>(acc.first, x, y),
          reducer.Winner({between, winner}, reducer.Lift(y, y_position))};
}

// The reducer for short rows whose best key is known. Positions count down from
// kLongest, so the first match gives the largest number, and no match 0.
template <typename Order, typename Key = typename Order::Key>
struct FirstMatch : Centered<Extreme<Order>, Key> {
  using V = Vector<Key>;
  using Bits = typename Order::Bits;
  static constexpr int64_t kLongest =
      std::min<int64_t>(20 * kLanes<Key>, sizeof(Key) == 1 ? 255 : 1024);
  static constexpr auto kCountdown = [] {
    std::array<Bits, kLongest + kMaxLanes> numbers{};
    for (int64_t i = 0; i < kLongest; ++i) numbers[i] = kLongest - i;
    return numbers;
  }();

  V Lift(V keys, int64_t position) const {
    const auto numbers = hn::LoadU(Tag<Bits>(), kCountdown.data() + position);
    return hn::IfThenElseZero(hn::Eq(keys, this->center),
                              hn::BitCast(this->d, numbers));
  }
  V Merge(V a, V b) const { return LargerCount(a, b); }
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

// Where `best`, the best key of a row, first stands in it.
template <typename Order, typename Key>
HWY_NOINLINE int64_t FindBest(const Order order, const std::byte* row,
                              int64_t length, Key best) {
  if constexpr (kIsFloat<Key>) {
    if (std::isnan(best)) {
      return FindFirst(order, row, length,
                       [](auto keys) HWY_ATTR { return hn::IsNaN(keys); });
    }
  }
  return FindFirst(order, row, length, [best](auto keys) HWY_ATTR {
    return hn::Eq(keys, hn::Set(Tag<Key>(), best));
  });
}

// Sets `firsts[i]` to the first line of a column tile where `test_of(line)(i)`,
// if there is one.
template <typename Index, typename TestOf>
HWY_INLINE void FindFirstLines(int64_t length, int64_t outputs,
                               Index* HWY_RESTRICT firsts, TestOf test_of) {
  for (int64_t line = length - 1; line >= 0; --line) {
    const auto holds = test_of(line);
    for (int64_t i = 0; i < outputs; ++i) {
      const Index later = firsts[i];
      firsts[i] = holds(i) ? static_cast<Index>(line) : later;
    }
  }
}

// Each output's first kept position, or -1.
inline void FindFirstKept(const Tile tile, int32_t* firsts) {
  std::fill_n(firsts, tile.outputs, -1);
  if (tile.layout == Layout::kColumns) {
    return FindFirstLines(
        tile.length, tile.outputs, firsts, [=](int64_t line) HWY_ATTR {
          return [keep = tile.keep + line * tile.outputs](int64_t i)
                     HWY_ATTR { return keep[i] != 0; };
        });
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
