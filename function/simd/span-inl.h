// The innermost loop along rows. The order within a span depends on its length
// alone, so a row gives the same bits whether or not others are folded with it.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_
#endif

#include <array>
#include <utility>

#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// How many rows are read side by side. Their chains hide each other's latency,
// and they share the loop's branches.
template <typename R>
constexpr int kAbreast = R::kStep == 1                 ? 1
                         : kIsCompact<R> || R::kIsSlow ? 2
                                                       : 4;

// A reducer that rounds adds pairs of vectors into runs, and runs into the
// span's total. A run is 7 additions deep, and a span 6 + its runs.
constexpr int64_t kRunVectors = 12;

// A stretch of a row: a head of up to one vector, and then whole vectors.
template <typename R>
class Span {
 public:
  using Acc = AccOf<R>;

  explicit Span(int64_t length)
      : length_(length),
        head_(((length - 1) & (R::kStep - 1)) + 1),
        in_head_(hn::FirstN(R::d, head_)) {}

  // Folds the span that begins at element `start` in each of kRows rows, which
  // have a reducer each. Row i's result goes to `results[i * apart]`.
  template <int kRows>
  HWY_INLINE void Fold(const R* reducers, const std::byte* const* rows,
                       int64_t start, Acc* results, int64_t apart = 1) const {
    const auto load = [&](int row, int64_t at) HWY_ATTR {
      return reducers[row].Load(rows[row] + at * R::kSize);
    };
    typename R::Input heads[kRows];
    Unroll<kRows>([&](int row) HWY_ATTR { heads[row] = load(row, start); });
    if (!R::kIdempotent || HWY_UNLIKELY(length_ < R::kStep)) {
      Unroll<kRows>([&](int row) HWY_ATTR {
        heads[row] =
            hn::IfThenElse(in_head_, heads[row],
                           reducers[row].Neutral(rows[row] + start * R::kSize));
      });
    }
    Acc accs[kRows];
    Unroll<kRows>([&](int row) HWY_ATTR {
      accs[row] = reducers[row].Lift(heads[row], start);
    });
    int64_t at = start + head_;
    const int64_t end = start + length_;
    if (((length_ - head_) & R::kStep) != 0) {
      Unroll<kRows>([&](int row) HWY_ATTR {
        accs[row] = Step(reducers[row], accs[row], load(row, at), at);
      });
      at += R::kStep;
    }
    const auto step_until = [&](int64_t stop) HWY_ATTR {
      for (; at < stop; at += 2 * R::kStep) {
        Unroll<kRows>([&](int row) HWY_ATTR {
          accs[row] = StepTwice(reducers[row], accs[row], load(row, at), at,
                                load(row, at + R::kStep), at + R::kStep);
        });
      }
    };
    if constexpr (R::kRounds) {
      Acc totals[kRows];
      Unroll<kRows>([&](int row) HWY_ATTR { totals[row] = ZeroAcc<Acc>(); });
      do {
        step_until(std::min(end, at + kRunVectors * R::kStep));
        Unroll<kRows>([&](int row) HWY_ATTR {
          totals[row] = reducers[row].Merge(totals[row], accs[row]);
          accs[row] = ZeroAcc<Acc>();
        });
      } while (at < end);
      Unroll<kRows>([&](int row)
                        HWY_ATTR { results[row * apart] = totals[row]; });
    } else {
      step_until(end);
      Unroll<kRows>([&](int row)
                        HWY_ATTR { results[row * apart] = accs[row]; });
    }
  }

 private:
  int64_t length_;
  int64_t head_;
  decltype(hn::FirstN(R::d, 0)) in_head_;
};

// A copy of `reducer` for each of kRows rows, as `start(copy, row)` sets it up.
template <typename R, typename Start, int... kRow>
HWY_INLINE std::array<R, sizeof...(kRow)> CopiesOf(
    const R& reducer, const Start& start, std::integer_sequence<int, kRow...>) {
  std::array<R, sizeof...(kRow)> copies{(static_cast<void>(kRow), reducer)...};
  (start(copies[kRow], kRow), ...);
  return copies;
}

template <int kRows, typename R, typename Start>
HWY_INLINE std::array<R, kRows> CopiesOf(const R& reducer, const Start& start) {
  return CopiesOf(reducer, start, std::make_integer_sequence<int, kRows>());
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_
