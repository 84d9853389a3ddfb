// The innermost loop along rows. The order within a span depends on its length
// alone, so a row gives the same bits whether or not others are folded with it.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_SPAN_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_SPAN_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_SPAN_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_SPAN_INL_H_
#endif

#include <array>
#include <utility>

#include "function/cpu/loops/read_ahead-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// A reducer that tracks positions is used on rows of few vectors only, where
// merging bursts would cost more than it saves.
template <typename R>
constexpr bool kHasBursts = !R::kTracksPosition;

// Rows that are read side by side.
template <typename R, int kRows>
class Abreast {
 public:
  // `row_of(i)` is row i's number in the tile, and `line_of(i)` its address.
  template <typename RowOf, typename LineOf>
  HWY_INLINE Abreast(const R& reducer, const RowOf& row_of,
                     const LineOf& line_of)
      : reducers_(Copies(reducer, std::make_integer_sequence<int, kCopies>())) {
    Unroll<kCopies>([&](int i) HWY_ATTR { reducers_[i].StartRow(row_of(i)); });
    Unroll<kRows>([&](int i) HWY_ATTR { lines_[i] = line_of(i); });
  }

  const R& reducer(int i) const { return reducers_[i % kCopies]; }
  const std::byte* line(int i) const { return lines_[i]; }

  HWY_INLINE void Advance(int64_t elements) {
    Unroll<kRows>([&](int i) HWY_ATTR { lines_[i] += elements * R::kSize; });
  }

 private:
  static constexpr int kCopies = R::kVariesByOutput ? kRows : 1;

  template <int... kCopy>
  static HWY_INLINE std::array<R, kCopies> Copies(
      const R& reducer, std::integer_sequence<int, kCopy...>) {
    return {(static_cast<void>(kCopy), reducer)...};
  }

  std::array<R, kCopies> reducers_;
  const std::byte* lines_[kRows];
};

// A stretch of a row: a head of up to one vector, which may be empty, then
// fewer than a burst of single vectors, and then whole bursts. Loops around it
// should keep few values of their own: any that spill cost up to a third.
template <typename R>
class Span {
 public:
  using Acc = AccOf<R>;

  Span(int64_t length, int64_t lead)
      : lead_(lead),
        end_(length * R::kSize),
        bursts_(kHasBursts<R> ? end_ & (kBurstBytes - 1) : end_),
        singles_(bursts_ == 0 || end_ == kVectorBytes
                     ? 0
                     : ((end_ - 1) & (kVectorBytes - 1)) + 1),
        in_head_(hn::FirstN(R::d, singles_ / R::kSize)) {}

  template <int kRows>
  HWY_INLINE void Fold(const Abreast<R, kRows>& rows,
                       Acc (&accs)[kRows]) const {
    FoldBeforeBursts<false>(rows, accs);
    if (!kHasBursts<R>) return;
    // The bursts start a total of their own: that of the single vectors is up
    // to 7 additions deep already.
    Acc totals[kRows];
    Unroll<kRows>([&](int row) HWY_ATTR {
      totals[row] = R::kRounds ? Zeros<Acc>() : accs[row];
    });
#pragma GCC unroll 1
    for (int64_t at = bursts_; at < end_; at = Opaque(at + kBurstBytes)) {
      Unroll<kRows>([&](int row) AXISFOLD_BODY {
        const R& reducer = rows.reducer(row);
        const std::byte* burst = Opaque(rows.line(row) + at);
        const auto load = [&](int64_t i) HWY_ATTR {
          if ((kRows == 1 || PrefetchesStreams<R>()) && !R::kIsSlow &&
              i * kVectorBytes % 64 == 0)
            Prefetch(burst + i * kVectorBytes, lead_);
          return reducer.Load(burst + i * kVectorBytes);
        };
        totals[row] =
            reducer.Merge(totals[row], FoldVectors<kBurstVectors, R::kStep>(
                                           reducer, load, PositionOf(at)));
      });
    }
    Unroll<kRows>([&](int row) HWY_ATTR {
      accs[row] = R::kRounds ? rows.reducer(row).Merge(accs[row], totals[row])
                             : totals[row];
    });
  }

  // All there is to a span that has no bursts. With kHasSingles it is at least
  // one vector long.
  template <bool kHasSingles, int kRows>
  HWY_INLINE void FoldBeforeBursts(const Abreast<R, kRows>& rows,
                                   Acc (&accs)[kRows]) const {
    const auto load = [&](int row, int64_t at, int64_t ahead) HWY_ATTR {
      // A useless prefetch, with a lead of zero, costs less than a branch.
      if (!R::kIsSlow) Prefetch(rows.line(row), ahead);
      return rows.reducer(row).Load(rows.line(row) + at);
    };
    Unroll<kRows>([&](int row) HWY_ATTR {
      const R& reducer = rows.reducer(row);
      auto head = load(row, 0, lead_);
      if (!R::kIdempotent ||
          (!kHasSingles && HWY_UNLIKELY(end_ < kVectorBytes))) {
        head = hn::IfThenElse(in_head_, head, reducer.Neutral(rows.line(row)));
      }
      accs[row] = reducer.Lift(head, 0);
    });
    int64_t at = singles_;
    const auto step = [&]() AXISFOLD_BODY {
      const int64_t ahead = Opaque(at + lead_);
      Unroll<kRows>([&](int row) AXISFOLD_BODY {
        accs[row] = InRegister(Step(rows.reducer(row), accs[row],
                                    load(row, at, ahead), PositionOf(at)));
      });
      at = Opaque(at + kVectorBytes);
    };
    if (kHasSingles) step();
#pragma GCC unroll 1
    while (at < bursts_) step();
  }

 private:
  static constexpr int64_t kVectorBytes = R::kStep * R::kSize;
  static constexpr int64_t kBurstBytes = kBurstVectors * kVectorBytes;

  static int64_t PositionOf(uint64_t offset) { return offset / R::kSize; }

  // In bytes. The last two are where those parts begin.
  int64_t lead_;
  int64_t end_;
  int64_t bursts_;
  int64_t singles_;
  decltype(hn::FirstN(R::d, 0)) in_head_;
};

// Folds all of row `row`, but not across lanes.
template <typename R>
HWY_INLINE AccOf<R> FoldOneRow(const R& reducer, const Span<R>& span,
                               int64_t row, const std::byte* line) {
  AccOf<R> acc[1];
  span.Fold(Abreast<R, 1>(
                reducer, [&](int) HWY_ATTR { return row; },
                [&](int) HWY_ATTR { return line; }),
            acc);
  return acc[0];
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_SPAN_INL_H_
