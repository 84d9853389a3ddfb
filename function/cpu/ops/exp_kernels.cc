// logsumexp, softmax and log_softmax. Each tile finds its own maximum and sums
// exp(x - maximum) while it is in cache, so memory is read once.

#include "function/cpu/ops/families.h"
#include "function/cpu/simd/target.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "function/cpu/ops/exp_kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h, as every per-target header must be.
#include <hwy/contrib/math/math-inl.h>

#include "function/cpu/loops/map-inl.h"
#include "function/cpu/ops/exp_row-inl.h"
#include "function/cpu/ops/orders-inl.h"
#include "function/cpu/ops/softmax_rows-inl.h"
#include "function/cpu/ops/sums-inl.h"
#include "function/cpu/ops/tiers-inl.h"
#include "function/cpu/ops/totals-inl.h"
#include "function/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {
namespace {

enum Field { kPeak, kSum, kSumLow, kNumFields };
constexpr int64_t kMaxOutputs = MaxOutputsFor(kNumFields * 8);
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Each output's parameter is its peak.
template <typename T>
struct ExpSum : PerOutput<Sum<T, Term::kValue, T, double>, T> {
  static constexpr bool kTakesRecords = false;
  static constexpr bool kIsSlow = true;

  ExpSum(const Tile& tile, const T* peaks)
      : next_tile(NextTileOffset<T>(tile)) {
    this->parameters = peaks;
  }

  Vector<T> Load(const std::byte* from) const {
    Prefetch(from, next_tile);
    return LoadAs<T>(Tag<T>(), from);
  }
  Vector<T> Neutral(const std::byte*) const {
    return hn::Set(Tag<T>(), -std::numeric_limits<T>::infinity());
  }
  Vector<T> Lift(Vector<T> x, int64_t) const {
    return ExpNonPositive(hn::Sub(x, this->parameter));
  }

  int64_t next_tile;
};

template <typename T>
HWY_INLINE Vector<T> Step(const ExpSum<T>& reducer, Vector<T> sum, Vector<T> x,
                          int64_t) {
  const auto factors = ExpFactors(hn::Sub(x, reducer.parameter));
  return hn::MulAdd(factors.first, factors.second, sum);
}

// Sums the peak's own terms apart from the others, which a 1 would swallow: the
// log-probability of a near-certain class is minus their sum.
template <typename T>
struct SplitExpSum : ExpSum<T> {
  using V = Vector<T>;
  using ExpSum<T>::ExpSum;

  Pair<V> Lift(V x, int64_t) const {
    const V term = ExpSum<T>::Lift(x, 0);
    const auto is_peak = hn::Eq(x, this->parameter);
    return {hn::IfThenElseZero(is_peak, term),
            hn::IfThenZeroElse(is_peak, term)};
  }
  Pair<V> Merge(Pair<V> a, Pair<V> b) const { return AddPairs(a, b); }
};

// Sets `values`, an array padded as States are, to `function` of each
// `value(i)`.
template <typename T, typename Value, typename Function>
HWY_INLINE void Transform(T* values, int64_t count, Value value,
                          Function function) {
  const Tag<T> d;
  hn::StoreU(hn::Zero(d), d, values + (count - 1) / kLanes<T> * kLanes<T>);
  Generate<T>(values, count, value);
  for (int64_t i = 0; i < count; i += kLanes<T>) {
    hn::StoreU(function(hn::LoadU(d, values + i)), d, values + i);
  }
}

// The logarithms of sums of at least 1, each in two parts. `lows` may be null.
template <typename T>
HWY_NOINLINE void Logarithms(const double* highs, const double* lows,
                             int64_t count, T* logs) {
  Transform(
      logs, count,
      [=](int64_t i) HWY_ATTR { return (highs[i] - 1) + (lows ? lows[i] : 0); },
      [](auto excess) HWY_ATTR { return hn::Log1p(Tag<T>(), excess); });
}

// T is float or double. Where the peak is not finite it decides the result
// alone, and the sum is 1.
template <Tier kTier, typename T>
class ExpKernel : public Kernel {
 public:
  constexpr explicit ExpKernel(ReduceOp op)
      : splits_sum_(op == ReduceOp::kLogSoftmax) {
    const OpForm form = InfoOf(op).form;
    input = kDTypeOf<T>;
    finishes_float32 = form == OpForm::kReduce;
    results[0] = form == OpForm::kReduce ? DType::kFloat64 : input;
    neutral = Order().bottom_bits();
    fields = kNumFields;
    loops = LoopsOf<Exps>();
    loops.max_row_length = 1 << 18;
    loops.max_column_length = 1024;
    loops.min_row_length = 4 * loops.lanes;
    loops.rereads = true;
    if (TakesOnePass()) loops.max_short_row = kMinOnePassRow - 1;
    if (op == ReduceOp::kSoftmax && loops.is_tuned) {
      loops.min_overlapped_row = SoftmaxRows<T>::kShortest;
      loops.max_overlapped_row = SoftmaxRows<T>::kLongest;
    }
    cost = form == OpForm::kReduce ? 4 : 6;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    if (!TakesOnePass() || !IsLongRows(tile.route.loop))
      return ReduceInTwoPasses(tile, states);
    for (int64_t i = 0; i < tile.outputs; ++i) {
      const Tile row{tile.line(i), tile.stride, 1, tile.length, tile.route};
      if (const auto found = SumExpInOnePass(row.data, row.length)) {
        states.field<double>(kPeak)[i] = found->peak;
        states.field<double>(kSum)[i] = found->sum;
        states.field<double>(kSumLow)[i] = 0;
      } else {
        ReduceInTwoPasses(row, states.From(i));
      }
    }
  }

  // The side with the lower peak is scaled down to the other's.
  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    double* HWY_RESTRICT peak = into.field<double>(kPeak);
    double* HWY_RESTRICT sum = into.field<double>(kSum);
    double* HWY_RESTRICT low = into.field<double>(kSumLow);
    const auto other = [=](Field field, int64_t i)
                           HWY_ATTR { return from.field<double>(field)[i]; };
    double scales[kMaxOutputs];
    Transform(
        scales, outputs,
        [=](int64_t i) HWY_ATTR {
          const double gap = std::abs(peak[i] - other(kPeak, i));
          return std::isnan(gap) ? -std::numeric_limits<double>::infinity()
                                 : -gap;
        },
        [](auto gap) HWY_ATTR { return ExpNonPositive(gap); });
    for (int64_t i = 0; i < outputs; ++i) {
      const bool rises =
          FloatOrder<double, true>::Beats(other(kPeak, i), peak[i]);
      const double mine = rises ? scales[i] : 1;
      const double theirs = rises ? 1 : scales[i];
      peak[i] = rises ? other(kPeak, i) : peak[i];
      sum[i] *= mine;
      low[i] = low[i] * mine + other(kSumLow, i) * theirs +
               AddWithError(sum[i], other(kSum, i) * theirs);
    }
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    double logs[kMaxOutputs];
    Logarithms(states.field<double>(kSum), states.field<double>(kSumLow),
               finishing.outputs, logs);
    const auto result =
        [&logs, peak = states.field<double>(kPeak)](int64_t i)
            HWY_ATTR { return std::isnan(peak[i]) ? kNan : peak[i] + logs[i]; };
    finishing.as_float32
        ? Generate<float>(finishing.results[0], finishing.outputs, result)
        : Generate<double>(finishing.results[0], finishing.outputs, result);
  }

  // The logarithm of a few terms is small enough for float32 to do.
  void ReduceAndFinish(const Tile& tile, const States& states,
                       const Finishing& finishing) const override {
    if (sizeof(T) == 8 || !finishing.as_float32 || tile.length > 16) {
      return Kernel::ReduceAndFinish(tile, states, finishing);
    }
    T* peaks = states.field<T>(kPeak);
    auto* sums = states.field<double>(kSum);
    T* logs = states.field<T>(kSumLow);
    FindPeaks(tile, peaks);
    Fold(Exps(tile, peaks), tile, {sums});
    Logarithms(sums, nullptr, tile.outputs, logs);
    Generate<float>(
        finishing.results[0], tile.outputs, [=](int64_t i) HWY_ATTR {
          const T result = peaks[i] + (std::isfinite(peaks[i]) ? logs[i] : 0);
          return std::isnan(result) ? static_cast<T>(kNan) : result;
        });
  }

  void Map(const Tile& tile, const States& states, const ReduceDescriptor&,
           MapTarget target) const override {
    T peaks[kMaxOutputs];
    std::copy_n(states.field<double>(kPeak), tile.outputs, peaks);
    const double* sums = states.field<double>(kSum);
    const double* lows = states.field<double>(kSumLow);
    if (splits_sum_) return MapToLogarithms(tile, peaks, sums, lows, target);
    T scales[kMaxOutputs];
    Terms(peaks, tile.outputs, scales, [=](int64_t i) HWY_ATTR {
      return 1 / static_cast<T>(sums[i] + lows[i]);
    });
    MapElements<T, /*kPrefetches=*/true>(
        tile, peaks, scales, target,
        [](auto x, auto peak, auto scale) HWY_ATTR {
          return hn::Mul(ExpNonPositive(hn::Sub(x, peak)), scale);
        });
  }

  void ReduceAndMap(const Tile& tile, const States& states,
                    const ReduceDescriptor&, MapTarget target) const override {
    T* peaks = states.field<T>(kPeak);
    auto* sums = states.field<double>(kSum);
    if (tile.length == 1) {
      // It is certain, unless it is not finite.
      return MapElements<T>(
          tile, peaks, peaks, target,
          [certain = splits_sum_ ? T{0} : T{1}](auto x, auto, auto) HWY_ATTR {
            return hn::Add(hn::Sub(x, x), hn::Set(Tag<T>(), certain));
          });
    }
    if constexpr (!kIsGeneral<Exps>) {
      if (tile.route.loop == Loop::kOverlappedRows)
        return SoftmaxRows<T>::Map(tile, target);
    }
    FindPeaks(tile, peaks);
    if (splits_sum_) {
      auto* lows = states.field<double>(kSumLow);
      Fold(SplitExps(tile, peaks), tile, {sums, lows});
      return MapToLogarithms(tile, peaks, sums, lows, target);
    }
    // Softmax keeps the exponentials, and so takes each only once.
    MapElements<T, /*kPrefetches=*/true>(
        tile, peaks, peaks, target, [](auto x, auto peak, auto) HWY_ATTR {
          return ExpNonPositive(hn::Sub(x, peak));
        });
    Tile exps = Fetched(tile);
    exps.data = target.data;
    exps.stride = target.stride;
    Fold(InTier<kTier, Sum<T, Term::kValue, T, double>>(), exps, {sums});
    T* scales = states.field<T>(kSumLow);
    Terms(peaks, tile.outputs, scales,
          [=](int64_t i) HWY_ATTR { return 1 / static_cast<T>(sums[i]); });
    MapElements<T>(exps, scales, scales, target,
                   [](auto exp, auto scale, auto)
                       HWY_ATTR { return hn::Mul(exp, scale); });
  }

 private:
  using Order = FloatOrder<T, true>;
  using Exps = InTier<kTier, ExpSum<T>>;
  using SplitExps = InTier<kTier, SplitExpSum<T>>;

  // Along long rows.
  constexpr bool TakesOnePass() const {
    return kHasOnePass && sizeof(T) == 4 && !splits_sum_;
  }

  // The tile is in cache already: the loop over the one before prefetched it.
  static Tile Fetched(Tile tile) {
    tile.route.source = Source::kFirstCache;
    return tile;
  }

  static void FindPeaks(const Tile& tile, T* peaks) {
    Fold(InTier<kTier, Extreme<Order>>(Order()), Fetched(tile), {peaks});
  }

  HWY_NOINLINE void ReduceInTwoPasses(const Tile& tile,
                                      const States& states) const {
    T peaks[kMaxOutputs];
    FindPeaks(tile, peaks);
    double* HWY_RESTRICT sums = states.field<double>(kSum);
    double* HWY_RESTRICT lows = states.field<double>(kSumLow);
    if (splits_sum_) {
      Fold(SplitExps(tile, peaks), tile, {sums, lows});
    } else {
      Fold(Exps(tile, peaks), tile, {sums});
      std::fill_n(lows, tile.outputs, 0.0);
    }
    std::copy_n(peaks, tile.outputs, states.field<double>(kPeak));
    for (int64_t i = 0; i < tile.outputs; ++i) {
      double high = sums[i];
      const double low = AddWithError(high, lows[i]);
      sums[i] = std::isfinite(peaks[i]) ? high : 1;
      lows[i] = std::isfinite(peaks[i]) ? low : 0;
    }
  }

  // What a map applies to each output's elements: NaN if it has no finite peak.
  template <typename Term>
  static void Terms(const T* peaks, int64_t outputs, T* terms, Term term) {
    Generate<T>(terms, outputs, [=](int64_t i) HWY_ATTR {
      const T value = term(i);
      return std::isfinite(peaks[i]) ? value : static_cast<T>(kNan);
    });
  }

  static void MapToLogarithms(const Tile& tile, const T* peaks,
                              const double* sums, const double* lows,
                              MapTarget target) {
    T logs[kMaxOutputs];
    T terms[kMaxOutputs];
    Logarithms(sums, lows, tile.outputs, logs);
    Terms(peaks, tile.outputs, terms,
          [&logs](int64_t i) HWY_ATTR { return logs[i]; });
    MapElements<T>(tile, peaks, terms, target,
                   [](auto x, auto peak, auto log)
                       HWY_ATTR { return hn::Sub(hn::Sub(x, peak), log); });
  }

  bool splits_sum_;
};

template <ReduceOp kOp>
const Kernel* ChooseForOp(const KernelRequest& request) {
  const bool needs_float64 =
      kOp == ReduceOp::kLogSumExp
          ? !IsFloat(request.dtype) || request.dtype == DType::kFloat64
          : MapsInFloat64(request);
  if (needs_float64)
    return &kInstance<ExpKernel<kTierOf<kOp, double>, double>, kOp>;
  return &kInstance<ExpKernel<kTierOf<kOp, float>, float>, kOp>;
}

const Kernel* ChooseExpKernel(const KernelRequest& request) {
  switch (request.op) {
    case ReduceOp::kSoftmax:
      return ChooseForOp<ReduceOp::kSoftmax>(request);
    case ReduceOp::kLogSoftmax:
      return ChooseForOp<ReduceOp::kLogSoftmax>(request);
    default:
      return ChooseForOp<ReduceOp::kLogSumExp>(request);
  }
}

}  // namespace
}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace axisfold::internal {

HWY_EXPORT(ChooseExpKernel);

const Kernel* FindExpKernel(const KernelRequest& request) {
  return AXISFOLD_DISPATCH(ChooseExpKernel)(request);
}

}  // namespace axisfold::internal
#endif  // HWY_ONCE
