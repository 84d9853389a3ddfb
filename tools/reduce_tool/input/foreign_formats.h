// The formats that are not read. They are recognised so that an error can name
// them, and so that --dtype does not make numbers of their bytes.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOREIGN_FORMATS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOREIGN_FORMATS_H_

#include <optional>
#include <string>
#include <string_view>

namespace axisfold::tool {

// Completes "it is ...", with what to do about it. `file` may be just its
// start.
std::optional<std::string> DescribeForeignFormat(std::string_view file,
                                                 std::string_view path);

bool LooksLikeText(std::string_view file);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FOREIGN_FORMATS_H_
