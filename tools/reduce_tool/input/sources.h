// From paths to members: one file, or the shards that an index names.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SOURCES_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SOURCES_H_

#include <set>
#include <string>

#include "tools/reduce_tool/input/formats.h"

namespace axisfold::tool {

struct SourceOptions {
  RawOptions raw;
  std::string output = "-";  // The one path that must not be among the inputs.
};

// These decode no member. `options` outlives the result.

// A file or a pipe, which may be an index.
StatusOr<Contents> ListSource(const std::string& path,
                              const SourceOptions& options);

// One file of many. It holds no descriptor, and as a rule no mapping.
StatusOr<Contents> ListPart(const std::string& path,
                            const SourceOptions& options);

// The members of a shard that cannot be read say so when they are decoded. Adds
// the shards' paths to `paths`, in normal form.
StatusOr<Contents> ListShards(const std::string& index,
                              const SourceOptions& options,
                              std::set<std::string>& paths);

Member UnreadableMember(std::string name, const Status& why);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_SOURCES_H_
