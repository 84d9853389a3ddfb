// What the tool can do. A command returns its exit code, or the error that
// stopped it.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMMANDS_COMMANDS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMMANDS_COMMANDS_H_

#include "axisfold/executor.h"
#include "axisfold/status.h"
#include "tools/reduce_tool/request.h"

namespace axisfold::tool {

enum ExitCode {
  kSuccess = 0,
  kFailure = 1,
  kUsageError = 2,
  // compare follows diff.
  kDifferent = 1,
  kTrouble = 2,
};

StatusOr<ExitCode> RunOp(const Request& request, Executor& executor);
StatusOr<ExitCode> RunStats(const Request& request, Executor& executor);
StatusOr<ExitCode> RunCompare(const Request& request, Executor& executor);
StatusOr<ExitCode> RunHelp();
StatusOr<ExitCode> RunVersion();

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMMANDS_COMMANDS_H_
