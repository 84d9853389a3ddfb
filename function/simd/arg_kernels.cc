// argmax, argmin and their forms with the value. Down columns the position
// travels with the key. Along a row it is cheaper to find the best key first,
// and then to look for it while the row is still in cache.

#include "function/simd/families.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/arg_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/simd/orders-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// The reducer for columns. Positions are unsigned, in lanes as wide as a key.
template <typename Order, typename Key = typename Order::Key>
struct FirstExtreme : Reducer<Key, Key> {
  using V = Vector<Key>;

  explicit FirstExtreme(Order order) : order(order) {}

  V Load(const std::byte* from) const { return order.Load(from); }
  Pair<V> Lift(V keys, int64_t position) const {
    const Tag<typename Order::Bits> positions;
    return {keys, hn::BitCast(Tag<Key>(), hn::Set(positions, position))};
  }
  Pair<V> Merge(Pair<V> earlier, Pair<V> later) const {
    const auto wins = Order::Beats(later.first, earlier.first);
    return {hn::IfThenElse(wins, later.first, earlier.first),
            hn::IfThenElse(wins, later.second, earlier.second)};
  }

  Order order;
};

// Where `best`, the largest key of a row, first stands in it.
template <typename Order, typename Key>
HWY_INLINE int64_t FindFirst(const Order& order, const std::byte* row,
                             int64_t length, Key best) {
  constexpr int64_t kStep = kLanes<Key>;
  constexpr int64_t kGroup = std::min<int64_t>(4 * kStep, 64);
  const Tag<Key> d;
  const int64_t last = std::max<int64_t>(length - kStep, 0);
  for (int64_t start = 0;; start = std::min(start + kGroup, last)) {
    uint64_t found = 0;
    for (int64_t i = 0; i < kGroup; i += kStep) {
      const int64_t at = std::min(start + i, last);
      const auto keys = order.Load(row + at * sizeof(Key));
      found |= MaskBits(d, Order::Reaches(keys, hn::Set(d, best)))
               << (at - start);
    }
    if (found != 0) return start + __builtin_ctzll(found);
    // Only if the caller changed the row while we read it.
    if (start == last) return last;
  }
}

// Field 0 is the key, and field 1 its position.
template <typename Order>
class ArgKernel : public Kernel {
 public:
  using Key = typename Order::Key;

  constexpr ArgKernel(DType dtype, bool largest, bool with_value)
      : order_(dtype, largest), with_value_(with_value) {
    input = dtype;
    results[0] = with_value ? dtype : DType::kInt64;
    results[1] = DType::kInt64;
    neutral = order_.bottom_bits();
    fields = cost = 2;
    max_column_length = sizeof(Key) == 1 ? 1 << 8 : 1 << 16;
    lanes = kLanes<Key>;
    min_row_length = std::max(lanes, 32);
    rereads = true;
  }

  void Reduce(const Tile& tile, States states) const override {
    Key* keys = states.field<Key>(0);
    auto* positions = states.field<int64_t>(1);
    if (tile.layout == Layout::kColumns) {
      ReduceColumns(tile, keys, positions);
    } else if (tile.length < 2 * kSegment) {
      ReduceShortRows(tile, keys, positions);
    } else {
      for (int64_t i = 0; i < tile.outputs; ++i) {
        positions[i] = ReduceLongRow(tile.line(i), tile.length, &keys[i]);
      }
    }
    if (tile.keep) PassOverLeftOut(tile, keys, positions);
  }

  void Merge(States into, States from, int64_t outputs) const override {
    Key* HWY_RESTRICT keys = into.field<Key>(0);
    const Key* HWY_RESTRICT other_keys = from.field<Key>(0);
    // Unsigned, so that -1 loses every tie.
    auto* HWY_RESTRICT positions = into.field<uint64_t>(1);
    const auto* HWY_RESTRICT other_positions = from.field<uint64_t>(1);
    for (int64_t i = 0; i < outputs; ++i) {
      const Key key = keys[i];
      const Key other = other_keys[i];
      const bool wins = other_positions[i] < positions[i]
                            ? !Order::Beats(key, other)
                            : Order::Beats(other, key);
      keys[i] = wins ? other : key;
      positions[i] = wins ? other_positions[i] : positions[i];
    }
  }

  bool IsSettled(States states, int64_t outputs) const override {
    const Key* keys = states.field<Key>(0);
    return std::all_of(keys, keys + outputs,
                       [&](Key key) { return order_.IsTop(key); });
  }

  void Finish(States states, const Finishing& finishing) const override {
    if (with_value_)
      DecodeKeys(order_, states.field<Key>(0), input, finishing, 0);
    std::memcpy(finishing.results[with_value_ ? 1 : 0],
                states.field<int64_t>(1), finishing.outputs * sizeof(int64_t));
  }

 private:
  static constexpr int64_t kSegment = 64 * kLanes<Key>;

  void ReduceColumns(const Tile& tile, Key* keys, int64_t* positions) const {
    Key narrow[MaxOutputsFor(16)];
    FoldColumns(FirstExtreme<Order>(order_), tile, {keys, narrow});
    Generate<int64_t>(positions, tile.outputs, [&](int64_t i) HWY_ATTR {
      return ReadElement<typename Order::Bits>(narrow, i);
    });
  }

  void ReduceShortRows(const Tile tile, Key* keys, int64_t* positions) const {
    const Order order = order_;
    FoldRows(Extreme<Order>(order), tile, {keys});
    for (int64_t i = 0; i < tile.outputs; ++i) {
      positions[i] = FindFirst(order, tile.line(i), tile.length, keys[i]);
    }
  }

  // Searches only the first segment that holds the best key. The last segment
  // overlaps the one before it.
  int64_t ReduceLongRow(const std::byte* row, int64_t length, Key* key) const {
    const Extreme<Order> reducer(order_);
    const Tag<Key> d;
    Key best = order_.bottom();
    int64_t best_start = 0;
    for (int64_t i = 0; i < length && !order_.IsTop(best); i += kSegment) {
      const int64_t start = std::min(i, length - kSegment);
      Vector<Key> accs[2] = {FoldVectors(reducer, reducer.Neutral(),
                                         row + start * sizeof(Key),
                                         kSegment / kLanes<Key>)};
      if (hn::AllFalse(d, Order::Beats(accs[0], hn::Set(d, best)))) continue;
      best = hn::GetLane(FoldLanes(reducer, accs, 1));
      best_start = start;
    }
    *key = best;
    return best_start + FindFirst(reducer.order, row + best_start * sizeof(Key),
                                  kSegment, best);
  }

  // A left-out element was given the bottom key. If that won, every kept
  // element has it too, and the first of them is the answer.
  void PassOverLeftOut(const Tile& tile, const Key* keys,
                       int64_t* positions) const {
    const bool rows = tile.layout == Layout::kRows;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      if (keys[i] != order_.bottom()) continue;
      const uint8_t* keep = tile.keep + i * (rows ? tile.length : 1);
      int64_t at = 0;
      while (at < tile.length && keep[at * (rows ? 1 : tile.outputs)] == 0)
        ++at;
      positions[i] = at < tile.length ? at : -1;
    }
  }

  Order order_;
  bool with_value_;
};

const Kernel* ChooseArgKernel(const KernelRequest& request) {
  return VisitDType(request.dtype, [&](auto zero) -> const Kernel* {
    using Arg = ArgKernel<OrderOf<decltype(zero)>>;
    constexpr DType kDType = kDTypeOf<decltype(zero)>;
    switch (request.op) {
      case ReduceOp::kArgMax:
        return &kInstance<Arg, kDType, true, false>;
      case ReduceOp::kArgMin:
        return &kInstance<Arg, kDType, false, false>;
      case ReduceOp::kMaxWithIndex:
        return &kInstance<Arg, kDType, true, true>;
      case ReduceOp::kMinWithIndex:
        return &kInstance<Arg, kDType, false, true>;
      default:
        return nullptr;
    }
  });
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseArgKernel);

const Kernel* FindArgKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseArgKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
