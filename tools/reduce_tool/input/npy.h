// The arrays of a .npy file. np.save on an open file adds one after another.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPY_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPY_H_

#include <string_view>
#include <vector>

#include "tools/reduce_tool/input/member.h"

namespace axisfold::tool {

// Whether a file of `size` bytes that starts with `head` is one array and no
// more.
bool IsOneNpyArray(std::string_view head, size_t size);

// Cuts `file` where each array starts. Whatever cannot be understood stays with
// the last part, for DecodeNpy to report.
std::vector<std::string_view> SplitNpy(std::string_view file);

// One array, which only zeros may follow.
StatusOr<Array> DecodeNpy(const Bytes& file);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_NPY_H_
