// Finds the first best key in a long row. It is cheaper to find the key first,
// and then to look for it in the few vectors that hold it.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_SEARCH_ROW_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_SEARCH_ROW_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_SEARCH_ROW_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_SEARCH_ROW_INL_H_
#endif

#include "function/cpu/ops/orders-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The best key, if there is no NaN. Floats are also added up, on other ports
// than those that compare, and a NaN shows in their sum.
template <typename Order, typename Key = typename Order::Key>
struct BestAndSum : Reducer<Key, Key> {
  using V = Vector<Key>;
  static constexpr bool kRounds = true;  // For the shallow tree.

  Pair<V> Lift(V keys, int64_t) const { return {keys, keys}; }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const {
    return {Order::BestNumber(a.first, b.first), hn::Add(a.second, b.second)};
  }
};

// A row is read in groups, of which the last overlaps the one before it.
template <typename Order, int64_t kGroupVectors>
class RowSearch {
 public:
  using Key = typename Order::Key;

  RowSearch(Order order, int64_t length, int64_t lead)
      : order_(order), length_(length), lead_(lead) {}

  // Sets the best key, and returns where a group begins that has it first.
  // Segments keep the groups' numbers within a lane, and grow, as the first may
  // settle the matter.
  HWY_INLINE int64_t FindGroup(const std::byte* row, Key* key) const {
    Winner best{order_.bottom(), 0};
    int64_t groups = sizeof(Key) == 1 ? 4 : kMaxGroups;
    for (int64_t start = 0; start < length_ && !order_.IsTop(best.key);) {
      const int64_t end = std::min(start + groups * kGroup, length_);
      const Winner next = SearchSegment(row, start, end);
      if (start == 0 || Order::Beats(next.key, best.key)) best = next;
      start = end;
      groups = std::min(4 * groups, kMaxGroups);
    }
    *key = best.key;
    return best.group;
  }

  HWY_INLINE int64_t FindInGroup(const std::byte* group, Key key) const {
    if constexpr (kIsFloat<Key>) {
      if (HWY_UNLIKELY(std::isnan(key))) return FindNanInGroup(group);
    }
    return FindFirst(
        group, [&](V keys) HWY_ATTR { return hn::Eq(keys, hn::Set(d, key)); });
  }

 private:
  using V = Vector<Key>;

  struct Winner {
    Key key;
    int64_t group;  // Its first position.
  };

  static constexpr Tag<Key> d{};
  static constexpr int64_t kGroup = kGroupVectors * kLanes<Key>;
  static constexpr int64_t kMaxGroups = sizeof(Key) == 1 ? 127 : 255;

  // Each lane notes the group in which it last rose.
  HWY_INLINE Winner SearchSegment(const std::byte* row, int64_t start,
                                  int64_t end) const {
    const Tag<typename Order::Bits> counts;
    const BestAndSum<Order> reducer;
    const int64_t last = length_ - kGroup;
    Pair<V> total{hn::Set(d, order_.bottom()), hn::Zero(d)};
    auto number = hn::Zero(counts);
    V rises = hn::Zero(d);
    for (int64_t at = start; at < end; at += kGroup) {
      const std::byte* group = Opaque(row + std::min(at, last) * sizeof(Key));
      const std::byte* ahead = Opaque(Ahead(group, lead_));
      const Pair<V> next = FoldVectors<kGroupVectors>(
          reducer,
          [&](int64_t i) HWY_ATTR {
            if (i * sizeof(V) % 64 == 0) Prefetch(ahead, i * sizeof(V));
            return order_.Load(group + i * sizeof(V));
          },
          0);
      rises = LaterWhere(Order::Exceeds(next.first, total.first),
                         hn::BitCast(d, number), rises);
      total = reducer.Merge(total, next);
      number = hn::Add(number, hn::Set(counts, 1));
    }
    if constexpr (kIsFloat<Key>) {
      // Opposite infinities are a false alarm.
      if (HWY_UNLIKELY(!hn::AllFalse(d, hn::IsNaN(total.second)))) {
        if (const int64_t group = FindNanGroup(row, start, end); group >= 0)
          return {std::numeric_limits<Key>::quiet_NaN(), group};
      }
    }
    const V top = FoldLanes(reducer, total).first;
    // The earliest has the most groups after it.
    using Count = hwy::MakeSigned<Key>;
    const Tag<Count> signed_counts;
    const auto after = hn::IfThenElseZero(
        hn::RebindMask(signed_counts, hn::Eq(total.first, top)),
        hn::Sub(hn::Set(signed_counts, kMaxGroups),
                hn::BitCast(signed_counts, rises)));
    using Counts = IntegerOrder<Count>;
    const Extreme<Counts> most(Counts(DType::kInt8, /*largest=*/true));
    const int64_t group = kMaxGroups - hn::GetLane(FoldLanes(most, after));
    return {hn::GetLane(top), std::min(start + group * kGroup, last)};
  }

  // Without a branch. There is none only if the caller changed the row
  // meanwhile.
  template <typename Matches>
  HWY_INLINE int64_t FindFirst(const std::byte* group, const Matches& matches,
                               int64_t none = 0) const {
    constexpr int64_t kWord = std::min<int64_t>(kGroup, 64);
    int64_t first = none;
#pragma GCC unroll 16
    for (int64_t start = kGroup - kWord; start >= 0; start -= kWord) {
      const uint64_t found = MaskBitsOf<kWord>(d, [&](int64_t i) HWY_ATTR {
        return matches(order_.Load(group + (start + i) * sizeof(Key)));
      });
      const int64_t at = start + __builtin_ctzll(found | uint64_t{1} << 63);
      first += (at - first) & -int64_t{found != 0};
    }
    return first;
  }

  HWY_NOINLINE int64_t FindNanInGroup(const std::byte* group,
                                      int64_t none = 0) const {
    return FindFirst(
        group, [](V keys) HWY_ATTR { return hn::IsNaN(keys); }, none);
  }

  // Returns -1 for none.
  HWY_NOINLINE int64_t FindNanGroup(const std::byte* row, int64_t start,
                                    int64_t end) const {
    for (int64_t at = start; at < end; at += kGroup) {
      const int64_t group = std::min(at, length_ - kGroup);
      if (FindNanInGroup(row + group * sizeof(Key), -1) >= 0) return group;
    }
    return -1;
  }

  Order order_;
  int64_t length_;
  int64_t lead_;
};

// Rows have at least kGroupVectors vectors.
template <int64_t kGroupVectors, typename Order, typename Key>
AXISFOLD_LOOP void SearchLongRows(const Order order, const Tile& given,
                                  Key* keys, int64_t* positions) {
  const Tile tile = given;  // Stores cannot alias a copy.
  const RowSearch<Order, kGroupVectors> search(order, tile.length,
                                               LeadFor<Extreme<Order>>(tile));
  // Each row's second step comes a row late, so that nothing waits for its
  // first.
  for (int64_t row = 0; row <= tile.outputs; row = Opaque(row + 1)) {
    if (row < tile.outputs)
      positions[row] = search.FindGroup(tile.line(row), &keys[row]);
    if (const int64_t late = row - 1; late >= 0) {
      positions[late] += search.FindInGroup(
          tile.line(late) + positions[late] * sizeof(Key), keys[late]);
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_SEARCH_ROW_INL_H_
