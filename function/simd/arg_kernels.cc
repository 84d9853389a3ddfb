// argmax, argmin and their forms with the value. Down columns the position
// travels with the key. Along a row it is cheaper to find the best key first,
// and then to look for it while the row is still in cache.

#include "function/simd/families.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/arg_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/simd/positions-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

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
    min_row_length = lanes + lanes / 2;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Key* keys = states.field<Key>(0);
    auto* positions = states.field<int64_t>(1);
    if (tile.layout == Layout::kColumns) {
      ReduceColumns(tile, keys, positions);
    } else if (tile.length < 8 * kSegment) {
      ReduceShortRows(tile, keys, positions);
    } else {
      for (int64_t i = 0; i < tile.outputs; ++i) {
        positions[i] = ReduceLongRow(tile.line(i), tile.length, &keys[i]);
      }
    }
    if (tile.keep) PassOverLeftOut(tile, keys, positions);
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    Key* HWY_RESTRICT keys = into.field<Key>(0);
    const Key* HWY_RESTRICT other_keys = from.field<Key>(0);
    // Unsigned, so that -1 loses every tie.
    auto* HWY_RESTRICT positions = into.field<uint64_t>(1);
    const auto* HWY_RESTRICT other_positions = from.field<uint64_t>(1);
    for (int64_t i = 0; i < outputs; ++i) {
      const Key key = keys[i];
      const Key other = other_keys[i];
      const bool better = Order::Beats(other, key);
      const bool worse = Order::Beats(key, other);
      const bool wins = better | (!worse & (other_positions[i] < positions[i]));
      keys[i] = wins ? other : key;
      positions[i] = wins ? other_positions[i] : positions[i];
    }
  }

  bool IsSettled(const States& states, int64_t outputs) const override {
    const Key* keys = states.field<Key>(0);
    return std::all_of(keys, keys + outputs,
                       [&](Key key) { return order_.IsTop(key); });
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    if (with_value_)
      DecodeKeys(order_, states.field<Key>(0), input, finishing, 0);
    std::memcpy(finishing.results[with_value_ ? 1 : 0],
                states.field<int64_t>(1), finishing.outputs * sizeof(int64_t));
  }

 private:
  static constexpr int64_t kSegment = 32 * kLanes<Key>;

  void ReduceColumns(const Tile& tile, Key* keys, int64_t* positions) const {
    typename Order::Bits narrow[MaxOutputsFor(16)];
    FoldColumns(FirstExtreme<Order>(order_), tile,
                {keys, reinterpret_cast<Key*>(narrow)});
    if (HasNan(keys, tile.outputs)) {
      FindFirstLines(tile.length, tile.outputs, narrow,
                     [tile](int64_t line, int64_t i) HWY_ATTR {
                       return std::isnan(ReadElement<Key>(tile.line(line), i));
                     });
    }
    std::copy_n(narrow, tile.outputs, positions);
  }

  static bool HasNan(const Key* keys, int64_t count) {
    int32_t nans = 0;
    for (int64_t i = 0; kIsFloat<Key> && i < count; ++i)
      nans += std::isnan(keys[i]);
    return nans > 0;
  }

  void ReduceShortRows(const Tile tile, Key* keys, int64_t* positions) const {
    FoldRows(Extreme<Order>(order_), tile, {keys});
    constexpr int32_t kLongest = FirstMatch<Order>::kLongest;
    const bool counts_down = tile.length <= kLongest;
    if (counts_down) {
      Key numbers[MaxOutputsFor(16)];
      FoldRows(FirstMatch<Order>{{Extreme<Order>(order_), keys, {}}}, tile,
               {numbers});
      Generate<int64_t>(positions, tile.outputs, [&](int64_t i) HWY_ATTR {
        return kLongest - static_cast<int32_t>(numbers[i]);
      });
      if (!HasNan(keys, tile.outputs)) return;
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      // Nothing equals a NaN.
      if (counts_down && !order_.IsNan(keys[i])) continue;
      positions[i] = FindBest(order_, tile.line(i), tile.length, keys[i]);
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
      Vector<Key> acc =
          FoldChains(reducer, row, start, kSegment / (4 * kLanes<Key>),
                     kLanes<Key>, 4 * kLanes<Key>);
      const auto so_far = hn::Set(d, best);
      if (hn::AllTrue(d, hn::Eq(Order::Best(so_far, acc), so_far))) continue;
      best = hn::GetLane(FoldLanes(reducer, acc));
      best_start = start;
    }
    *key = best;
    return best_start +
           FindBest(order_, row + best_start * sizeof(Key), kSegment, best);
  }

  // A left-out element was given the bottom key. If that won, every kept
  // element has it too, and the first of them is the answer.
  void PassOverLeftOut(const Tile& tile, const Key* keys,
                       int64_t* positions) const {
    const Key bottom = order_.bottom();
    if (std::find(keys, keys + tile.outputs, bottom) == keys + tile.outputs)
      return;
    int32_t firsts[MaxOutputsFor(16)];
    FindFirstKept(tile, firsts);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const int64_t replaces = keys[i] == bottom;
      positions[i] += (firsts[i] - positions[i]) & -replaces;
    }
  }

  Order order_;
  bool with_value_;
};

const Kernel* ChooseArgKernel(const KernelRequest& request) {
  return VisitDType(request.dtype, [&](auto zero) -> const Kernel* {
    using Up = ArgKernel<OrderOf<decltype(zero), true>>;
    using Down = ArgKernel<OrderOf<decltype(zero), false>>;
    constexpr DType kDType = kDTypeOf<decltype(zero)>;
    switch (request.op) {
      case ReduceOp::kArgMax:
        return &kInstance<Up, kDType, true, false>;
      case ReduceOp::kArgMin:
        return &kInstance<Down, kDType, false, false>;
      case ReduceOp::kMaxWithIndex:
        return &kInstance<Up, kDType, true, true>;
      case ReduceOp::kMinWithIndex:
        return &kInstance<Down, kDType, false, true>;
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
