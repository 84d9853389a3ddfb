// The loops around a host's reducer, which the host's compiler builds. Include
// reducer.h rather than this.

#ifndef AXISFOLD_DETAIL_REDUCER_LOOPS_H_
#define AXISFOLD_DETAIL_REDUCER_LOOPS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "axisfold/cast.h"

namespace axisfold::detail {

inline constexpr int kMaxHostStateBytes = 64;

// Lines of elements at any alignment. Unless `included` is null, it has a byte
// for each element, line after line, which is zero if that is left out.
struct HostLines {
  const std::byte* data;
  int64_t stride;
  int64_t count;
  int64_t width;
  const uint8_t* included;
};

// A reducer with its types erased.
struct HostLoops {
  const void* reducer;
  DType element;
  DType result;
  int state_size;

  // Sets a state for each line.
  void (*fold_rows)(const void* reducer, const HostLines& rows, void* states);
  // Takes the lines into a state for each column, which it starts if `fresh`.
  void (*fold_columns)(const void* reducer, const HostLines& lines, bool fresh,
                       void* states);
  void (*merge)(const void* reducer, void* into, const void* from,
                int64_t count);
  // Each state has `counts[i]` elements or, if that is null, `common_count`.
  void (*finish)(const void* reducer, const void* states, int64_t count,
                 const int64_t* counts, int64_t common_count, void* results);
};

template <typename T, typename Reducer>
class ReducerLoops {
 public:
  static HostLoops Of(const Reducer& reducer) {
    return {&reducer,      kDTypeOf<T>, kDTypeOf<Result>,
            sizeof(State), FoldRows,    FoldColumns,
            Merge,         Finish};
  }

 private:
  using State = typename Reducer::State;
  using Result = std::decay_t<decltype(std::declval<const Reducer&>().Finish(
      std::declval<State>(), int64_t{}))>;
  static_assert(std::is_trivially_copyable_v<State> &&
                    std::is_default_constructible_v<State>,
                "a reducer's State must be trivially copyable, and have a "
                "default constructor");
  static_assert(!IsWidened(kDTypeOf<T>), "a reducer reads float8 as float");
  static_assert(sizeof(State) <= kMaxHostStateBytes,
                "a reducer's State may take at most 64 bytes");

  // A small reducer is copied, so that no store can be taken to change it.
  using Local = std::conditional_t<std::is_trivially_copyable_v<Reducer> &&
                                       sizeof(Reducer) <= 64,
                                   const Reducer, const Reducer&>;

  // A compiler may not reorder a float's steps, so it vectorises a row only if
  // that is dealt into several states. Other states do better without.
  static constexpr int64_t kLanes = std::is_floating_point_v<State> ? 16 : 1;

  template <bool kMasked>
  static State Step(const Reducer& reducer, const State& state,
                    const std::byte* line, const uint8_t* included, int64_t i) {
    if constexpr (kMasked) {
      if (included[i] == 0) return state;
    }
    return reducer.Step(state, ReadElement<T>(line, i));
  }

  template <bool kMasked>
  static State FoldRow(const Reducer& reducer, const std::byte* row,
                       const uint8_t* included, int64_t width) {
    State total = reducer.Identity();
    int64_t at = 0;
    if (kLanes > 1 && width >= 2 * kLanes) {
      State lanes[kLanes];
      for (State& lane : lanes) lane = total;
      for (; at + kLanes <= width; at += kLanes) {
#pragma GCC unroll 1
        for (int64_t i = 0; i < kLanes; ++i) {
          lanes[i] = Step<kMasked>(reducer, lanes[i], row, included, at + i);
        }
      }
      for (int64_t half = kLanes / 2; half > 0; half /= 2) {
        for (int64_t i = 0; i < half; ++i)
          lanes[i] = reducer.Merge(lanes[i], lanes[i + half]);
      }
      total = lanes[0];
    }
    for (; at < width; ++at)
      total = Step<kMasked>(reducer, total, row, included, at);
    return total;
  }

  template <bool kMasked>
  static void FoldEachRow(const void* erased, const HostLines rows,
                          State* __restrict states) {
    Local reducer = *static_cast<const Reducer*>(erased);
    for (int64_t i = 0; i < rows.count; ++i) {
      states[i] = FoldRow<kMasked>(
          reducer, rows.data + i * rows.stride,
          kMasked ? rows.included + i * rows.width : nullptr, rows.width);
    }
  }

  static void FoldRows(const void* erased, const HostLines& rows,
                       void* states) {
    (rows.included != nullptr
         ? FoldEachRow<true>
         : FoldEachRow<false>)(erased, rows, static_cast<State*>(states));
  }

  static void FoldColumns(const void* erased, const HostLines& given,
                          bool fresh, void* erased_states) {
    Local reducer = *static_cast<const Reducer*>(erased);
    const HostLines lines = given;
    State* __restrict states = static_cast<State*>(erased_states);
    for (int64_t i = 0; fresh && i < lines.width; ++i)
      states[i] = reducer.Identity();
    int64_t line = 0;
    // Four lines at a time save most of the loads and stores of states.
    for (; lines.included == nullptr && line + 4 <= lines.count; line += 4) {
      const std::byte* first = lines.data + line * lines.stride;
      for (int64_t i = 0; i < lines.width; ++i) {
        const auto step = [&](const State& state, int64_t ahead) {
          return reducer.Step(state,
                              ReadElement<T>(first + ahead * lines.stride, i));
        };
        states[i] = step(step(step(step(states[i], 0), 1), 2), 3);
      }
    }
    for (; line < lines.count; ++line) {
      const std::byte* elements = lines.data + line * lines.stride;
      if (lines.included == nullptr) {
        for (int64_t i = 0; i < lines.width; ++i)
          states[i] = Step<false>(reducer, states[i], elements, nullptr, i);
      } else {
        const uint8_t* included = lines.included + line * lines.width;
        for (int64_t i = 0; i < lines.width; ++i)
          states[i] = Step<true>(reducer, states[i], elements, included, i);
      }
    }
  }

  static void Merge(const void* erased, void* into, const void* from,
                    int64_t count) {
    Local reducer = *static_cast<const Reducer*>(erased);
    State* __restrict states = static_cast<State*>(into);
    for (int64_t i = 0; i < count; ++i) {
      states[i] = reducer.Merge(states[i], static_cast<const State*>(from)[i]);
    }
  }

  static void Finish(const void* erased, const void* states, int64_t count,
                     const int64_t* counts, int64_t common_count,
                     void* __restrict results) {
    Local reducer = *static_cast<const Reducer*>(erased);
    for (int64_t i = 0; i < count; ++i) {
      WriteElement<Result>(reducer.Finish(static_cast<const State*>(states)[i],
                                          counts ? counts[i] : common_count),
                           results, i);
    }
  }
};

}  // namespace axisfold::detail

#endif  // AXISFOLD_DETAIL_REDUCER_LOOPS_H_
