// Times ReduceWith against the plain loop that a host would write instead. Both
// are built with this program's flags.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <utility>
#include <vector>

#include "axisfold/reducer.h"

namespace {

struct CountWithin {
  using State = int32_t;
  State Identity() const { return 0; }
  State Step(State state, float x) const {
    return state + ((x > low) & (x < high));
  }
  State Merge(State a, State b) const { return a + b; }
  int32_t Finish(State state, int64_t) const { return state; }

  float low;
  float high;
};

struct SumOfCubes {
  using State = float;
  State Identity() const { return 0; }
  State Step(State state, float x) const { return state + x * x * x; }
  State Merge(State a, State b) const { return a + b; }
  float Finish(State state, int64_t) const { return state; }
};

struct Balance {
  struct State {
    int32_t positive;
    int32_t negative;
  };
  State Identity() const { return {0, 0}; }
  State Step(State state, float x) const {
    return {state.positive + (x > 0), state.negative + (x < 0)};
  }
  State Merge(State a, State b) const {
    return {a.positive + b.positive, a.negative + b.negative};
  }
  int32_t Finish(State state, int64_t) const {
    return state.positive - state.negative;
  }
};

constexpr std::pair<int64_t, int64_t> kShapes[] = {{1000, 1000},  {64, 20'000},
                                                   {3000, 200},   {20'000, 40},
                                                   {100'000, 12}, {200'000, 3}};

template <typename Reducer, typename State, typename Result>
__attribute__((noinline)) void ReducePlainly(const Reducer reducer,
                                             const float* __restrict x,
                                             int64_t rows, int64_t columns,
                                             int axis, State* __restrict states,
                                             Result* __restrict results) {
  if (axis == 1) {
    for (int64_t i = 0; i < rows; ++i) {
      State state = reducer.Identity();
      for (int64_t j = 0; j < columns; ++j)
        state = reducer.Step(state, x[i * columns + j]);
      results[i] = reducer.Finish(state, columns);
    }
    return;
  }
  std::fill_n(states, columns, reducer.Identity());
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j)
      states[j] = reducer.Step(states[j], x[i * columns + j]);
  }
  for (int64_t j = 0; j < columns; ++j)
    results[j] = reducer.Finish(states[j], rows);
}

template <typename Call>
double SecondsOf(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

// Our best time over the loop's, as the two take turns.
template <typename Reducer>
double Ratio(const Reducer& reducer, int64_t rows, int64_t columns, int axis) {
  std::vector<float> x(rows * columns);
  std::mt19937 random(rows);
  for (float& value : x) value = std::normal_distribution<float>()(random);
  std::vector<typename Reducer::State> states(columns);
  std::vector<decltype(reducer.Finish({}, 0))> results(std::max(rows, columns));
  axisfold::Tensor out;
  double ours = 1;
  double plain = 1;
  for (int round = 0; round < 50; ++round) {
    ours =
        std::min(ours, SecondsOf([&] {
                   if (!axisfold::function::ReduceWith<float>(
                            reducer, {x.data(), {rows, columns}}, &out, {axis})
                            .ok())
                     std::abort();
                 }));
    plain = std::min(plain, SecondsOf([&] {
                       ReducePlainly(reducer, x.data(), rows, columns, axis,
                                     states.data(), results.data());
                     }));
  }
  return ours / plain;
}

}  // namespace

int main() {
  std::printf("%-22s %8s %8s %8s\n", "time over a loop's", "int32", "float",
              "struct");
  for (const int axis : {1, 0}) {
    for (const auto& [rows, columns] : kShapes) {
      std::printf("%7d x %-5d axis %d %8.2f %8.2f %8.2f\n",
                  static_cast<int>(rows), static_cast<int>(columns), axis,
                  Ratio(CountWithin{0.1F, 0.9F}, rows, columns, axis),
                  Ratio(SumOfCubes(), rows, columns, axis),
                  Ratio(Balance(), rows, columns, axis));
    }
  }
}
