#ifndef AXISFOLD_TESTS_SUPPORT_RANDOM_H_
#define AXISFOLD_TESTS_SUPPORT_RANDOM_H_

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>

#include "axisfold/dims.h"

namespace axisfold::test {

// Unlike <random>'s distributions, it draws the same with every standard
// library, so that a seed names a case.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int64_t Below(int64_t end) { return static_cast<int64_t>(Bits() % end); }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  // In [0, 1).
  double Unit() { return static_cast<int64_t>(Bits() >> 11) * 0x1p-53; }
  // In [-1, 1).
  double Signed() { return 2 * Unit() - 1; }
  int64_t LogUniform(double low, double high) {
    return std::llround(low * std::pow(high / low, Unit()));
  }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return choices.begin()[Below(choices.size())];
  }
  Dims Shuffled(Dims list) {
    for (int i = 1; i < list.size(); ++i)
      std::swap(list[i], list[Below(i + 1)]);
    return list;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_RANDOM_H_
