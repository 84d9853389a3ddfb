#ifndef AXISFOLD_TESTS_SUPPORT_RANDOM_VALUES_H_
#define AXISFOLD_TESTS_SUPPORT_RANDOM_VALUES_H_

#include <string>

#include "axisfold/reduce_op.h"
#include "axisfold/tensor_view.h"
#include "tests/support/random.h"

namespace axisfold::test {

// Fills x from one of many distributions, each of which exposes a kind of
// fault, and returns its name.
std::string FillRandomly(const MutableTensorView& x, Random* random);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_RANDOM_VALUES_H_
