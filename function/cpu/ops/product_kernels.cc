// prod, in float64 or modulo 2^64.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/product_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/fold_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

template <typename Wide>
using ProductResult =
    std::conditional_t<kIsFloat<Wide>,
                       RealResult<PlainTotal<double, std::multiplies<>>>,
                       IntegerResult<std::multiplies<>>>;

// Multiplies elements of T in Wide lanes, or a few in T's own if that gives the
// same result.
template <typename T, typename Wide>
class ProductKernel : public FoldKernel<Product<T, Wide>, ProductResult<Wide>> {
 public:
  using Base = FoldKernel<Product<T, Wide>, ProductResult<Wide>>;

  constexpr explicit ProductKernel(DType dtype)
      : Base(dtype, Outcome::kTotal),
        most_narrow_factors_(MostNarrowFactors(dtype)) {
    this->lanes = this->min_row_length = kLanes<T>;
    this->neutral = !kIsFloat<T>     ? 1
                    : sizeof(T) == 8 ? 0x3FF0000000000000
                                     : 0x3F800000;  // 1.0
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if constexpr (sizeof(T) == 4 && std::is_signed_v<T>) {
      if (tile.layout != Layout::kRows && tile.length <= most_narrow_factors_ &&
          (!kIsFloat<T> || finishing.as_float32)) {
        T* products = Base::template PlaceForTotals<Product<T, T>>(tile, states,
                                                                   finishing);
        FoldColumns(Product<T, T>(), tile, {products});
        return Base::FinishLanes(products, finishing);
      }
    }
    Base::ReduceAndFinish(tile, states, finishing);
  }

 private:
  // Two floats round once either way. Integers must fit.
  static constexpr int MostNarrowFactors(DType dtype) {
    if (IsFloat(dtype)) return 2;
    const int sign_bits = KindOf(dtype) == DTypeKind::kSigned ? 1 : 0;
    return 31 / (8 * SizeOf(dtype) - sign_bits);
  }

  int most_narrow_factors_;
};

template <typename T>
using ProductKernelOf = std::conditional_t<
    kIsFloat<T>,
    ProductKernel<std::conditional_t<sizeof(T) == 8, double, float>, double>,
    std::conditional_t<sizeof(T) == 8, ProductKernel<uint64_t, uint64_t>,
                       std::conditional_t<std::is_same_v<T, uint32_t>,
                                          ProductKernel<uint32_t, uint64_t>,
                                          ProductKernel<int32_t, int64_t>>>>;

const Kernel* ChooseProductKernel(const KernelRequest& request) {
  // The product of bools is `all`.
  if (request.op != ReduceOp::kProd || request.dtype == DType::kBool) {
    return nullptr;
  }
  return VisitDType(request.dtype, [](auto zero) -> const Kernel* {
    using T = decltype(zero);
    return &kInstance<ProductKernelOf<T>, kDTypeOf<T>>;
  });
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
