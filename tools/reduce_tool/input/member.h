// What the readers of every format give: members, and the arrays in them.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "axisfold/executor.h"
#include "axisfold/tensor_view.h"
#include "tools/reduce_tool/input/input_file.h"

namespace axisfold::tool {

// Something that is not numbers of a type that we read. It can still be found
// equal to another, byte for byte.
struct Opaque {
  Status why;
  bool is_text = false;
  std::string layout;  // Whatever gives the bytes their meaning.
  std::string_view bytes;
};

struct Array {
  // A mapping shows another process's writes, so results are worth nothing
  // until this has passed.
  Status CheckUnchanged() const { return file->CheckUnchanged(); }

  TensorView view;
  std::shared_ptr<const void> owner;  // Keeps `view` or `opaque` alive.
  std::optional<Opaque> opaque = std::nullopt;
  bool is_flat_dump = false;  // Nobody has said what its shape is.
  std::shared_ptr<const InputFile> file = nullptr;
};

// The dense array that starts at `data`, in this machine's byte order.
StatusOr<Array> InHostOrder(const Bytes& data, const TensorSpec& spec,
                            bool byte_swapped);

struct Member {
  std::string name;
  // Several threads may decode members at once.
  std::function<StatusOr<Array>(Executor&)> decode;
  int64_t bytes = 0;                                  // Roughly.
  std::optional<int64_t> modified_ns = std::nullopt;  // Of a file in a folder.
};

// A file's members. Unless it is an archive it has one, which has no name.
struct Contents {
  std::vector<Member> members;
  bool is_archive = false;
  bool is_folder = false;
  std::string order = "as the archive lists them";
  std::vector<std::string> other_files = {};  // Which hold no tensor.
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MEMBER_H_
