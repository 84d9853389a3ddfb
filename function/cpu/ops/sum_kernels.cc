// sum, mean, sum_square, the norms and normalize. Tiles are folded in the
// narrowest lanes that are exact enough, and then join a wide total.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/sum_kernels.cc"
#include <hwy/foreach_target.h>

#include "function/cpu/ops/fold_kernel-inl.h"
#include "function/cpu/ops/normalize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

// How a tile of T is summed: as which type, in which lanes, into which
// partials. With kWraps the total is an integer, modulo 2^64.
template <typename T, Term kTerm, bool kWraps>
constexpr auto ChooseReducer() {
  constexpr bool kSquares = kTerm == Term::kSquare;
  if constexpr (kIsFloat<T> && sizeof(T) < 8) {
    return Sum<std::conditional_t<kIsGeneralTarget, float, T>, kTerm, float,
               double>();
  } else if constexpr (kIsGeneralTarget) {
    using Widest = std::conditional_t<kWraps, uint64_t, double>;
    return Sum<Widest, kTerm, Widest>();
  } else if constexpr (kSquares && (sizeof(T) == 2 ||
                                    (!kWraps && std::is_same_v<T, int32_t>))) {
    // A tile of 16-bit squares sums exactly in float64.
    return Sum<T, kTerm, double>();
  } else if constexpr (!kWraps && sizeof(T) >= (kSquares ? 4 : 8)) {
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
    this->loops = LoopsOf<ByteColumnSum<T>, ByteRowSum<T>>();
  }

  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (tile.layout() == Layout::kRows || !IsShallow<ByteColumnSum<T>>(tile)) {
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

// The mean of 64-bit integers, from their exact sum.
template <Tier kTier>
class LongMeanKernel : public RealResult<CompensatedTotal> {
 public:
  constexpr explicit LongMeanKernel(DType dtype)
      : RealResult(dtype, Outcome::kMean) {
    input = dtype;
    loops = LoopsOf<R>();
  }

  void Reduce(const Tile& tile, const States& states) const override {
    const bool is_signed = input == DType::kInt64;
    R reducer;
    reducer.raise = is_signed ? uint64_t{1} << 63 : 0;
    void* const highs = states.field<double>(kTotalHigh);
    void* const lows = states.field<double>(kTotalLow);
    Fold(reducer, tile,
         {static_cast<uint64_t*>(lows), static_cast<uint64_t*>(highs)});
    ToTotals(tile.outputs, is_signed ? 0x1p31 * tile.length : 0, highs, lows);
  }

 private:
  using R = InTier<kTier, LongSum>;

  // Neither half's sum reaches 2^52, as a tile has at most 2^20 elements.
  static void ToTotals(int64_t outputs, double raised, void* HWY_RESTRICT highs,
                       void* HWY_RESTRICT lows) {
    const auto to_double = [](uint64_t small) HWY_ATTR {
      return BitsAs<double>(small | BitsAs<uint64_t>(0x1p52)) - 0x1p52;
    };
    for (int64_t i = 0; i < outputs; ++i) {
      const auto upper = ReadElement<uint64_t>(highs, i);
      const uint64_t lower = ReadElement<uint64_t>(lows, i) - (upper << 32);
      double high = (to_double(upper) - raised) * 0x1p32;
      WriteElement(AddWithError(high, to_double(lower)), lows, i);
      WriteElement(high, highs, i);
    }
  }
};

// Sums of floats narrower than the total, and of small integers, need no
// compensation: 2^53 is out of their reach. Only float64 can leave its range.
template <typename T, Term kTerm>
using RealSum = RealResult<std::conditional_t<
    std::is_same_v<T, double>, ScaledTotal<kTerm == Term::kSquare ? 2 : 1>,
    std::conditional_t<kIsFloat<T> ||
                           sizeof(T) < (kTerm == Term::kSquare ? 2 : 4),
                       PlainTotal<double>, CompensatedTotal>>>;

template <ReduceOp kOp, typename T, Term kTerm>
struct SumKernelOf {
  static constexpr bool kWraps =
      InfoOf(kOp).results[0].rule == ResultRule::kTotal && !kIsFloat<T>;
  // Only a signed number differs from its magnitude, and a bool from no power.
  static constexpr Term kUsed =
      std::is_same_v<T, bool> ||
              (kTerm == Term::kMagnitude && std::is_unsigned_v<T>)
          ? Term::kValue
          : kTerm;
  using Result =
      std::conditional_t<kWraps, IntegerResult<std::plus<>>, RealSum<T, kUsed>>;
  using Type = std::conditional_t<
      sizeof(T) == 1 && kUsed == Term::kValue, ByteSumKernel<T, Result>,
      FoldKernel<kTierOf<kOp, T>, decltype(ChooseReducer<T, kUsed, kWraps>()),
                 Result>>;
};

template <ReduceOp kOp, typename T, Term kTerm,
          Outcome kOutcome = Outcome::kTotal>
constexpr const Kernel* kSumKernel =
    &kInstance<typename SumKernelOf<kOp, T, kTerm>::Type, kDTypeOf<T>,
               kOutcome>;

template <typename T, Term kTerm>
constexpr const Kernel* kNormalizeKernel = &kInstance<NormalizeKernel<
    T, kTerm, typename SumKernelOf<ReduceOp::kNormalize, T, kTerm>::Type>>;

template <typename T>
const Kernel* ChooseNormalizeKernel(int p) {
  return p == 1 ? kNormalizeKernel<T, Term::kMagnitude>
                : kNormalizeKernel<T, Term::kSquare>;
}

template <typename T>
const Kernel* ChooseForType(ReduceOp op) {
  switch (op) {
    case ReduceOp::kSum:
      return kSumKernel<ReduceOp::kSum, T, Term::kValue>;
    case ReduceOp::kSumSquare:
      return kSumKernel<ReduceOp::kSumSquare, T, Term::kSquare>;
    case ReduceOp::kL1Norm:
      return kSumKernel<ReduceOp::kL1Norm, T, Term::kMagnitude>;
    case ReduceOp::kL2Norm:
      return kSumKernel<ReduceOp::kL2Norm, T, Term::kSquare, Outcome::kRoot>;
    default:
      if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
        return &kInstance<LongMeanKernel<kTierOf<ReduceOp::kMean, T>>,
                          kDTypeOf<T>>;
      } else {
        return kSumKernel<ReduceOp::kMean, T, Term::kValue, Outcome::kMean>;
      }
  }
}

const Kernel* ChooseSumKernel(const KernelRequest& request) {
  if (request.op == ReduceOp::kNormalize) {
    return MapsInFloat64(request) ? ChooseNormalizeKernel<double>(request.p)
                                  : ChooseNormalizeKernel<float>(request.p);
  }
  return VisitComputedType(request.dtype, [&](auto zero) {
    return ChooseForType<decltype(zero)>(request.op);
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
