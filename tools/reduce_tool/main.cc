// reduce_tool: reduces, inspects and compares tensor dumps. The arithmetic is
// the library's; the tool reads flags and files, and writes results.
// docs/reduce_tool.md is its manual.

#include <glog/logging.h>

#include <csignal>

#include "axisfold/simd_target.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

void StartLogging(bool verbose) {
  FLAGS_logtostderr = true;
  FLAGS_v = verbose ? 1 : 0;
  google::InitGoogleLogging("reduce_tool");
}

StatusOr<ExitCode> Dispatch(const Request& request) {
  Workers workers(request.threads);
  VLOG(1) << workers.num_threads() << " threads, " << ActiveSimdTarget()
          << " kernels";
  // clang-format off
  switch (request.command.kind) {
    case Command::kOp: return RunOp(request, workers);
    case Command::kStats: return RunStats(request, workers);
    case Command::kCompare: return RunCompare(request, workers);
    case Command::kVersion: return RunVersion();
    case Command::kHelp: break;
  }
  // clang-format on
  return RunHelp();
}

ExitCode Run(const std::vector<std::string>& words) {
  std::signal(SIGPIPE, SIG_DFL);  // A closed pipe ends the tool quietly.
  std::signal(SIGXFSZ, SIG_IGN);  // A size limit is reported as a full disk is.

  const StatusOr<Request> request = ParseRequest(words);
  if (!request.ok()) {
    PrintError(request.status());
    return kUsageError;
  }
  StartLogging(request->verbose);
  const ExitCode on_error =
      request->command.kind == Command::kCompare ? kTrouble : kFailure;
  ExitIfMappedFileShrinks(on_error);

  const StatusOr<ExitCode> outcome =
      CatchOutOfMemory([&] { return Dispatch(*request); });
  ClearProgress();
  if (!outcome.ok()) PrintError(outcome.status());
  VLOG(1) << "done";
  if (outcome.ok()) return *outcome;
  return outcome.status().code() == kMisuse ? kUsageError : on_error;
}

}  // namespace
}  // namespace axisfold::tool

int main(int argc, char** argv) {
  return axisfold::tool::Run({argv + 1, argv + argc});
}
