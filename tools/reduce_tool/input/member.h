// What the readers of every format give: members, and the arrays in them.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "axisfold/executor.h"
#include "axisfold/tensor_view.h"
#include "tools/reduce_tool/input/mapping.h"

namespace axisfold::tool {

struct Array {
  TensorView view;
  std::shared_ptr<const void> owner;  // Keeps `view` alive.
};

// The dense array that starts at `data`, in this machine's byte order.
StatusOr<Array> InHostOrder(const Bytes& data, const TensorSpec& spec,
                            bool byte_swapped);

struct Member {
  std::string name;
  std::function<StatusOr<Array>(Executor&)> decode;
};

// A file's members. Unless it is an archive it has one, which has no name.
struct Contents {
  std::vector<Member> members;
  bool is_archive = false;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_
