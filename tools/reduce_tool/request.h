// What the user asked for, checked as far as it can be without opening a file.
// Every error up to here is a usage error.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_

#include <optional>
#include <string>
#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "tools/reduce_tool/compare/rules.h"
#include "tools/reduce_tool/flags.h"
#include "tools/reduce_tool/input/tensor_file.h"
#include "tools/reduce_tool/output/destination.h"
#include "tools/reduce_tool/output/results.h"

namespace axisfold::tool {

struct Request {
  Command command;
  std::vector<std::string> files;
  InputOptions input;
  Destination output;
  int threads = 0;
  bool verbose = false;

  // For an op and compare.
  std::optional<std::string> mask_file;
  InputOptions mask_input;

  // For an op.
  ReduceDescriptor descriptor;
  PictureOptions picture;
  bool combine = false;
  bool on_opencl = false;

  // For stats and compare.
  std::optional<std::string> order;
  bool wide = false;

  std::optional<int> histogram_bins;  // For stats.
  ComparisonRules rules;              // For compare.
};

// `words` are the arguments after the program's name.
StatusOr<Request> ParseRequest(const std::vector<std::string>& words);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_REQUEST_H_
