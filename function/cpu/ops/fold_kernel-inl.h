// The kernel for a reducer that adds, or that multiplies integers. Tiles are
// folded in the reducer's lanes, and then join the wide total of a Result.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#endif

#include "function/cpu/ops/range_checks-inl.h"
#include "function/cpu/ops/tiers-inl.h"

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

// Whether float32 lanes may be too narrow for what R adds up.
template <typename R>
constexpr bool kMayLeaveFloat32 = false;
template <typename T, Term kTerm>
constexpr bool kMayLeaveFloat32<Sum<T, kTerm, float, double>> =
    !std::is_same_v<T, Float16>;

// Turns the float totals of records into results as they come. The others are
// finished by WithOutcome, in a second pass that records cannot afford.
template <typename Real, Term kTerm>
struct FinishingSink {
  HWY_INLINE void operator()(Vector<Real> totals, int64_t at) const {
    const Tag<Real> d;
    if (HWY_UNLIKELY(!hn::AllTrue(d, range.Holds(totals)))) *trusted = false;
    if (kTerm == Term::kSquare && outcome == Outcome::kRoot) {
      totals = hn::Sqrt(totals);
    } else if (kTerm == Term::kValue && outcome == Outcome::kMean) {
      totals = hn::Div(totals, hn::Set(d, length));
    }
    hn::StoreU(totals, d, results + at);
  }

  TrustedRange<Real> range;
  Outcome outcome;
  int32_t length;
  Real* results;
  bool* trusted;
};

template <Tier kTier, typename Base, typename Result>
class FoldKernel : public Result {
 public:
  using R = InTier<kTier, Base>;
  using RowReducer = InTier<kTier, typename ForRows<Base>::Type>;
  using T = typename R::Element;
  using Total = typename Result::Total;
  using Lane = typename R::Lane;
  using Partial = typename R::Partial;

  constexpr FoldKernel(DType dtype, Outcome outcome) : Result(dtype, outcome) {
    // Modulo 2^64 the sign is of no account, once the width is right.
    const bool signs_differ =
        std::is_same_v<T, uint64_t> && KindOf(dtype) != DTypeKind::kUnsigned;
    this->input = signs_differ ? DType::kInt64 : kDTypeOf<T>;
    this->sums_in_float32 = std::is_same_v<Lane, float>;
    LoopSet& loops = this->loops = LoopsOf<R, RowReducer>();
    if constexpr (std::is_same_v<Partial, int32_t>) {
      loops.max_row_length = loops.max_column_length = kMaxInt32Terms;
    } else if constexpr (sizeof(T) == 8 && kIsFloat<Partial>) {
      loops.max_row_length = kMaxFloat64Spans * kSpanVectors * R::kStep;
      loops.max_column_length = kMaxFloat64Lines;
    }
  }

  void Reduce(const Tile& tile, const States& states) const override {
    Total* totals = states.field<Total>(0);
    if constexpr (std::is_same_v<Partial, Total>) {
      Fold(R(), tile, {totals}, RowReducer());
    } else if constexpr (std::is_same_v<Partial, int64_t> &&
                         std::is_same_v<Total, uint64_t>) {
      Fold(R(), tile, {states.field<Partial>(0)}, RowReducer());
    } else {
      Partial partials[MaxOutputsFor(8)];
      Fold(R(), tile, {partials}, RowReducer());
      Widen(partials, tile.outputs, true, totals);
    }
    Result::Complete(states, tile.outputs);
    if constexpr (kHasUnit) {
      if (!RangeFor<double>(tile).HoldsAll(totals, tile.outputs)) {
        RedoInOtherUnits(R::kAdds, tile, states);
      }
    } else if constexpr (kMayLeaveFloat32<Base>) {
      if (!RangeFor<double>(tile).Trusts(totals, tile.outputs)) {
        RedoInFloat64<T>(R::kAdds, tile, totals);
      }
    }
  }

  // A shallow tile's totals need not widen.
  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (IsShallow<R>(tile)) {
      Lane* totals = PlaceForTotals<R>(tile, states, finishing);
      if (TryShallow(tile, totals, finishing)) return;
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

 private:
  static constexpr bool kHasUnit = std::is_base_of_v<ScaledTotal<1>, Result> ||
                                   std::is_base_of_v<ScaledTotal<2>, Result>;

  static constexpr bool kMayLeaveRange = kHasUnit || kMayLeaveFloat32<Base>;

  template <typename Real>
  static TrustedRange<Real> RangeFor([[maybe_unused]] const Tile& tile) {
    if constexpr (kHasUnit) {
      return RangeOfUnitOne(R::kAdds);
    } else {
      return RangeOfFloat32Lanes<Real>(R::kAdds, tile.length);
    }
  }

  // Returns false if a total left its lanes' range.
  bool TryShallow(const Tile& tile, Lane* totals,
                  const Finishing& finishing) const {
    if constexpr (kMayLeaveRange && !kIsGeneralTarget &&
                  std::is_same_v<T, Lane>) {
      if (tile.layout() == Layout::kRecords && totals == finishing.results[0]) {
        bool trusted = true;
        FoldRecords(R(), tile,
                    FinishingSink<Lane, R::kAdds>{
                        RangeFor<Lane>(tile), Result::outcome(),
                        static_cast<int32_t>(tile.length), totals, &trusted});
        if (trusted) return true;
      }
    }
    FoldShallow(R(), tile, {totals}, RowReducer());
    if constexpr (kMayLeaveRange) {
      if (!RangeFor<Lane>(tile).Trusts(totals, tile.outputs)) return false;
    }
    Result::FinishLanes(totals, finishing);
    return true;
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
