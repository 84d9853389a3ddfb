// Applies the reference to whole tensors, and compares results with it.

#ifndef AXISFOLD_TESTS_SUPPORT_EXPECTED_H_
#define AXISFOLD_TESTS_SUPPORT_EXPECTED_H_

#include <string>
#include <vector>

#include "tests/support/case.h"

namespace axisfold::test {

// The values that a result's element may have.
struct Interval {
  bool Holds(Real value) const;

  Real low;
  Real high;
  bool or_nan = false;
};

struct Expected {
  ResultSpecs specs;
  std::vector<Interval> elements[2];
};

// The case must be valid.
Expected Expect(const Case& c);

// These name the first difference, or return nothing.
std::string Mismatch(const std::vector<Interval>& expected,
                     const Reals& actual);
std::string Mismatch(const Expected& expected, const TensorView& first,
                     const TensorView& second = {});

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_EXPECTED_H_
