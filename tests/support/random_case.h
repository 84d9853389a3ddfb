// Seeded cases that meet every loop shape, option and awkward value. They know
// an op only by its row in kOps.

#ifndef AXISFOLD_TESTS_SUPPORT_RANDOM_CASE_H_
#define AXISFOLD_TESTS_SUPPORT_RANDOM_CASE_H_

#include <cstdint>
#include <vector>

#include "tests/support/case.h"

namespace axisfold::test {

enum class Size : uint8_t {
  kSmall,  // Up to about 20,000 elements.
  kMixed,  // Mostly small; now and then up to about 400,000.
  kLarge,  // A few megabytes, which is worth splitting between threads.
};

bool Accepts(const OpInfo& op, DType dtype);

// Always valid.
Case RandomCase(const OpInfo& op, DType dtype, uint64_t seed,
                Size size = Size::kMixed);

// 0, 1, ... `count` - 1. The environment's AXISFOLD_TEST_SEED moves the first,
// and AXISFOLD_TEST_PERCENT scales their number, down to one.
std::vector<uint64_t> Seeds(int count);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_RANDOM_CASE_H_
