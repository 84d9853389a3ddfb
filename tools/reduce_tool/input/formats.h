// The input formats: how each is recognised, and how its members are decoded.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_

#include <string_view>
#include <vector>

#include "tools/reduce_tool/input/tensor_file.h"

namespace axisfold::tool {

// These have one member, which they leave unnamed.
Member NpyMember(const Bytes& file);
Member RawMember(const Bytes& file, DType dtype, const Dims& shape);

bool LooksLikeArchive(std::string_view head);
StatusOr<std::vector<Member>> ArchiveMembers(const Bytes& file);

// Says what a file that starts with `head` is instead, if that is known.
Status UnknownFormat(std::string_view head);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_
