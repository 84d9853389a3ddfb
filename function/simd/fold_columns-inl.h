// The loops that give each output a lane of its own.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#undef AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#else
#define AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
#endif

#include <cstdlib>
#include "function/simd/reducer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// Lines that a sweep merges in registers.
constexpr int64_t kLinesAtOnce = 8;
// Lines this far apart are streams of their own. No packed tile has two.
constexpr int64_t kDistantBytes = kTileBytes;

// Elsewhere, Highway's interleaved loads are scalar and need aligned elements.
constexpr bool kFoldsRecords = HWY_TARGET < HWY_EMU128;

// Reduces the kCount vectors `load(first)`, `load(first + 1)` and so on, whose
// positions count from `position`. If the reducer rounds, that is a tree.
template <int64_t kCount, typename R, typename Load>
HWY_INLINE AccOf<R> FoldVectors(const R& reducer, const Load& load,
                                int64_t position, int64_t first = 0) {
  const int64_t last = first + kCount - 1;
  if constexpr (kCount == 1) {
    return reducer.Lift(load(first), position + first);
  } else if constexpr (kCount == 2) {
    return Step(reducer, FoldVectors<1>(reducer, load, position, first),
                load(last), position + last);
  } else if constexpr (kCount <= 4 || !R::kRounds) {
    return StepTwice(
        reducer, FoldVectors<kCount - 2>(reducer, load, position, first),
        load(last - 1), position + last - 1, load(last), position + last);
  } else {
    constexpr int64_t kHalf = kCount / 2;
    return reducer.Merge(
        FoldVectors<kHalf>(reducer, load, position, first),
        FoldVectors<kCount - kHalf>(reducer, load, position, first + kHalf));
  }
}

inline int64_t NumSweeps(const Tile& tile) {
  return (tile.length + kLinesAtOnce - 1) / kLinesAtOnce;
}

// Each of sweeps `begin` to `end` goes across a few lines, into a strip of
// partials that stays in cache. Walking down a narrow strip instead would
// starve the prefetchers.
template <typename R>
HWY_NOINLINE void FoldSweeps(R reducer, const Tile& given, int64_t begin,
                             int64_t end, Partials<typename R::Lane> partials) {
  const Tile tile = given;  // Stores cannot alias a copy.
  // The last vector ends where the line does, and has its own slot for now.
  const int64_t last = std::max<int64_t>(tile.outputs - R::kStep, 0);
  const auto sweep = [&](bool fresh, int64_t line, const auto& fold) HWY_ATTR {
    const std::byte* from = tile.line(line);
    for (int64_t slot = 0; slot < tile.outputs; slot += R::kStep) {
      const int64_t column = std::min(slot, last);
      reducer.StartColumns(column);
      const AccOf<R> acc = fold(from + column * R::kSize);
      StoreAcc(
          fresh ? acc : reducer.Merge(LoadAcc<AccOf<R>>(partials, slot), acc),
          partials, slot);
    }
  };
  // Unless positions matter, a sweep takes narrow lines from distant parts of
  // the tile, which makes several long streams of them.
  const bool spreads =
      !R::kTracksPosition && std::abs(tile.stride) < kDistantBytes;
  const int64_t full = tile.length / kLinesAtOnce;
  const int64_t apart = spreads ? full * tile.stride : tile.stride;
  for (int64_t i = begin; i < std::min(end, full); ++i) {
    const int64_t line = spreads ? i : i * kLinesAtOnce;
    sweep(i == begin, line, [&](const std::byte* from) HWY_ATTR {
      return FoldVectors<kLinesAtOnce>(
          reducer,
          [&](int64_t j) HWY_ATTR { return reducer.Load(from + j * apart); },
          line);
    });
  }
  if (end > full) {
    const int64_t line = full * kLinesAtOnce;
    const int64_t rest = tile.length - line;
    sweep(begin == full, line, [&](const std::byte* from) HWY_ATTR {
      auto acc = reducer.Lift(reducer.Load(from), line);
      for (int64_t i = 1; i < rest; ++i) {
        acc =
            Step(reducer, acc, reducer.Load(from + i * tile.stride), line + i);
      }
      return acc;
    });
  }
  const int64_t last_slot = (tile.outputs - 1) / R::kStep * R::kStep;
  if (last_slot != last) {
    StoreAcc(LoadAcc<AccOf<R>>(partials, last_slot), partials, last);
  }
}

// Splits a vector's worth of records into their fields, which then are lines.
template <int kFields, typename R>
HWY_NOINLINE void FoldRecords(R reducer, const Tile& given,
                              Partials<typename R::Lane> partials) {
  using Bits = hwy::UnsignedFromSize<R::kSize>;
  const hn::CappedTag<Bits, R::kStep> d;
  const Tile tile = given;
  const int64_t last = tile.outputs - R::kStep;
  for (int64_t i = 0; i < tile.outputs; i += R::kStep) {
    const int64_t first = std::min(i, last);
    const auto fields =
        LoadFields<kFields>(d, tile.data + first * kFields * R::kSize);
    reducer.StartColumns(first);
    const auto load = [&](int64_t field) HWY_ATTR {
      // Compilers keep this in its register.
      HWY_ALIGN Bits elements[R::kStep];
      hn::Store(fields.values[field], d, elements);
      return reducer.Load(reinterpret_cast<const std::byte*>(elements));
    };
    StoreAcc(FoldVectors<kFields>(reducer, load, 0), partials, first);
  }
}

// For columns or records.
template <typename R>
HWY_INLINE void FoldColumns(const R& reducer, const Tile& tile,
                            Partials<typename R::Lane> partials) {
  if constexpr (kFoldsRecords && R::kTakesRecords) {
    if (tile.layout == Layout::kRecords) {
      if (tile.length == 2) return FoldRecords<2>(reducer, tile, partials);
      if (tile.length == 3) return FoldRecords<3>(reducer, tile, partials);
      return FoldRecords<4>(reducer, tile, partials);
    }
  }
  FoldSweeps(reducer, tile, 0, NumSweeps(tile), partials);
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_SIMD_FOLD_COLUMNS_INL_H_
