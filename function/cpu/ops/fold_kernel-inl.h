// The kernel for any reducer that adds or multiplies. Tiles are folded in the
// reducer's lanes, and then join the wide total of a Result.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
#endif

#include "function/cpu/ops/sums-inl.h"
#include "function/cpu/ops/totals-inl.h"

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

// Below this, a sum of `length` squares may have lost some.
HWY_INLINE float LeastSumOfSquares(int64_t length) {
  return 0x1p-100F * static_cast<int32_t>(length);
}

template <Term kTerm, typename Real>
HWY_INLINE bool IsInRange(Real total, int64_t length) {
  const bool is_finite = std::abs(total) <= std::numeric_limits<Real>::max();
  const bool is_whole =
      kTerm != Term::kSquare || total >= LeastSumOfSquares(length);
  return is_finite & is_whole;
}

template <Term kTerm, typename Real>
HWY_INLINE bool AreInRange(const Real* totals, const Tile& tile) {
  return !AnyOf(totals, tile.outputs, [&](Real total) HWY_ATTR {
    return !IsInRange<kTerm>(total, tile.length);
  });
}

// Turns the float32 totals of records into results as they come.
template <Term kTerm>
struct FinishingSink {
  HWY_INLINE void operator()(Vector<float> totals, int64_t at) const {
    const Tag<float> d;
    auto in_range = hn::IsFinite(totals);
    if constexpr (kTerm == Term::kSquare) {
      in_range = hn::And(in_range,
                         hn::Ge(totals, hn::Set(d, LeastSumOfSquares(length))));
      if (outcome == Outcome::kRoot) totals = hn::Sqrt(totals);
    } else if (kTerm == Term::kValue && outcome == Outcome::kMean) {
      totals = hn::Div(totals, hn::Set(d, length));
    }
    if (HWY_UNLIKELY(!hn::AllTrue(d, in_range))) *trusted = false;
    hn::StoreU(totals, d, results + at);
  }

  Outcome outcome;
  int32_t length;
  float* results;
  bool* trusted;
};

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
    this->max_band_width = kMaxBandWidth<R>;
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
  // Returns false if a total left its lanes' range.
  bool TryShallow(const Tile& tile, Lane* totals,
                  const Finishing& finishing) const {
    bool trusted = true;
    if constexpr (kMayLeaveRange<R> && kFoldsRecords && sizeof(T) == 4) {
      if (tile.layout == Layout::kRecords && totals == finishing.results[0]) {
        FoldRecords(R(), tile,
                    FinishingSink<R::kAdds>{Result::outcome(),
                                            static_cast<int32_t>(tile.length),
                                            totals, &trusted});
        return trusted;
      }
    }
    FoldShallow(R(), tile, {totals}, RowReducer());
    if constexpr (kMayLeaveRange<R>)
      trusted = AreInRange<R::kAdds>(totals, tile);
    if (trusted) Result::FinishLanes(totals, finishing);
    return trusted;
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_FOLD_KERNEL_INL_H_
