// max, min, min_max, abs_max, all and any: the best key of some order.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/mask.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/extreme_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/orders-inl.h"
#include "function/cpu/ops/tiers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// The state is the key.
template <Tier kTier, typename Order>
class ExtremeKernel : public Kernel {
 public:
  using Key = typename Order::Key;
  using R = InTier<kTier, Extreme<Order>>;

  constexpr ExtremeKernel(DType dtype, bool largest) : order_(dtype, largest) {
    input = results[0] = dtype;
    neutral = order_.bottom_bits();
    field_size = sizeof(Key);
    loops = LoopsOf<R>();
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Fold(R(order_), tile, {states.field<Key>(0)});
  }
  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    MergeKeys(into.field<Key>(0), from.field<Key>(0), outputs,
              [](Key other, Key key)
                  HWY_ATTR { return Order::Beats(other, key); });
  }
  void Finish(const States& states, const Finishing& finishing) const override {
    DecodeKeys(order_, states.field<Key>(0), finishing, 0);
  }

 protected:
  Order order_;
};

// Where it can, this folds into the results' place and decodes the keys there,
// so that reading and writing memory overlap.
template <Tier kTier, typename Order>
class InPlaceExtremeKernel : public ExtremeKernel<kTier, Order> {
 public:
  using Key = typename Order::Key;
  using R = InTier<kTier, Extreme<Order>>;
  using ExtremeKernel<kTier, Order>::ExtremeKernel;

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (!FitsExactly<Extreme<Order>>(tile) ||
        !IsAlignedFor<Key>(finishing.results[0])) {
      return Kernel::ReduceAndFinish(tile, states, finishing);
    }
    const Order order = this->order_;
    Key* keys = static_cast<Key*>(finishing.results[0]);
    if constexpr (!kIsGeneral<R> &&
                  std::is_base_of_v<IntegerOrderOf<Key>, Order>) {
      if (tile.layout() == Layout::kRecords) {
        return FoldRecords(
            R(order), tile, [=](Vector<Key> best, int64_t at) HWY_ATTR {
              hn::StoreU(order.Flip(best), Tag<Key>(), keys + at);
            });
      }
    }
    Fold(R(order), tile, {keys});
    for (int64_t i = 0, count = tile.outputs; i < count; ++i) {
      WriteElement(order.Decode(ReadElement<Key>(keys, i)), keys, i);
    }
  }
};

// The largest key and the smallest. Only the first keeps a NaN.
template <typename Order, typename Key = typename Order::Key>
struct Range : Extreme<Order> {
  using V = Vector<Key>;

  explicit Range(Order order) : Extreme<Order>(order) {}

  V Neutral(const std::byte* row) const {
    return hn::Set(Tag<Key>(), hn::GetLane(this->Load(row)));
  }
  Pair<V> Lift(V keys, int64_t) const { return {keys, keys}; }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const {
    return {Order::Best(a.first, b.first), hn::Min(a.second, b.second)};
  }
};

template <typename Order, typename V>
HWY_INLINE Pair<V> StepTwice(const Range<Order>&, Pair<V> range, V x, int64_t,
                             V y, int64_t) {
  return {Order::Best(range.first, x, y), hn::Min(range.second, hn::Min(x, y))};
}

template <Tier kTier, typename Order>
class RangeKernel : public Kernel {
 public:
  using Key = typename Order::Key;
  using R = InTier<kTier, Range<Order>>;

  constexpr RangeKernel(DType dtype, uint64_t highest)
      : order_(dtype, true), highest_(highest) {
    input = results[0] = results[1] = dtype;
    neutral = order_.bottom_bits();
    fields = 2;
    field_size = sizeof(Key);
    loops = LoopsOf<R>();
  }

  void Reduce(const Tile& tile, const States& states) const override {
    const R range(order_);
    Fold(range, tile, {states.field<Key>(0), states.field<Key>(1)});
    if (tile.included == nullptr) return;
    // No one element is neutral to both ends.
    Refill(tile, input, highest_);
    Key unused[MaxOutputsFor(2 * sizeof(Key))];
    Fold(range, tile, {unused, states.field<Key>(1)});
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    MergeKeys(into.field<Key>(0), from.field<Key>(0), outputs,
              [](Key other, Key key)
                  HWY_ATTR { return Order::Beats(other, key); });
    MergeKeys(into.field<Key>(1), from.field<Key>(1), outputs, std::less<>());
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    const Order order = order_;
    const Key* high = states.field<Key>(0);
    Key low[MaxOutputsFor(2 * sizeof(Key))];
    Generate<Key>(low, finishing.outputs, [=](int64_t i) HWY_ATTR {
      const Key key = states.field<Key>(1)[i];
      return order.IsNan(high[i]) ? high[i] : key;
    });
    DecodeKeys(order, low, finishing, 0);
    DecodeKeys(order, high, finishing, 1);
  }

 private:
  Order order_;
  uint64_t highest_;
};

// Orders by magnitude, as an unsigned number. For floats that puts NaN on top.
template <typename Key, bool kFloat>
struct MagnitudeOrder : IntegerOrder<Key> {
  constexpr MagnitudeOrder(DType, bool largest)
      : IntegerOrder<Key>(DType::kUInt8, largest) {}

  Vector<Key> Load(const std::byte* from) const {
    const Tag<Key> d;
    const Vector<Key> x = InRegister(LoadAs<Key>(d, from));
    const Vector<Key> magnitude =
        kFloat ? hn::And(x, hn::Set(d, std::numeric_limits<Key>::max()))
               : hn::Max(x, hn::Sub(hn::Zero(d), x));
    return this->Flip(magnitude);
  }
};

template <typename T>
using MagnitudeOrderOf = std::conditional_t<
    std::is_unsigned_v<T>, IntegerOrderOf<T>,
    MagnitudeOrder<hwy::SignedFromSize<sizeof(T)>, kIsFloat<T>>>;

// any asks if the largest magnitude is non-zero, and all if the smallest is.
template <Tier kTier, typename Order>
class TruthKernel : public ExtremeKernel<kTier, Order> {
 public:
  using Key = typename Order::Key;

  constexpr TruthKernel(DType dtype, bool any)
      : ExtremeKernel<kTier, Order>(dtype, any), any_(any) {
    this->results[0] = DType::kBool;
    // Long rows have a loop of their own here.
    this->loops.max_short_row = 4 * kGroup - 1;
    this->loops.max_short_row_in_one_stream = 0;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    if (!IsLongRows(tile.route.loop)) {
      return ExtremeKernel<kTier, Order>::Reduce(tile, states);
    }
    for (int64_t row = 0; row < tile.outputs; ++row) {
      states.field<Key>(0)[row] =
          SearchRow(tile.line(row), tile.length, LeadFor<Extreme<Order>>(tile),
                    tile.route.loop == Loop::kRowsInParts);
    }
  }

  bool IsSettled(const States& states, int64_t outputs) const override {
    const Key* keys = states.field<Key>(0);
    while (outputs > 0 && Decides(keys[outputs - 1])) --outputs;
    return outputs == 0;
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    Generate<uint8_t>(
        finishing.results[0], finishing.outputs,
        [order = this->order_, keys = states.field<Key>(0)](int64_t i)
            HWY_ATTR { return order.Decode(keys[i]) != 0; });
  }

 private:
  static constexpr int64_t kGroup = 16 * kLanes<Key>;

  // Reads a long row only until the answer is known, a group at a time. In
  // quarters, each group has a piece of each.
  HWY_INLINE Key SearchRow(const std::byte* row, int64_t length, int64_t lead,
                           bool in_quarters) const {
    const Extreme<Order> reducer(this->order_);
    const Tag<Key> d;
    const auto zero = hn::Set(d, static_cast<Key>(this->order_.flip));
    const int64_t gap = in_quarters ? length / 4 : kGroup / 4;
    const int64_t step = in_quarters ? kGroup / 4 : kGroup;
    const int64_t last = length - 3 * gap - kGroup / 4;
    for (int64_t at = 0;; at += step) {
      const std::byte* group = row + std::min(at, last) * sizeof(Key);
      if (lead != 0) PrefetchBytes(group, lead, kGroup * sizeof(Key));
      const auto keys = FoldVectors<16>(
          reducer,
          [&](int64_t i) HWY_ATTR {
            return reducer.Load(
                group + (i / 4 * gap + i % 4 * kLanes<Key>)*sizeof(Key));
          },
          0);
      const auto is_zero = hn::Eq(keys, zero);
      if (at >= last ||
          !(any_ ? hn::AllTrue(d, is_zero) : hn::AllFalse(d, is_zero))) {
        return hn::GetLane(FoldLanes(reducer, keys));
      }
    }
  }

  bool Decides(Key key) const {
    return (this->order_.Decode(key) != 0) == any_;
  }

  bool any_;
};

template <typename T>
constexpr auto AbsMaxKernel() {
  InPlaceExtremeKernel<kTierOf<ReduceOp::kAbsMax, T>, MagnitudeOrderOf<T>>
      kernel(kDTypeOf<T>, true);
  if (!kIsFloat<T>)
    kernel.results[0] = kDTypeOf<hwy::UnsignedFromSize<sizeof(T)>>;
  return kernel;
}

template <typename T>
const Kernel* ChooseForType(ReduceOp op) {
  using Up = OrderOf<T, true>;
  using Down = OrderOf<T, false>;
  constexpr DType kDType = kDTypeOf<T>;

  const Kernel* any =
      &kInstance<TruthKernel<kTierOf<ReduceOp::kAny, T>, MagnitudeOrderOf<T>>,
                 kDType, true>;
  const Kernel* all =
      &kInstance<TruthKernel<kTierOf<ReduceOp::kAll, T>, MagnitudeOrderOf<T>>,
                 kDType, false>;
  if (op == ReduceOp::kMinMax) {
    return &kInstance<RangeKernel<kTierOf<ReduceOp::kMinMax, T>, Up>, kDType,
                      Down(kDType, false).bottom_bits()>;
  }
  if constexpr (kDType == DType::kBool) {
    return op == ReduceOp::kMin || op == ReduceOp::kAll ? all : any;
  } else {
    static constexpr auto kAbsMax = AbsMaxKernel<T>();
    switch (op) {
      case ReduceOp::kMax:
        return &kInstance<InPlaceExtremeKernel<kTierOf<ReduceOp::kMax, T>, Up>,
                          kDType, true>;
      case ReduceOp::kMin:
        return &kInstance<
            InPlaceExtremeKernel<kTierOf<ReduceOp::kMin, T>, Down>, kDType,
            false>;
      case ReduceOp::kAbsMax:
        return &kAbsMax;
      default:
        return op == ReduceOp::kAll ? all : any;
    }
  }
}

const Kernel* ChooseExtremeKernel(const KernelRequest& request) {
  return VisitComputedType(request.dtype, [&](auto zero) {
    return ChooseForType<decltype(zero)>(request.op);
  });
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseExtremeKernel);

const Kernel* FindExtremeKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseExtremeKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
