// Softmax along rows that fit the L1 cache. An exponential keeps the arithmetic
// units busy and memory idle, so one loop takes a row's exponentials, finds the
// peak of the next row, and writes the results of the one before.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_SOFTMAX_ROWS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_SOFTMAX_ROWS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_SOFTMAX_ROWS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_SOFTMAX_ROWS_INL_H_
#endif

#include "function/cpu/ops/orders-inl.h"
#include "function/cpu/ops/sums-inl.h"
#include "function/cpu/simd/exp-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

template <typename T>
class SoftmaxRows {
 public:
  static constexpr int kShortest = 5 * kLanes<T>;
  static constexpr int kLongest = kTileBytes / sizeof(T);

  static AXISFOLD_LOOP void Map(const Tile& given, const MapTarget target) {
    const Tile tile = given;  // Stores cannot alias a copy.
    HWY_ALIGN T exps[kLongest];
    SoftmaxRows rows(tile, exps);
    rows.Advance<false>(0, target.data);
    std::byte* to = target.data;
    for (int64_t row = 1; row < tile.outputs; ++row, to += target.stride) {
      rows.Advance<true>(row, to);
    }
    for (int64_t at = 0; at < tile.length; at += kStep) {
      rows.Write(at, std::min(at, tile.length - kStep), to);
    }
  }

 private:
  using V = Vector<T>;
  using Largest = Extreme<FloatOrder<T, true>>;
  using Adder = Sum<T, Term::kValue, T, double>;

  static constexpr Tag<T> d{};
  static constexpr int64_t kStep = kLanes<T>;

  SoftmaxRows(const Tile& tile, T* exps)
      : tile_(tile),
        exps_(exps),
        peak_(FoldLanes(largest_,
                        FoldOneRow(largest_, Span<Largest>(tile.length, 0), 0,
                                   tile.line(0)))) {}

  // The last vector ends where the row does, but has a whole slot of its own.
  HWY_INLINE void Write(int64_t slot, int64_t at, std::byte* to) const {
    StoreAt(hn::Mul(hn::Load(d, exps_ + slot), scale_), d, to + at * sizeof(T));
  }

  template <bool kHasPrevious>
  HWY_INLINE void Advance(int64_t row, std::byte* previous) {
    const std::byte* line = tile_.line(row);
    const std::byte* next = tile_.line(std::min(row + 1, tile_.outputs - 1));
    const auto upcoming = [&](int64_t at) HWY_ATTR {
      Prefetch(next, at * sizeof(T) + kLead / 4);
      return largest_.Load(next + at * sizeof(T));
    };
    const auto take = [&](int64_t slot, int64_t at) HWY_ATTR {
      if constexpr (kHasPrevious) Write(slot, at, previous);
      const V x = LoadAs<T>(d, line + at * sizeof(T));
      const V exp = ExpNonPositive(hn::Sub(x, peak_));
      hn::Store(exp, d, exps_ + slot);
      return exp;
    };

    const int64_t last = tile_.length - kStep;
    const int64_t end = RoundUp(last, kStep);
    V peaks = upcoming(last);
    V sum = hn::IfThenZeroElse(hn::FirstN(d, end - last), take(end, last));
    int64_t at = end & kStep;
    if (at > 0) {
      peaks = largest_.Merge(peaks, upcoming(0));
      sum = hn::Add(sum, take(0, 0));
    }
    RowTotal<Adder> total = {};
    for (bool first = true; at < end; first = false) {
      const int64_t stop = std::min(at + 24 * kStep, end);
      for (; at < stop; at += 2 * kStep) {
        const int64_t second = at + kStep;
        peaks =
            StepTwice(largest_, peaks, upcoming(at), 0, upcoming(second), 0);
        sum = hn::Add(sum, hn::Add(take(at, at), take(second, second)));
      }
      total.Add(Adder(), sum, first);
      sum = hn::Zero(d);
    }

    double whole = 0;
    total.Finish(Adder(), {&whole}, 0);
    // The difference is zero, or NaN if the peak is not finite.
    scale_ =
        hn::Add(hn::Set(d, 1 / static_cast<T>(whole)), hn::Sub(peak_, peak_));
    peak_ = FoldLanes(largest_, peaks);
  }

  const Largest largest_{FloatOrder<T, true>()};
  const Tile& tile_;
  T* const exps_;
  V peak_;
  V scale_;
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_SOFTMAX_ROWS_INL_H_
