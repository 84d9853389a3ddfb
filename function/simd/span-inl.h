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

// Whether a row of more than a run keeps up with a cache all by itself.
template <typename R>
constexpr bool kStreamsAlone =
    kReadsAhead<R> && !R::kNeedsChains && R::kStep * R::kSize == 64;

// How far to read ahead along a tile's rows, across any gaps between them. Zero
// if that would not pay.
template <typename R>
HWY_INLINE int64_t LeadAlongRows(const Tile& tile) {
  constexpr int64_t kLead = kStreamsAlone<R> ? 2048 : 1024;
  constexpr int64_t kLeadInBatch = kRunVectors * 64;
  const Source source = tile.hints.source;
  if (!kReadsAhead<R> || source == Source::kOwnCache) return 0;
  const int64_t bytes = tile.length * R::kSize;
  if (bytes >= 2 * kLead) return source == Source::kMemory ? 0 : kLead;
  if (tile.line_offsets != nullptr) return 0;
  if (tile.stride >= bytes && tile.stride <= bytes + 64)
    return bytes > kLeadInBatch ? kLead : kLeadInBatch;
  return tile.stride * (2 * kLead >> (63 - __builtin_clzll(bytes)));
}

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

// A stretch of a row: a head of up to one vector, and then whole vectors.
template <typename R>
class Span {
 public:
  using Acc = AccOf<R>;

  Span(int64_t length, int64_t lead)
      : length_(length),
        lead_(lead),
        head_(((length - 1) & (R::kStep - 1)) + 1),
        in_head_(hn::FirstN(R::d, head_)) {}

  // Folds the span that begins at element `start` in each of the rows. Row i's
  // result goes to `results[i * apart]`.
  template <bool kIsOneRun = false, int kRows>
  HWY_INLINE void Fold(const Abreast<R, kRows>& rows, int64_t start,
                       Acc* results, int64_t apart = 1) const {
    // Calls `body(row, reducer, from)` to read `vectors` of each row.
    const auto for_each_row = [&](int64_t at, int vectors,
                                  const auto& body) HWY_ATTR {
      const int64_t offset = kRows > 1 ? Opaque(at * R::kSize) : at * R::kSize;
      if (kReadsAhead<R> && lead_ != 0) {
        const int64_t ahead =
            kRows > 1 ? Opaque(offset + lead_) : offset + lead_;
        Unroll<kRows>([&](int row) HWY_ATTR {
          PrefetchBytes(rows.line(row), ahead, vectors * kVectorBytes);
        });
      }
      Unroll<kRows>([&](int row) HWY_ATTR {
        body(row, rows.reducer(row), rows.line(row) + offset);
      });
    };
    typename R::Input heads[kRows];
    for_each_row(start, 1,
                 [&](int row, const R& reducer, const std::byte* from)
                     HWY_ATTR { heads[row] = reducer.Load(from); });
    if (!R::kIdempotent || HWY_UNLIKELY(length_ < R::kStep)) {
      Unroll<kRows>([&](int row) HWY_ATTR {
        heads[row] = hn::IfThenElse(
            in_head_, heads[row],
            rows.reducer(row).Neutral(rows.line(row) + start * R::kSize));
      });
    }
    Acc accs[kRows];
    Unroll<kRows>([&](int row) HWY_ATTR {
      accs[row] = rows.reducer(row).Lift(heads[row], start);
    });
    int64_t at = start + head_;
    const int64_t end = start + length_;
    if (((length_ - head_) & R::kStep) != 0) {
      for_each_row(
          at, 1,
          [&](int row, const R& reducer, const std::byte* from) HWY_ATTR {
            accs[row] = Step(reducer, accs[row], reducer.Load(from), at);
          });
      at += R::kStep;
    }
    const auto step_until = [&](int64_t stop) HWY_ATTR {
      for (; at < stop; at += 2 * R::kStep) {
        for_each_row(
            at, 2,
            [&](int row, const R& reducer, const std::byte* from) HWY_ATTR {
              accs[row] =
                  StepTwice(reducer, accs[row], reducer.Load(from), at,
                            reducer.Load(from + kVectorBytes), at + R::kStep);
            });
      }
    };
    if constexpr (R::kRounds && !kIsOneRun) {
      Acc totals[kRows];
      Unroll<kRows>([&](int row)
                        HWY_ATTR { totals[row] = NothingAdded<Acc>(); });
      do {
        step_until(std::min(end, at + kRunVectors * R::kStep));
        Unroll<kRows>([&](int row) HWY_ATTR {
          totals[row] = rows.reducer(row).Merge(totals[row], accs[row]);
          accs[row] = NothingAdded<Acc>();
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
  static constexpr int64_t kVectorBytes = R::kStep * R::kSize;

  int64_t length_;
  int64_t lead_;
  int64_t head_;
  decltype(hn::FirstN(R::d, 0)) in_head_;
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_SPAN_INL_H_
