// What each op must give, and how closely: docs/numerics.md as plain code, with
// no regard for speed. A new op adds its case to reference.cc, and every test
// then covers it.

#ifndef AXISFOLD_TESTS_SUPPORT_REFERENCE_H_
#define AXISFOLD_TESTS_SUPPORT_REFERENCE_H_

#include <cstdint>
#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "tests/support/real.h"

namespace axisfold::test {

// A result's element before the last conversion.
struct Bounded {
  Real value = 0;
  Real tolerance = 0;
};

struct Element {
  Real value;
  int64_t index;
};

// The elements that are reduced together, without those that are left out.
struct Row {
  DType dtype;
  int64_t extent;
  std::vector<Element> elements;
  bool has_float64_result = false;
};

struct RowResults {
  std::vector<Bounded> first;
  std::vector<Bounded> second = {};
};

RowResults Reference(const ReduceDescriptor& descriptor, const Row& row);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_REFERENCE_H_
