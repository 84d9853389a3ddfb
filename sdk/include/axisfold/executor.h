// Threads belong to the host: the library uses only those of the Executor that
// it is handed. Results have the same bits with any executor, or none.

#ifndef AXISFOLD_EXECUTOR_H_
#define AXISFOLD_EXECUTOR_H_

#include <cstdint>

#include "axisfold/export.h"

namespace axisfold {

// A reference to a callable that takes a task's number. It owns nothing.
struct Task {
  template <typename Callable>
  static Task Of(const Callable& callable) {
    return {[](const void* state, int64_t index) {
              (*static_cast<const Callable*>(state))(index);
            },
            &callable};
  }

  void operator()(int64_t index) const { function(state, index); }

  void (*function)(const void* state, int64_t index);
  const void* state;
};

class AXISFOLD_API Executor {
 public:
  virtual ~Executor() = default;

  // Calls task(0) ... task(count - 1), in any order and on any threads, and
  // returns when all have returned. Tasks neither throw nor wait on each other.
  virtual void ParallelFor(int64_t count, Task task) = 0;

  // Whether a job that costs as much as reading `bytes` from cache gains from
  // ParallelFor. If not, the caller's thread does it alone.
  virtual bool IsWorthSharing(int64_t bytes) { return bytes >= (2 << 20); }
};

}  // namespace axisfold

#endif  // AXISFOLD_EXECUTOR_H_
