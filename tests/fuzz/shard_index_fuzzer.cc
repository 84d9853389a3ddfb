#include <filesystem>

#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/input/shard_index.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  if (!tool::LooksLikeShardIndex(input)) return;
  const auto tensors = tool::ParseShardIndex(input);
  if (!tensors.ok()) return;
  for (const tool::ShardedTensor& tensor : *tensors) {
    const auto path = std::filesystem::path("folder") / tensor.shard;
    Require(*path.lexically_normal().begin() == "folder");
  }
}

}  // namespace axisfold
