// Runs cases on every back end and SIMD target, and holds them to the
// reference.

#ifndef AXISFOLD_TESTS_SUPPORT_CHECK_H_
#define AXISFOLD_TESTS_SUPPORT_CHECK_H_

#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "axisfold/executor.h"
#include "tests/support/case.h"

namespace axisfold {

// Names the instances of a test that takes an op.
inline void PrintTo(const OpInfo& op, std::ostream* out) { *out << op.name; }

namespace test {

struct Results {
  std::string bytes() const { return BytesOf(first) + BytesOf(second); }

  Status status;
  Array first = {};
  Array second = {};  // The first again, if the op has one result.
};

// Into buffers that end at a protected page, or are unaligned if the input is.
Results RunCase(const Case& c, Executor* executor = nullptr);

// Calls `find_fault` with the case set to each back end and SIMD target that
// has its op. It describes what is wrong, or returns nothing. A failure or a
// crash prints the case.
testing::AssertionResult OnEveryEngine(
    Case c, const std::function<std::string(const Case&)>& find_fault);

// With each of the executors, the bits must be the same as with none.
testing::AssertionResult MatchesReference(
    const Case& c, const std::vector<Executor*>& executors = {});

// Lays equally long rows out for each loop shape, repeating them to fill it,
// and reduces each row. Equal rows must also give equal results.
testing::AssertionResult MatchesInEveryLoopShape(
    const ReduceDescriptor& descriptor, DType dtype,
    const std::vector<Reals>& rows);

// The parameter is a row of kOps.
using OpTest = testing::TestWithParam<OpInfo>;

inline std::vector<OpInfo> OpsWhere(bool (*condition)(const OpInfo&)) {
  std::vector<OpInfo> ops;
  for (const OpInfo& op : kOps) {
    if (condition(op)) ops.push_back(op);
  }
  return ops;
}

}  // namespace test
}  // namespace axisfold

// For each `op` of which the condition holds.
#define INSTANTIATE_FOR_OPS(suite, condition)                            \
  INSTANTIATE_TEST_SUITE_P(                                              \
      , suite,                                                           \
      testing::ValuesIn(OpsWhere(                                        \
          []([[maybe_unused]] const OpInfo& op) { return condition; })), \
      testing::PrintToStringParamName())

#endif  // AXISFOLD_TESTS_SUPPORT_CHECK_H_
