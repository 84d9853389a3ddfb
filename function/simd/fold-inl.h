// Reduces a tile with any reducer. Every output goes through the same
// operations in the same order, so equal rows give equal bits.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
#endif

#include "function/simd/fold_columns-inl.h"
#include "function/simd/fold_rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename R>
HWY_INLINE void Fold(const R& reducer, const Tile& tile,
                     Partials<typename R::Partial> partials) {
  tile.layout == Layout::kRows ? FoldRows(reducer, tile, partials)
                               : FoldColumns(reducer, tile, partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_INL_H_
