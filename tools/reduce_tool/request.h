// What the user asked for, checked as far as it can be without opening a file.
// Every error up to here is a usage error.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_

#include <optional>
#include <string>
#include <vector>

#include "axisfold/inspect.h"
#include "axisfold/reduce_descriptor.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/input/tensor_file.h"
#include "tools/reduce_tool/output/destination.h"

namespace axisfold::tool {

struct Request {
  Command command;
  std::vector<std::string> files;
  InputOptions input;
  Destination output;
  int threads = 0;
  bool verbose = false;

  // For an op.
  ReduceDescriptor descriptor;
  std::optional<std::string> mask_file;
  InputOptions mask_input;
  bool combine = false;
  bool on_opencl = false;

  std::optional<int> histogram_bins;  // For stats.
  Tolerance tolerance;                // For compare.
};

// `words` are the arguments after the program's name.
StatusOr<Request> ParseRequest(const std::vector<std::string>& words);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_
