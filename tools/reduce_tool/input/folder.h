// A folder as an archive, whose members are named for their files.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOLDER_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOLDER_H_

#include <string>

#include "tools/reduce_tool/input/sources.h"

namespace axisfold::tool {

// A file that cannot be read is a member that says so when it is decoded, if
// its extension claims a tensor. `options` outlives the result.
StatusOr<Contents> ListFolder(const std::string& path,
                              const SourceOptions& options);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOLDER_H_
