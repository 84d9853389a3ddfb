// The tool's threads, and a progress bar on stderr that their work moves. It
// appears after a second, and only on a terminal.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_PROGRESS_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_PROGRESS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "axisfold/status.h"
#include "axisfold/thread_pool.h"

namespace axisfold::tool {

// Any thread may call this. A total of 0 is unknown, and `done` counts bytes.
void ShowProgress(const char* stage, int64_t done, int64_t total);

// Erases the bar, so that something else can be printed.
void ClearProgress();

// While it lives, the work in hand is one of `count` equal parts of the whole.
class ProgressPart {
 public:
  ProgressPart(int64_t index, int64_t count);
  ProgressPart(const ProgressPart&) = delete;
  ProgressPart& operator=(const ProgressPart&) = delete;
  ~ProgressPart();

 private:
  double outer_begin_;
  double outer_width_;
};

// The tool's threads. The tasks that they finish move the bar.
class Workers final : public Executor {
 public:
  explicit Workers(int num_threads) : pool_(num_threads) {}

  int num_threads() const { return pool_.num_threads(); }

  void ParallelFor(int64_t count, Task task) override;
  bool IsWorthSharing(int64_t bytes) override;

 private:
  ThreadPool pool_;
};

// Calls work(i, executor) for tensors of these sizes in bytes, and returns what
// each call did. Threads share a large tensor, and take small ones whole.
std::vector<Status> ForEachTensor(
    const std::vector<int64_t>& sizes, Executor& executor,
    const std::function<Status(size_t index, Executor&)>& work);

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_PROGRESS_H_
