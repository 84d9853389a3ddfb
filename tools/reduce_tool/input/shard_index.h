// The model.safetensors.index.json of a sharded model:
//
//   {"metadata": {...}, "weight_map": {"NAME": "SHARD.safetensors", ...}}

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SHARD_INDEX_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SHARD_INDEX_H_

#include <string>
#include <string_view>
#include <vector>

#include "axisfold/status.h"

namespace axisfold::tool {

// As for a safetensors header.
inline constexpr size_t kMaxIndexBytes = 100'000'000;

struct ShardedTensor {
  std::string name;
  std::string shard;  // A path that stays within the index's folder.
};

bool LooksLikeShardIndex(std::string_view head);

// In the index's order. No two have one name.
StatusOr<std::vector<ShardedTensor>> ParseShardIndex(std::string_view file);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SHARD_INDEX_H_
