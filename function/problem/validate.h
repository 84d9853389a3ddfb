// The rules for axes, shapes, result types and errors.

#ifndef AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_
#define AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_

#include "axisfold/reduce_descriptor.h"
#include "function/problem/problem.h"

namespace axisfold::internal {

// The checks that need no input.
Status CheckParameters(const ReduceDescriptor& descriptor);

// All checks. Sets the problem's results, reduced axes and extent.
Status Validate(Problem* problem);

// The type of a result that is not an index, unless the caller names one.
DType ApplyRule(ResultRule rule, DType input);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_
