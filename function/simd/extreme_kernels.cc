// max, min, min_max, abs_max, all and any: the largest key of some order.

#include "function/simd/families.h"
#include "function/simd/mask.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/extreme_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/simd/orders-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename Order>
HWY_NOINLINE void MergeKeys(States into, States from, int field,
                            int64_t outputs) {
  using Key = typename Order::Key;
  Key* HWY_RESTRICT best = into.field<Key>(field);
  const Key* HWY_RESTRICT other = from.field<Key>(field);
  for (int64_t i = 0; i < outputs; ++i) {
    best[i] = Order::Beats(other[i], best[i]) ? other[i] : best[i];
  }
}

// The state is the key.
template <typename Order>
class ExtremeKernel : public Kernel {
 public:
  using Key = typename Order::Key;

  constexpr ExtremeKernel(DType dtype, bool largest)
      : ExtremeKernel(dtype, Order(dtype, largest)) {}
  constexpr ExtremeKernel(DType dtype, Order order) : order_(order) {
    input = results[0] = dtype;
    neutral = order_.bottom_bits();
    field_size = sizeof(Key);
    lanes = min_row_length = kLanes<Key>;
  }

  void Reduce(const Tile& tile, States states) const override {
    Fold(Extreme<Order>(order_), tile, {states.field<Key>(0)});
  }
  void Merge(States into, States from, int64_t outputs) const override {
    for (int i = 0; i < fields; ++i) MergeKeys<Order>(into, from, i, outputs);
  }
  void Finish(States states, const Finishing& finishing) const override {
    DecodeKeys(order_, states.field<Key>(0), input, finishing, 0);
  }

 protected:
  Order order_;
};

// Field 0 is the minimum's key, and field 1 the maximum's.
template <typename Order>
class RangeKernel : public ExtremeKernel<Order> {
 public:
  using Key = typename Order::Key;

  constexpr explicit RangeKernel(DType dtype)
      : ExtremeKernel<Order>(dtype, false), upwards_(dtype, true) {
    this->results[1] = dtype;
    this->fields = this->cost = 2;
    this->rereads = true;
    this->max_row_length = kTileBytes / sizeof(Key);
  }

  void Reduce(const Tile& tile, States states) const override {
    ExtremeKernel<Order>::Reduce(tile, states);
    if (tile.keep) FillLeftOut(tile, sizeof(Key), upwards_.bottom_bits());
    Fold(Extreme<Order>(upwards_), tile, {states.field<Key>(1)});
  }
  void Finish(States states, const Finishing& finishing) const override {
    ExtremeKernel<Order>::Finish(states, finishing);
    DecodeKeys(upwards_, states.field<Key>(1), this->input, finishing, 1);
  }

 private:
  Order upwards_;
};

// Signed integers, whose magnitudes need the unsigned type.
template <typename T>
struct MagnitudeOrder : IntegerOrder<T> {
  constexpr MagnitudeOrder(DType dtype, bool largest)
      : IntegerOrder<T>(dtype, largest, /*is_signed=*/false) {}

  Vector<T> Load(const std::byte* from) const {
    const Tag<T> d;
    const Vector<T> x = LoadAs<T>(d, from);
    const Vector<T> magnitude = hn::Max(x, hn::Sub(hn::Zero(d), x));
    return hn::Xor(magnitude, hn::Set(d, this->flip));
  }
};

// any asks if the largest magnitude is non-zero, and all if the smallest is.
template <typename Order>
class TruthKernel : public ExtremeKernel<Order> {
 public:
  using Key = typename Order::Key;

  constexpr TruthKernel(DType dtype, bool any)
      : ExtremeKernel<Order>(dtype, Order(dtype, any, /*is_signed=*/false)),
        any_(any) {
    this->results[0] = DType::kBool;
  }

  // Long rows are read in growing steps, and only until the answer is known.
  void Reduce(const Tile& tile, States states) const override {
    constexpr int64_t kFirstStep = 256 / sizeof(Key);
    if (tile.layout == Layout::kColumns || tile.length < 8 * kFirstStep) {
      return ExtremeKernel<Order>::Reduce(tile, states);
    }
    for (int64_t row = 0; row < tile.outputs; ++row) {
      Key keys[kMaxLanes];
      int64_t done = 0;
      do {
        const int64_t left = tile.length - done;
        const int64_t step = std::max(8 * done, kFirstStep);
        const Tile part{tile.line(row) + done * sizeof(Key), 0, 1,
                        left < 2 * step ? left : step, Layout::kRows};
        FoldRows(Extreme<Order>(this->order_), part, {keys});
        done += part.length;
      } while (done < tile.length && !Decides(keys[0]));
      states.field<Key>(0)[row] = keys[0];
    }
  }

  bool IsSettled(States states, int64_t outputs) const override {
    const Key* keys = states.field<Key>(0);
    return std::all_of(keys, keys + outputs,
                       [&](Key key) { return Decides(key); });
  }

  void Finish(States states, const Finishing& finishing) const override {
    Generate<uint8_t>(
        finishing.results[0], finishing.outputs,
        [order = this->order_, keys = states.field<Key>(0)](int64_t i)
            HWY_ATTR { return order.Decode(keys[i]) != 0; });
  }

 private:
  bool Decides(Key key) const {
    return (this->order_.Decode(key) != 0) == any_;
  }

  bool any_;
};

template <typename T>
constexpr auto AbsMaxKernel() {
  if constexpr (KindOf(kDTypeOf<T>) == DTypeKind::kSigned) {
    ExtremeKernel<MagnitudeOrder<T>> kernel(kDTypeOf<T>, true);
    kernel.results[0] = kDTypeOf<hwy::MakeUnsigned<T>>;
    return kernel;
  } else {
    return ExtremeKernel<IntegerOrderOf<T>>(kDTypeOf<T>, true);
  }
}

template <typename T>
const Kernel* ChooseForType(ReduceOp op) {
  constexpr DType kDType = kDTypeOf<T>;
  constexpr bool kIsBool = kDType == DType::kBool;
  static constexpr auto kAbsMax = AbsMaxKernel<T>();
  const Kernel* any = &kInstance<TruthKernel<IntegerOrderOf<T>>, kDType, true>;
  const Kernel* all = &kInstance<TruthKernel<IntegerOrderOf<T>>, kDType, false>;
  switch (op) {
    case ReduceOp::kMax:
      return kIsBool ? any
                     : &kInstance<ExtremeKernel<OrderOf<T>>, kDType, true>;
    case ReduceOp::kMin:
      return kIsBool ? all
                     : &kInstance<ExtremeKernel<OrderOf<T>>, kDType, false>;
    case ReduceOp::kMinMax:
      return &kInstance<RangeKernel<OrderOf<T>>, kDType>;
    case ReduceOp::kAbsMax:
      return kIsBool ? any : &kAbsMax;
    case ReduceOp::kAny:
      return any;
    case ReduceOp::kAll:
      return all;
    case ReduceOp::kProd:
      return kIsBool ? all : nullptr;
    default:
      return nullptr;
  }
}

const Kernel* ChooseExtremeKernel(const KernelRequest& request) {
  return VisitDType(request.dtype, [&](auto zero) {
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
