// The one place where work goes to the host's threads.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_TASKS_H_
#define AXISFOLD_FUNCTION_CPU_RUN_TASKS_H_

#include <algorithm>
#include <cstdint>

#include "axisfold/executor.h"
#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

// Share `index` of `total` things that are dealt out evenly, and in order.
struct Share {
  Share(int64_t total, int64_t shares, int64_t index)
      : begin(total / shares * index + std::min(index, total % shares)),
        end(begin + total / shares + (index < total % shares ? 1 : 0)) {}

  int64_t begin;
  int64_t end;
};

class Tasks {
 public:
  // `executor` may be null.
  Tasks(const Sharing& sharing, Executor* executor)
      : executor_(sharing.tasks > 1 && executor != nullptr &&
                          executor->IsWorthSharing(sharing.cost)
                      ? executor
                      : nullptr),
        count_(are_shared() ? sharing.tasks : 1) {}

  bool are_shared() const { return executor_ != nullptr; }
  // The planned number if they are shared, and otherwise 1.
  int64_t count() const { return count_; }

  // Calls `body(0)` to `body(count - 1)`, all in the calling thread's
  // floating-point mode.
  template <typename Body>
  void ForEach(int64_t count, const Body& body) const {
    Run(count, Task::Of(body));
  }

  // Deals `things` out to count() tasks, and calls `body(task, share)`.
  template <typename Body>
  void Deal(int64_t things, const Body& body) const {
    if (!are_shared()) return body(0, Share(things, 1, 0));
    ForEach(count_,
            [&](int64_t task) { body(task, Share(things, count_, task)); });
  }

 private:
  void Run(int64_t count, Task task) const;

  Executor* executor_;
  int64_t count_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_TASKS_H_
