// How the errors of one layer are distributed, by size and by place.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_ERROR_PROFILE_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_ERROR_PROFILE_H_

#include <cstdint>
#include <vector>

#include "tools/reduce_tool/compare/layer_check.h"

namespace axisfold::tool {

struct ErrorProfile {
  double largest = 0;
  // Of A - B, in equal bins from -largest to largest.
  std::vector<int64_t> counts;

  // The tensor as a matrix, whose columns are its last axis of any length. One
  // that has a single such axis is folded into rows.
  int64_t rows = 0;
  int64_t columns = 0;
  bool is_folded = false;

  // A coarser grid over the matrix. A cell has its largest absolute error: +inf
  // for a NaN or an infinity on one side, and NaN if no pair in it counts.
  int64_t height = 0;
  int64_t width = 0;
  std::vector<double> cells;
};

// `largest` is the largest finite error. The tensors are not empty.
StatusOr<ErrorProfile> ProfileErrors(const Operands& operands, double largest);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_ERROR_PROFILE_H_
