// sum, mean, sum_square, the norms and normalize. Tiles are folded in the
// narrowest lanes that are exact enough, and then join a wide total.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/sum_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/fold_kernel-inl.h"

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

template <typename T, typename Result>
class ByteSumKernel : public Result {
 public:
  constexpr ByteSumKernel(DType dtype, Outcome outcome)
      : Result(dtype, outcome) {
    this->input = dtype;
    this->lanes = this->min_row_length = kLanes<uint8_t>;
    this->max_record_length = MaxRecordLength<ByteColumnSum<T>>();
    this->max_band_width = kMaxBandWidth<ByteColumnSum<T>>;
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
