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
constexpr DType ApplyRule(ResultRule rule, DType input) {
  const DTypeKind kind = KindOf(input);
  if (rule == ResultRule::kTruth) return DType::kBool;
  if (kind == DTypeKind::kFloat) {
    const bool is_extreme =
        rule == ResultRule::kSame || rule == ResultRule::kMagnitude;
    return is_extreme ? input : ComputedAs(input);
  }
  switch (rule) {
    case ResultRule::kTotal:
      return kind == DTypeKind::kUnsigned ? DType::kUInt64 : DType::kInt64;
    case ResultRule::kReal:
      return DType::kFloat64;
    case ResultRule::kMagnitude:
      return kind == DTypeKind::kBool
                 ? input
                 : *FindDType(DTypeKind::kUnsigned, SizeOf(input));
    default:
      return input;
  }
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_VALIDATE_H_
