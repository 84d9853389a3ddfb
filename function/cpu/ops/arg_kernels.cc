// argmax, argmin and their forms with the value. The position travels with the
// key, except along a long row.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/arg_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/positions-inl.h"
#include "function/cpu/ops/search_row-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// Field 0 is the key, and field 1 its position.
template <Tier kTier, typename Order>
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
    loops = LoopsOf<InTier<kTier, FirstExtreme<Order, Layout::kColumns>>>();
    // A position must fit a key's lane.
    loops.max_column_length = sizeof(Key) == 1 ? 1 << 8 : 1 << 16;
    loops.min_row_length += loops.lanes / 2;
    loops.max_record_length = MaxRecordLength<Extreme<Order>>(32);
    // Long rows have a loop of their own here.
    loops.max_short_row = kLongestShortRow;
    loops.max_batched_row =
        std::min(loops.max_batched_row, loops.max_short_row);
    loops.max_short_row_in_one_stream = 0;
    loops.has_streams = false;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Search(tile, states.field<Key>(0), states.field<int64_t>(1));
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
    while (outputs > 0 && order_.IsTop(keys[outputs - 1])) --outputs;
    return outputs == 0;
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    if (with_value_) DecodeKeys(order_, states.field<Key>(0), finishing, 0);
    CopyBytes(states.field<int64_t>(1), finishing.results[with_value_ ? 1 : 0],
              finishing.outputs * sizeof(int64_t));
  }

  // The positions go straight to their place, if that is aligned.
  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    void* positions = finishing.results[with_value_ ? 1 : 0];
    if (!IsAlignedFor<int64_t>(positions)) {
      return Kernel::ReduceAndFinish(tile, states, finishing);
    }
    Search(tile, states.field<Key>(0), static_cast<int64_t*>(positions));
    if (with_value_) DecodeKeys(order_, states.field<Key>(0), finishing, 0);
  }

 private:
  static constexpr int64_t kLongestShortRow = kLongestTrackedRow<Key>;
  // A long row is read in groups, none longer than the shortest such row.
  static constexpr int64_t kGroupVectors =
      std::min<int64_t>(8, kLongestShortRow / kLanes<Key>);

  HWY_NOINLINE void Search(const Tile& tile, Key* keys,
                           int64_t* positions) const {
    if (!IsLongRows(tile.route.loop)) {
      TrackPositions(tile, keys, positions);
    } else {
      SearchLongRows<kGroupVectors>(order_, tile, keys, positions);
    }
    if (tile.included) PassOverLeftOut(tile, keys, positions);
  }

  HWY_NOINLINE void TrackPositions(const Tile& tile, Key* keys,
                                   int64_t* positions) const {
    const bool has_nan =
        FoldWithPositions<kTier>(order_, tile, keys, positions);
    if constexpr (kIsFloat<Key>) {
      if (has_nan) FindFirstNans(tile, positions);
    }
  }

  static HWY_NOINLINE void FindFirstNans(const Tile& tile,
                                         int64_t* HWY_RESTRICT positions) {
    typename NanOrder<Key>::Key has_nan[MaxOutputsFor(16)];
    int64_t firsts[MaxOutputsFor(16)];
    FoldWithPositions<Tier::kGeneral>(NanOrder<Key>(), tile, has_nan, firsts);
    for (int64_t i = 0, count = tile.outputs; i < count; ++i) {
      positions[i] += (firsts[i] - positions[i]) & -int64_t{has_nan[i]};
    }
  }

  // A left-out element was given the bottom key. If that won, every included
  // element has it too, and the first of them is the answer.
  HWY_NOINLINE void PassOverLeftOut(const Tile tile, const Key* keys,
                                    int64_t* HWY_RESTRICT positions) const {
    const Key bottom = order_.bottom();
    if (!AnyOf(keys, tile.outputs,
               [=](Key key) HWY_ATTR { return key == bottom; }))
      return;
    int32_t firsts[MaxOutputsFor(16)];
    FindFirstIncluded(tile, firsts);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const int64_t replaces = keys[i] == bottom;
      positions[i] += (firsts[i] - positions[i]) & -replaces;
    }
  }

  Order order_;
  bool with_value_;
};

template <ReduceOp kOp, typename T>
const Kernel* KernelOf() {
  constexpr bool kLargest =
      kOp == ReduceOp::kArgMax || kOp == ReduceOp::kMaxWithIndex;
  return &kInstance<ArgKernel<kTierOf<kOp, T>, OrderOf<T, kLargest>>,
                    kDTypeOf<T>, kLargest, InfoOf(kOp).num_results() == 2>;
}

const Kernel* ChooseArgKernel(const KernelRequest& request) {
  return VisitComputedType(request.dtype, [&](auto zero) {
    using T = decltype(zero);
    switch (request.op) {
      case ReduceOp::kArgMax:
        return KernelOf<ReduceOp::kArgMax, T>();
      case ReduceOp::kArgMin:
        return KernelOf<ReduceOp::kArgMin, T>();
      case ReduceOp::kMaxWithIndex:
        return KernelOf<ReduceOp::kMaxWithIndex, T>();
      default:
        return KernelOf<ReduceOp::kMinWithIndex, T>();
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
