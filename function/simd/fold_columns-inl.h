// The loop for tiles in which neighbouring outputs are adjacent.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#endif

#include <cstdlib>
#include <cstring>

#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Lines that a column fold merges in registers.
constexpr int64_t kLinesAtOnce = 8;
// Lines this far apart are streams of their own. No packed tile has two.
constexpr int64_t kDistantBytes = kTileBytes;

// Reduces kCount lines, from line `position` on, in chains of up to four.
template <int64_t kCount, typename R>
HWY_INLINE auto FoldLines(const R& reducer, const std::byte* from,
                          int64_t stride, int64_t position) {
  if constexpr (kCount == 1) {
    return reducer.Lift(reducer.Load(from), position);
  } else if constexpr (kCount <= 4) {
    return Step(reducer, FoldLines<kCount - 1>(reducer, from, stride, position),
                reducer.Load(from + (kCount - 1) * stride),
                position + kCount - 1);
  } else {
    constexpr int64_t kHalf = (kCount + 1) / 2;
    return reducer.Merge(
        FoldLines<kHalf>(reducer, from, stride, position),
        FoldLines<kCount - kHalf>(reducer, from + kHalf * stride, stride,
                                  position + kHalf));
  }
}

// Sweeps across a few lines at a time, into a strip of partials that stays in
// cache. Walking down a narrow strip instead would starve the prefetchers.
template <typename R>
HWY_NOINLINE void FoldColumns(R reducer, const Tile& given,
                              Partials<typename R::Partial> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  // The last vector ends where the line does, and has its own slot for now.
  const int64_t last = std::max<int64_t>(tile.outputs - R::kStep, 0);
  const auto sweep = [&](int64_t line, const auto& fold) HWY_ATTR {
    for (int64_t slot = 0; slot < tile.outputs; slot += R::kStep) {
      const int64_t column = std::min(slot, last);
      reducer.StartColumns(column);
      Flush(reducer, fold(tile.line(line) + column * R::kSize), partials, slot,
            line == 0);
    }
  };
  // Unless positions matter, a sweep takes narrow lines from distant parts of
  // the tile, which makes several long streams of them.
  const bool spreads =
      !R::kTracksPosition && std::abs(tile.stride) < kDistantBytes;
  const int64_t sweeps = tile.length / kLinesAtOnce;
  const int64_t apart = spreads ? sweeps * tile.stride : tile.stride;
  for (int64_t i = 0; i < sweeps; ++i) {
    const int64_t line = spreads ? i : i * kLinesAtOnce;
    sweep(line, [&](const std::byte* from) HWY_ATTR {
      return FoldLines<kLinesAtOnce>(reducer, from, apart, line);
    });
  }
  const int64_t line = sweeps * kLinesAtOnce;
  // Pairs and triples, which were rows before packing, get loops with no
  // branch.
  if (tile.length == 2) {
    sweep(0, [&](const std::byte* from) HWY_ATTR {
      return FoldLines<2>(reducer, from, tile.stride, 0);
    });
  } else if (tile.length == 3) {
    sweep(0, [&](const std::byte* from) HWY_ATTR {
      return FoldLines<3>(reducer, from, tile.stride, 0);
    });
  } else if (const int64_t rest = tile.length - line; rest > 0) {
    sweep(line, [&](const std::byte* from) HWY_ATTR {
      auto acc = FoldLines<1>(reducer, from, 0, line);
      for (int64_t i = 1; i < rest; ++i) {
        acc =
            Step(reducer, acc, reducer.Load(from + i * tile.stride), line + i);
      }
      return acc;
    });
  }
  const int64_t last_slot = (tile.outputs - 1) / R::kStep * R::kStep;
  for (auto* field : {partials.first, partials.second}) {
    if (field == nullptr || last_slot == last) continue;
    std::memmove(field + last, field + last_slot, R::kStep * sizeof(*field));
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
