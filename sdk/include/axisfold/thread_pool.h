#ifndef AXISFOLD_THREAD_POOL_H_
#define AXISFOLD_THREAD_POOL_H_

#include <atomic>
#include <cstdint>

#include "axisfold/executor.h"
#include "axisfold/export.h"

namespace axisfold {

// How many cores this process should keep busy: the least of those that it may
// run on, its cgroup's CPU quota rounded up, and OMP_NUM_THREADS.
AXISFOLD_API int AvailableCores();

// An Executor in which the caller takes tasks too, so a worker that is asleep,
// or that could not be started, delays nothing. Workers start with the first
// job that is worth sharing, and sleep when idle. A pool may be used from
// several threads at once, and in the child after a fork.
class AXISFOLD_API ThreadPool final : public Executor {
 public:
  // `num_threads` includes the caller. Below 1, it means AvailableCores().
  explicit ThreadPool(int num_threads = 0);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() override;

  int num_threads() const { return num_threads_; }

  void ParallelFor(int64_t count, Task task) override;
  bool IsWorthSharing(int64_t bytes) override;

 private:
  class AXISFOLD_PRIVATE Crew;
  Crew* CrewOfThisProcess();

  const int num_threads_;
  std::atomic<Crew*> crew_{nullptr};
  std::atomic<int64_t> last_call_ns_{0};
};

}  // namespace axisfold

#endif  // AXISFOLD_THREAD_POOL_H_
