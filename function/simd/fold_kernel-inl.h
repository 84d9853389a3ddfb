// The kernel for any reducer that adds or multiplies. Tiles are folded in the
// reducer's lanes, and then join the wide total of a Result.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_KERNEL_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_KERNEL_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_KERNEL_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_KERNEL_INL_H_
#endif

#include "function/simd/sums-inl.h"
#include "function/simd/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// What folds rows in R's place.
template <typename R>
struct ForRows {
  using Type = R;
};
template <typename T>
struct ForRows<Sum<T, Term::kSquare, int32_t>> {
  using Type = PairedRowSum<T, Term::kSquare>;
};
template <>
struct ForRows<Sum<int16_t, Term::kValue, int32_t>> {
  using Type = PairedRowSum<int16_t, Term::kValue>;
};

// Float32 lanes may overflow on the way to a finite sum, and squares may vanish
// in them. These tell which totals cannot have.
template <typename R>
constexpr bool kMayLeaveRange = false;
template <typename T, Term kTerm>
constexpr bool kMayLeaveRange<Sum<T, kTerm, float, double>> =
    !std::is_same_v<T, Float16>;

template <Term kTerm, typename Real>
HWY_INLINE bool IsInRange(Real total, int64_t length) {
  return (std::abs(total) <= std::numeric_limits<Real>::max()) &
         (kTerm != Term::kSquare ||
          total >= Real{0x1p-100F} * static_cast<int32_t>(length));
}

template <Term kTerm, typename Real>
HWY_INLINE bool AreInRange(const Real* totals, const Tile& tile) {
  const auto trusts = [&](Real total) HWY_ATTR {
    return IsInRange<kTerm>(total, tile.length);
  };
  // A vector load would wait for the narrower stores that came just before.
  if (tile.outputs <= kLanes<Real>)
    return std::all_of(totals, totals + tile.outputs, trusts);
  hwy::MakeSigned<Real> doubted = 0;
  for (int64_t i = 0; i < tile.outputs; ++i) doubted |= -!trusts(totals[i]);
  return doubted == 0;
}

// Replaces only the outputs that need it, so that a row's bits do not depend on
// its neighbours.
template <typename T, Term kTerm>
HWY_NOINLINE void RedoOutOfRange(const Tile& tile, double* totals) {
  double careful[MaxOutputsFor(8)];
  Fold(Rare<Sum<T, kTerm, double>>(), tile, {careful});
  for (int64_t i = 0; i < tile.outputs; ++i) {
    totals[i] =
        IsInRange<kTerm>(totals[i], tile.length) ? totals[i] : careful[i];
  }
}

template <typename R, typename Result>
class FoldKernel : public Result {
 public:
  using T = typename R::Element;
  using Total = typename Result::Total;
  using Lane = typename R::Lane;
  using Partial = typename R::Partial;
  using RowReducer = typename ForRows<R>::Type;

  constexpr FoldKernel(DType dtype, Outcome outcome) : Result(dtype, outcome) {
    // Modulo 2^64 the sign is of no account, once the width is right.
    const bool signs_differ =
        std::is_same_v<T, uint64_t> && KindOf(dtype) != DTypeKind::kUnsigned;
    this->input = signs_differ ? DType::kInt64 : kDTypeOf<T>;
    this->lanes = this->min_row_length = RowReducer::kStep;
    this->max_record_length = MaxRecordLength<R>();
    this->sums_in_float32 = std::is_same_v<Lane, float>;
    if constexpr (std::is_same_v<Partial, int32_t>) {
      this->max_row_length = this->max_column_length = 1 << 15;
    } else if constexpr (sizeof(T) == 8 && kIsFloat<Partial>) {
      // Up to 80 roundings for a tile, of the 128 that the bound allows.
      this->max_row_length = 56 * kSpanVectors * R::kStep;
      this->max_column_length = 72 * 4;  // Sweeps, of four lines or more.
    }
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Total* totals = states.field<Total>(0);
    if constexpr (std::is_same_v<Partial, Total>) {
      Fold(R(), tile, {totals}, RowReducer());
    } else {
      Partial partials[MaxOutputsFor(8)];
      Fold(R(), tile, {partials}, RowReducer());
      Widen(partials, tile.outputs, true, totals);
    }
    if constexpr (kMayLeaveRange<R>) {
      if (!AreInRange<R::kAdds>(totals, tile))
        RedoOutOfRange<T, R::kAdds>(tile, totals);
    }
    Result::Complete(states, tile.outputs);
  }

  // A shallow tile's totals need not widen.
  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (IsShallow<R>(tile)) {
      Lane* totals = PlaceForTotals<R>(tile, states, finishing);
      FoldShallow(R(), tile, {totals}, RowReducer());
      bool trusted = true;
      if constexpr (kMayLeaveRange<R>)
        trusted = AreInRange<R::kAdds>(totals, tile);
      if (trusted) return Result::FinishLanes(totals, finishing);
    }
    Kernel::ReduceAndFinish(tile, states, finishing);
  }

 protected:
  // The results' own place, if that suits the reducer. Otherwise the states.
  template <typename Shallow, typename Narrow = typename Shallow::Lane>
  static Narrow* PlaceForTotals(const Tile& tile, const States& states,
                                const Finishing& finishing) {
    const bool in_place = Result::template IsResultType<Narrow>(finishing) &&
                          FitsExactly<Shallow>(tile) &&
                          IsAlignedFor<Narrow>(finishing.results[0]);
    return in_place ? static_cast<Narrow*>(finishing.results[0])
                    : states.field<Narrow>(0);
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_KERNEL_INL_H_
