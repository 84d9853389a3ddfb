// The loop for columns whose lines are a few vectors long and follow each other
// in memory. A line's partials fit in registers, so they are read as one
// stream.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_BANDS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_BANDS_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_BANDS_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_BANDS_INL_H_
#endif

#include "function/cpu/loops/read_ahead-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// The commonest type gets the widest bands, as far as the registers go.
template <typename R>
constexpr int kBandVectors =
    std::is_same_v<typename R::Element, float>&& R::kStep == kLanes<float> ? 24
                                                                           : 8;

template <typename R>
constexpr bool kFoldsBands = kReadsAhead<R> && !kIsGeneral<R> &&
                             !R::kVariesByOutput && !kIsPair<AccOf<R>>;

// For LoopSet::max_band_width.
template <typename R>
constexpr int kMaxBandWidth = kFoldsBands<R> ? kBandVectors<R>* R::kStep : 0;

// Calls `body(i)` for each i below `count`, unrolled.
template <int kMost, int kNext = 0, typename Body>
HWY_INLINE void UnrollUpTo(int64_t count, const Body& body) {
  if constexpr (kNext < kMost) {
    if (kNext >= count) return;
    body(std::integral_constant<int, kNext>());
    UnrollUpTo<kMost, kNext + 1>(count, body);
  }
}

// Folds lines `begin` to `end`. If the reducer rounds, that takes a chain of 7
// additions for each 8 lines.
template <typename R>
AXISFOLD_LOOP void FoldBand(const R reducer, const Tile& given, int64_t begin,
                            int64_t end, Partials<typename R::Lane> partials) {
  constexpr int kLast = kBandVectors<R> - 1;
  const Tile tile = given;  // Stores cannot alias a copy.
  const int64_t width = tile.plane_outputs();
  // The last vector ends where the line does.
  const int64_t last = width - R::kStep;
  const int64_t before_last = (width - 1) / R::kStep;
  const auto for_each_vector = [&](const auto& body) HWY_ATTR {
    UnrollUpTo<kLast>(Opaque(before_last),
                      [&](auto i) HWY_ATTR { body(i, i * R::kStep); });
    body(std::integral_constant<int, kLast>(), last);
  };
  for (int64_t p = 0, first = 0; first < tile.outputs; ++p, first += width) {
    const std::byte* plane = tile.plane(p);
    for (int64_t line = begin; line < end;) {
      AccOf<R> accs[kBandVectors<R>];
      Unroll<kBandVectors<R>>([&](int i) HWY_ATTR {
        accs[i] = hn::Undefined(Tag<typename R::Lane>());
      });
      const auto read_line = [&](const auto& use) HWY_ATTR {
        const std::byte* from = Opaque(plane + tile.line_offset(line));
        for_each_vector([&](auto i, int64_t column) HWY_ATTR {
          Prefetch(from + column * R::kSize, kLead);
          accs[i] = use(i, reducer.Load(from + column * R::kSize));
        });
      };
      const bool fresh = line == begin;
      const int64_t stop = R::kRounds ? std::min(line + 8, end) : end;
      read_line([&](int, auto x) HWY_ATTR { return reducer.Lift(x, 0); });
#pragma GCC unroll 1
      while (++line < stop) {
        read_line([&](auto i, auto x)
                      HWY_ATTR { return Step(reducer, accs[i], x, 0); });
      }
      if (R::kRounds && !fresh) {
        for_each_vector([&](auto i, int64_t column) HWY_ATTR {
          accs[i] = reducer.Merge(LoadAcc<AccOf<R>>(partials, first + column),
                                  accs[i]);
        });
      }
      for_each_vector([&](auto i, int64_t column) HWY_ATTR {
        StoreAcc(accs[i], partials, first + column);
      });
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_BANDS_INL_H_
