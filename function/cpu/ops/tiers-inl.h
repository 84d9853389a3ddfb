// Gives a reducer the tier that the kernel table names.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_TIERS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_TIERS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_TIERS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_TIERS_INL_H_
#endif

#include "function/cpu/kernel_table.h"
#include "function/cpu/loops/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// On a general target both tiers are one, and so are built once.
template <ReduceOp kOp, typename T>
constexpr Tier kTierOf = kIsGeneralTarget ? Tier::kTuned
                                          : TierOf(kOp, kDTypeOf<T>);

template <Tier kTier, typename R>
using InTier = std::conditional_t<kTier == Tier::kTuned, R, General<R>>;

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_TIERS_INL_H_
