// The flags for the ops' scalar parameters: one for each row of kParameters.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_PARAMETER_FLAGS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_PARAMETER_FLAGS_H_

#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "tools/reduce_tool/flags.h"

namespace axisfold::tool {

// Makes them known to gflags. AllFlags calls it, once.
std::vector<FlagInfo> DefineParameterFlags();

// Sets the descriptor's parameters. An error if its op lacks a required one.
Status ReadParameterFlags(ReduceDescriptor* descriptor);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_PARAMETER_FLAGS_H_
