// The input formats: how each is recognised, and what its members are.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/reduce_tool/input/member.h"

namespace axisfold::tool {

// How to read a file of no known format.
struct RawOptions {
  std::optional<DType> dtype;
  Dims shape = {-1};     // One extent may be -1.
  bool forced = false;   // Even if it starts like a format that is not read.
  bool possible = true;  // Whether any flags could describe this input.
};

// Decodes no member. `path` is a hint for the formats that have no signature.
StatusOr<Contents> ListContents(const Bytes& file, const std::string& path,
                                const RawOptions& raw);

// How many bytes are worth reading of a stream that starts with `head`.
StatusOr<int64_t> StreamLimit(std::string_view head, const std::string& path,
                              const RawOptions& raw);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_FORMATS_H_
