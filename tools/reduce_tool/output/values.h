// Single values as text, JSON or CSV. A float reads back exactly: in text as
// its own type, and in JSON and CSV also as a double, which is what most
// readers of those make of it.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_VALUES_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_VALUES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/inspect.h"
#include "axisfold/tensor.h"
#include "tools/reduce_tool/output/destination.h"

namespace axisfold::tool {

// JSON has no NaN or infinity, so there they are "NaN", "Infinity" and
// "-Infinity", strings that Python's float() and JavaScript's Number() read.
std::string FormatNumber(const Number& value, DType dtype, Format format);

// `index` counts in C order.
std::string FormatElement(const Tensor& tensor, int64_t index, Format format);

// A figure that was computed from elements of `source` type. Text leaves out
// the digits that those could not hold.
std::string FormatFigure(double value, DType source, Format format);

// As printf would, with "nan" whatever its sign.
std::string FormatBrief(double value, const char* pattern = "%.3g");

std::string FormatString(std::string_view text, Format format);
std::string FormatMissing(Format format);

// The items are formatted already.
std::string FormatList(const std::vector<std::string>& items, Format format);
std::string FormatDims(const Dims& dims, Format format);

// The indices of the element that is `index`th in C order. A negative one is
// missing.
std::string FormatPosition(int64_t index, const Dims& shape, Format format);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_OUTPUT_VALUES_H_
