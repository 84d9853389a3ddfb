// The layout of a .safetensors file: the length of a JSON header, the header,
// and then the data, in C order and little-endian.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SAFETENSORS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SAFETENSORS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "tools/reduce_tool/input/member.h"

namespace axisfold::tool {

// What the header says about one tensor. DecodeSafetensor checks it, so that a
// member which cannot be read does not hide the others.
struct SafetensorsEntry {
  std::string name;
  std::string dtype;
  std::vector<int64_t> shape;
  std::vector<int64_t> data_offsets;
};

// The format has no magic number, but a JSON object starts at its ninth byte.
bool LooksLikeSafetensors(std::string_view head);

// In the header's order. No two entries share a name or a byte.
StatusOr<std::vector<SafetensorsEntry>> ListSafetensors(std::string_view file);

// `entry` is one that ListSafetensors gave for `file`.
StatusOr<Array> DecodeSafetensor(const Bytes& file,
                                 const SafetensorsEntry& entry);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SAFETENSORS_H_
