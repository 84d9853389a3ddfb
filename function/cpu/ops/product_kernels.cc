// prod: of floats in float64 with an exponent of its own, and of integers
// modulo 2^64.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"
#include "sdk/float_mode.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/product_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/fold_kernel-inl.h"
#include "function/cpu/ops/products-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <Tier kTier, typename T, typename Wide>
class IntegerProductKernel
    : public FoldKernel<kTier, Product<T, Wide>,
                        IntegerResult<std::multiplies<>>> {
 public:
  constexpr explicit IntegerProductKernel(DType dtype)
      : IntegerProductKernel::FoldKernel(dtype, Outcome::kTotal) {
    this->neutral = 1;
  }
};

// Multiplies a tile in plain float64, with subnormal results flushed to zero.
// A product that leaves the range then ends as zero, infinite or NaN, and only
// those are redone. T is float or double.
template <Tier kTier, typename T>
class FloatProductKernel : public Kernel {
 public:
  constexpr FloatProductKernel() {
    input = kDTypeOf<T>;
    results[0] = DType::kFloat64;
    finishes_float32 = true;
    neutral = sizeof(T) == 8 ? 0x3FF0000000000000 : 0x3F800000;  // 1.0
    fields = kExponent + 1;
    loops = LoopsOf<Plain>();
    loops.lanes = loops.min_row_length = kLanes<T>;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    const bool trusted = TryPlainly(tile, kMostFactorsInRange - 1,
                                    states.field<double>(kMantissa));
    Split(tile, trusted, states);
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    ForEachVector(outputs, [&](auto d, int64_t i) HWY_ATTR {
      Store(MultiplySplit(Load(d, into, i), Load(d, from, i)), d, into, i);
    });
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    // In two steps, of which the first stays in range if the result does.
    const auto product = [=](int64_t i) HWY_ATTR {
      const auto two_to = [](int64_t n) HWY_ATTR {
        return BitsAs<double>(static_cast<uint64_t>(n + 1023) << 52);
      };
      const int64_t exponent = std::clamp<int64_t>(
          ReadElement<int64_t>(states.field<double>(kExponent), i), -2044,
          2044);
      const int64_t half = exponent >> 1;
      return states.field<double>(kMantissa)[i] * two_to(half) *
             two_to(exponent - half);
    };
    finishing.as_float32
        ? Generate<float>(finishing.results[0], finishing.outputs, product)
        : Generate<double>(finishing.results[0], finishing.outputs, product);
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if constexpr (sizeof(T) == 4) {
      // Two factors round once in either type.
      if (tile.layout() == Layout::kRecords && tile.length == 2 &&
          finishing.as_float32 && IsAlignedFor<float>(finishing.results[0])) {
        return MultiplyPairs(tile, static_cast<float*>(finishing.results[0]));
      }
    }
    double* products = states.field<double>(kMantissa);
    if (TryPlainly(tile, kMostFactorsInRange, products)) {
      return WriteOutcomeOfLanes(Outcome::kTotal, products, finishing);
    }
    Split(tile, /*trusted=*/false, states);
    Finish(states, finishing);
  }

 private:
  using Plain = InTier<kTier, Product<T, double>>;

  // Only the last multiplication of this many can leave float64's range.
  static constexpr int kMostFactorsInRange = sizeof(T) == 8 ? 2 : 7;
  static constexpr TrustedRange<double> kNormal = {
      std::numeric_limits<double>::min(), std::numeric_limits<double>::max()};

  // Without a way to flush, a product might lose bits among the subnormals and
  // come back, so all are redone.
  static bool IsTrusted(double product) {
    return FloatMode::CanFlush() && kNormal.Holds(product);
  }

  static bool TryPlainly(const Tile& tile, int safe_length, double* products) {
    if (tile.length <= safe_length) {
      Multiply(tile, products);
      return true;
    }
    const ScopedFloatMode flushing(FloatMode::Current().Flushing());
    Multiply(tile, products);
    return FloatMode::CanFlush() && kNormal.Trusts(products, tile.outputs);
  }

  static HWY_NOINLINE void Multiply(const Tile& tile, double* products) {
    Fold(Plain(), tile, {products});
  }

  static void MultiplyPairs([[maybe_unused]] const Tile& tile,
                            [[maybe_unused]] float* results) {
#if HWY_TARGET != HWY_SCALAR
    FoldInterleaved<2>(Product<float, float>(), tile, Partials<float>{results});
#endif
  }

  // Makes whole states of plain products.
  static HWY_NOINLINE void Split(const Tile& tile, bool trusted,
                                 const States& states) {
    double* mantissas = states.field<double>(kMantissa);
    double* exponents = states.field<double>(kExponent);
    std::fill_n(exponents, tile.outputs, 0.0);
    if (!trusted) {
      double careful[2][MaxOutputsFor(16)];
      Fold(SplitProduct<T>(), tile, {careful[0], careful[1]});
      for (int64_t i = 0; i < tile.outputs; ++i) {
        const bool stays = IsTrusted(mantissas[i]);
        mantissas[i] = Redone(stays, mantissas[i], careful[0][i]);
        exponents[i] = stays ? 0 : careful[1][i];
      }
    }
    ForEachVector(tile.outputs, [&](auto d, int64_t i) HWY_ATTR {
      const auto given = Load(d, states, i);
      auto split = SplitOffExponent(given.first);
      split.second = AddExponents(split.second, given.second);
      Store(split, d, states, i);
    });
  }

  // Touches nothing past `count`, as Merge must not.
  template <typename Body>
  static HWY_INLINE void ForEachVector(int64_t count, const Body& body) {
    int64_t i = 0;
    for (; i + kLanes<double> <= count; i += kLanes<double>)
      body(Tag<double>(), i);
    for (; i < count; ++i) body(hn::CappedTag<double, 1>(), i);
  }

  template <typename D>
  static HWY_INLINE Pair<hn::Vec<D>> Load(D d, const States& states,
                                          int64_t i) {
    return {hn::LoadU(d, states.field<double>(kMantissa) + i),
            hn::LoadU(d, states.field<double>(kExponent) + i)};
  }

  template <typename D>
  static HWY_INLINE void Store(Pair<hn::Vec<D>> product, D d,
                               const States& states, int64_t i) {
    hn::StoreU(product.first, d, states.field<double>(kMantissa) + i);
    hn::StoreU(product.second, d, states.field<double>(kExponent) + i);
  }
};

template <typename T>
const Kernel* ChooseForType() {
  constexpr Tier kTier = kTierOf<ReduceOp::kProd, T>;
  if constexpr (kIsFloat<T>) {
    return &kInstance<FloatProductKernel<
        kTier, std::conditional_t<sizeof(T) == 8, double, float>>>;
  } else if constexpr (sizeof(T) == 8 || kIsGeneralTarget) {
    return &kInstance<IntegerProductKernel<kTier, uint64_t, uint64_t>,
                      kDTypeOf<T>>;
  } else if constexpr (std::is_same_v<T, uint32_t>) {
    return &kInstance<IntegerProductKernel<kTier, uint32_t, uint64_t>,
                      kDTypeOf<T>>;
  } else {
    return &kInstance<IntegerProductKernel<kTier, int32_t, int64_t>,
                      kDTypeOf<T>>;
  }
}

const Kernel* ChooseProductKernel(const KernelRequest& request) {
  // The product of bools is `all`.
  if (request.dtype == DType::kBool)
    return FindKernel({ReduceOp::kAll, DType::kBool});
  return VisitComputedType(
      request.dtype, [](auto zero) { return ChooseForType<decltype(zero)>(); });
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseProductKernel);

const Kernel* FindProductKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseProductKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
