// The loop of the map ops: each element, with one or two values of its output.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_LOOPS_MAP_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_LOOPS_MAP_INL_H_
#undef AXISFOLD_FUNCTION_CPU_LOOPS_MAP_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_LOOPS_MAP_INL_H_
#endif

#include "function/cpu/kernel.h"
#include "function/cpu/simd/vector_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// How far on the next tile is likely to lie. Loops with long arithmetic fetch
// it, as they leave memory idle.
template <typename T>
HWY_INLINE int64_t NextTileOffset(const Tile& tile) {
  return tile.layout() == Layout::kRows && tile.outputs > 1
             ? tile.outputs * tile.stride
             : tile.width() * sizeof(T);
}

// Stores `map(x, a, b)` for each vector of `tile`, which may be the target
// itself. `a` and `b` hold a value for each output, and are padded as States
// are.
template <typename T, bool kPrefetches = false, typename Map>
AXISFOLD_LOOP void MapElements(const Tile tile, const T* a, const T* b,
                               const MapTarget target, Map map) {
  const Tag<T> d;
  const int64_t next_tile = NextTileOffset<T>(tile);
  const int64_t last = std::max<int64_t>(tile.width() - kLanes<T>, 0);
  const auto map_line = [&](int64_t line, const auto& parameter) HWY_ATTR {
    const std::byte* from = tile.line(line);
    std::byte* to = target.data + line * target.stride;
    const auto result = [&](int64_t i) HWY_ATTR {
      return map(LoadAs<T>(d, from + i * sizeof(T)), parameter(0, i),
                 parameter(1, i));
    };
    // Stores that cross cache lines cost double, so in a long line all but the
    // outermost two are aligned. Those overlap others, and so are read first.
    const auto first_vector = result(0);
    const auto final_vector = result(last);
    const int64_t misaligned =
        last < 16 * kLanes<T>
            ? 0
            : reinterpret_cast<uintptr_t>(to) / sizeof(T) % kLanes<T>;
#pragma GCC unroll 2
    for (int64_t i = kLanes<T> - misaligned; i < last; i += kLanes<T>) {
      if constexpr (kPrefetches) {
        Prefetch(from + i * sizeof(T), next_tile);
        Prefetch(to + i * sizeof(T), next_tile);
      }
      StoreAt(result(i), d, to + i * sizeof(T));
    }
    StoreAt(first_vector, d, to);
    StoreAt(final_vector, d, to + last * sizeof(T));
  };
  for (int64_t line = 0; line < tile.lines(); ++line) {
    if (tile.layout() == Layout::kRows) {
      const Vector<T> of_row[2] = {hn::Set(d, a[line]), hn::Set(d, b[line])};
      map_line(line,
               [&](int which, int64_t) HWY_ATTR { return of_row[which]; });
    } else {
      map_line(line, [&](int which, int64_t i) HWY_ATTR {
        return hn::LoadU(d, (which == 0 ? a : b) + i);
      });
    }
  }
}

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_LOOPS_MAP_INL_H_
