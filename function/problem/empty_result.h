// What an op gives where there is no element, or all are left out.

#ifndef AXISFOLD_FUNCTION_PROBLEM_EMPTY_RESULT_H_
#define AXISFOLD_FUNCTION_PROBLEM_EMPTY_RESULT_H_

#include <limits>

#include "axisfold/reduce_descriptor.h"

namespace axisfold::internal {

// For a result that is not an index; an index is -1. For a map op, it is what a
// left-out element gives. An infinity stands for the end of an integer type's
// range, to which converting it saturates.
constexpr double EmptyResult(const ReduceDescriptor& descriptor, DType input,
                             int result = 0) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  const auto extreme = [&](bool largest) {
    if (IsFloat(input)) return kNan;
    if (!largest) return kInfinity;
    return input == DType::kBool ? 0 : -kInfinity;
  };
  switch (descriptor.op) {
    case ReduceOp::kMax:
    case ReduceOp::kMaxWithIndex:
      return extreme(true);
    case ReduceOp::kMin:
    case ReduceOp::kMinWithIndex:
      return extreme(false);
    case ReduceOp::kMinMax:
      return extreme(result == 1);
    case ReduceOp::kTopK:
      return extreme(descriptor.largest);
    case ReduceOp::kAbsMax:
      return IsFloat(input) ? kNan : 0;
    case ReduceOp::kProd:
    case ReduceOp::kAll:
      return 1;
    case ReduceOp::kMean:
    case ReduceOp::kVar:
    case ReduceOp::kStd:
    case ReduceOp::kMeanStd:
      return kNan;
    case ReduceOp::kLogSumExp:
    case ReduceOp::kLogSoftmax:
      return -kInfinity;
    default:
      return 0;
  }
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_EMPTY_RESULT_H_
