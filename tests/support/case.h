#ifndef AXISFOLD_TESTS_SUPPORT_CASE_H_
#define AXISFOLD_TESTS_SUPPORT_CASE_H_

#include <optional>
#include <string>

#include "axisfold/reduce_descriptor.h"
#include "tests/support/array.h"

namespace axisfold::test {

// One call's arguments.
struct Case {
  const TensorView* mask() const { return where ? &*where : nullptr; }
  bool reduces(int axis) const;
  int64_t reduced_extent() const;

  ReduceDescriptor descriptor;
  Array x;
  std::optional<Array> where = std::nullopt;
  std::string origin = {};  // How to make the values again.
};

// One line, with the values if they are few.
std::string Describe(const Case& c);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_CASE_H_
