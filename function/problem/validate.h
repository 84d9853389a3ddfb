#ifndef AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_
#define AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_

#include <cstdint>

#include "axisfold/reduce_descriptor.h"

namespace axisfold::internal {

// What validation learns about a reduction.
struct Signature {
  ResultSpecs results;
  uint32_t axes = 0;   // Bit i is set if axis i is reduced.
  int64_t extent = 0;  // The product of the reduced axes' extents.
};

// The checks that need no input.
Status CheckParameters(const ReduceDescriptor& descriptor);

// All checks. Fills in a fresh `signature`.
Status Validate(const ReduceDescriptor& descriptor, const TensorSpec& x,
                const TensorSpec* where, Signature* signature,
                bool may_be_empty = false);

// The type of a result that is not an index, unless the caller names one.
DType ApplyRule(ResultRule rule, DType input);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_
