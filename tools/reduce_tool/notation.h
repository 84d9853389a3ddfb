// Tuples, ranges and slices, as people type them in Python.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_NOTATION_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_NOTATION_H_

#include <cstdint>
#include <string_view>
#include <variant>
#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "axisfold/tensor_view.h"

namespace axisfold::tool {

// "0,-1", "(0, 2)", "[3]", "()" or "1x3x224x224".
StatusOr<Dims> ParseTuple(std::string_view text);

// A tuple, or all axes for "", "all" and "None".
StatusOr<Axes> ParseAxes(std::string_view text);

struct Range {
  double low;
  double high;
};

// "-1,1", "(0, 1e-3)" or "0:255".
StatusOr<Range> ParseRange(std::string_view text);

struct Ellipsis {};
struct NewAxis {};
using Subscript = std::variant<int64_t, Slice, Ellipsis, NewAxis>;

// NumPy's basic indexing, such as "0, ..., 4:, ::-1, None".
StatusOr<std::vector<Subscript>> ParseSubscripts(std::string_view text);

// view[subscripts], with no copy.
StatusOr<TensorView> Subscripted(TensorView view,
                                 const std::vector<Subscript>& subscripts);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_NOTATION_H_
