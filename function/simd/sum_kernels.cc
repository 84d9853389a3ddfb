// sum, mean, prod, sum_square, the norms and normalize. Tiles are folded in the
// narrowest lanes that are exact enough, and then join a wide total.

#include "function/simd/families.h"
#include "function/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/simd/sum_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/simd/sums-inl.h"
#include "function/simd/totals-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// How a tile of T is summed: as which type, in which lanes, into which
// partials.
template <typename T, Term kTerm, bool kExact>
constexpr auto ChooseReducer() {
  constexpr bool kSquares = kTerm == Term::kSquare;
  if constexpr (kIsFloat<T> && sizeof(T) < 8) {
    return Sum<T, kTerm, float, double>();
  } else if constexpr (!kExact && kTerm == Term::kValue && sizeof(T) == 8) {
    return Sum<T, kTerm, double>();
  } else if constexpr (kSquares && (sizeof(T) == 2 ||
                                    (!kExact && std::is_same_v<T, int32_t>))) {
    // A tile of 16-bit squares sums exactly in float64.
    return Sum<T, kTerm, double>();
  } else if constexpr (!kExact && sizeof(T) >= (kSquares ? 4 : 8)) {
    return Sum<double, kTerm, double>();
  } else if constexpr (sizeof(T) == 8) {
    return Sum<uint64_t, kTerm, uint64_t>();
  } else if constexpr (sizeof(T) == 4) {
    return Sum<T, kTerm,
               std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>();
  } else {
    return Sum<T, kTerm, int32_t>();
  }
}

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
  hwy::MakeSigned<Real> trusted = 0;
  for (int64_t i = 0; i < tile.outputs; ++i) {
    trusted += trusts(totals[i]);
  }
  return trusted == tile.outputs;
}

// Replaces only the outputs that need it, so that a row's bits do not depend on
// its neighbours.
template <typename T, Term kTerm>
HWY_NOINLINE void RedoOutOfRange(const Tile& tile, double* totals) {
  double careful[MaxOutputsFor(8)];
  Fold(Sum<T, kTerm, double>(), tile, {careful});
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
      this->max_column_length = 72 * 4;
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

template <typename T, typename Result>
class ByteSumKernel : public Result {
 public:
  constexpr ByteSumKernel(DType dtype, Outcome outcome)
      : Result(dtype, outcome) {
    this->input = dtype;
    this->lanes = this->min_row_length = kLanes<uint8_t>;
    this->max_record_length = MaxRecordLength<ByteColumnSum<T>>();
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (tile.layout == Layout::kRows || !IsShallow<ByteColumnSum<T>>(tile)) {
      return Kernel::ReduceAndFinish(tile, states, finishing);
    }
    FoldColumns(ByteColumnSum<T>(), tile, {states.field<int16_t>(0)});
    Result::FinishLanes(states.field<int16_t>(0), finishing);
  }

  void Reduce(const Tile& tile, const States& states) const override {
    SumBytes<T>(tile, states.field<typename Result::Total>(0));
    Result::Complete(states, tile.outputs);
  }
};

// Sums of floats narrower than the total, and of small integers, need no
// compensation: 2^53 is out of their reach.
template <typename T, Term kTerm>
using RealSum = RealResult<std::conditional_t<
    (kIsFloat<T> ? sizeof(T) < 8
                 : sizeof(T) < (kTerm == Term::kSquare ? 2 : 4)),
    PlainTotal<double>, CompensatedTotal>>;

template <typename T, Term kTerm, bool kExact>
struct SumKernelOf {
  // Only a signed number differs from its magnitude, and a bool from no power.
  static constexpr Term kUsed =
      std::is_same_v<T, bool> ||
              (kTerm == Term::kMagnitude && std::is_unsigned_v<T>)
          ? Term::kValue
          : kTerm;
  using Result =
      std::conditional_t<kExact, IntegerResult<std::plus<>>, RealSum<T, kUsed>>;
  using Type = std::conditional_t<
      sizeof(T) == 1 && kUsed == Term::kValue, ByteSumKernel<T, Result>,
      FoldKernel<decltype(ChooseReducer<T, kUsed, kExact>()), Result>>;
};

template <typename T, Term kTerm, Outcome kOutcome, bool kExact = false>
constexpr const Kernel* kSumKernel =
    &kInstance<typename SumKernelOf<T, kTerm, kExact>::Type, kDTypeOf<T>,
               kOutcome>;

// T is float or double.
template <typename T, Term kTerm>
class NormalizeKernel : public SumKernelOf<T, kTerm, false>::Type {
 public:
  using Base = typename SumKernelOf<T, kTerm, false>::Type;

  constexpr NormalizeKernel() : Base(kDTypeOf<T>, Outcome::kTotal) {
    this->results[0] = kDTypeOf<T>;
    this->finishes_float32 = false;
    this->lanes = this->min_row_length = kLanes<T>;
    this->max_column_length = std::min<int64_t>(this->max_column_length, 1024);
    this->rereads = true;
    this->cost = 3;
  }

  void Map(const Tile& tile, const States& states,
           const ReduceDescriptor& descriptor,
           MapTarget target) const override {
    // Where a norm is too extreme to have a reciprocal, the factor is instead
    // minus a power of two that brings it into range.
    T factors[MaxOutputsFor(8)];
    T divisors[MaxOutputsFor(8)];
    const auto total = Base::Values(states);
    // With an eps of 0, a zero vector still stays zero.
    const double least =
        std::max<double>(descriptor.eps, std::numeric_limits<T>::denorm_min());
    const auto norm_of = [=](int64_t i) HWY_ATTR {
      return std::max(kTerm == Term::kSquare ? std::sqrt(total(i)) : total(i),
                      least);
    };
    Generate<T>(divisors, tile.outputs, norm_of);
    hwy::MakeSigned<T> extremes = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      factors[i] = 1 / divisors[i];
      extremes += IsExtreme(divisors[i]);
    }
    if (extremes == 0) {
      return MapElements(tile, factors, divisors, target,
                         [](auto x, auto reciprocal, auto divisor) HWY_ATTR {
                           return Quotient(x, divisor, reciprocal);
                         });
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      if (!IsExtreme(divisors[i])) continue;
      const double scale = sizeof(T) == 8    ? 1
                           : divisors[i] > 1 ? 0x1p-64
                                             : 0x1p64;
      factors[i] = static_cast<T>(-scale);
      divisors[i] = static_cast<T>(norm_of(i) * scale);
    }
    MapElements(tile, factors, divisors, target,
                [](auto x, auto factor, auto divisor) HWY_ATTR {
                  return hn::IfThenElse(
                      hn::Lt(factor, hn::Zero(Tag<T>())),
                      hn::Div(hn::Mul(x, hn::Neg(factor)), divisor),
                      Quotient(x, divisor, factor));
                });
  }

 private:
  static bool IsExtreme(T norm) {
    return (norm > T{0x1p100F}) | (norm < T{0x1p-100F});
  }
};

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
        // Two floats round once either way. Integers must fit.
        most_narrow_factors_(
            kIsFloat<T>
                ? 2
                : 31 / (8 * SizeOf(dtype) -
                        (KindOf(dtype) == DTypeKind::kSigned ? 1 : 0))) {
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

template <typename T>
const Kernel* ChooseForType(const KernelRequest& request) {
  using Real = std::conditional_t<sizeof(T) == 8, double, float>;
  switch (request.op) {
    case ReduceOp::kSum:
      return kSumKernel<T, Term::kValue, Outcome::kTotal, !kIsFloat<T>>;
    case ReduceOp::kSumSquare:
      return kSumKernel<T, Term::kSquare, Outcome::kTotal, !kIsFloat<T>>;
    case ReduceOp::kMean:
      return kSumKernel<T, Term::kValue, Outcome::kMean>;
    case ReduceOp::kL1Norm:
      return kSumKernel<T, Term::kMagnitude, Outcome::kTotal>;
    case ReduceOp::kL2Norm:
      return kSumKernel<T, Term::kSquare, Outcome::kRoot>;
    case ReduceOp::kNormalize:
      if (request.p == 1)
        return &kInstance<NormalizeKernel<Real, Term::kMagnitude>>;
      return &kInstance<NormalizeKernel<Real, Term::kSquare>>;
    case ReduceOp::kProd:
      if (std::is_same_v<T, bool>) return nullptr;  // That is `all`.
      return &kInstance<ProductKernelOf<T>, kDTypeOf<T>>;
    default:
      return nullptr;
  }
}

const Kernel* ChooseSumKernel(const KernelRequest& request) {
  return VisitDType(request.dtype, [&](auto zero) {
    return ChooseForType<decltype(zero)>(request);
  });
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseSumKernel);

const Kernel* FindSumKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseSumKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
