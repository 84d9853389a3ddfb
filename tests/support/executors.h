// Executors that share every job, however small, so that tests meet the splits.

#ifndef AXISFOLD_TESTS_SUPPORT_EXECUTORS_H_
#define AXISFOLD_TESTS_SUPPORT_EXECUTORS_H_

#include <cstdint>

#include "axisfold/thread_pool.h"

namespace axisfold::test {

class EagerPool : public Executor {
 public:
  explicit EagerPool(int num_threads) : pool_(num_threads) {}

  void ParallelFor(int64_t count, Task task) override {
    pool_.ParallelFor(count, task);
  }
  bool IsWorthSharing(int64_t /*bytes*/) override { return true; }

 private:
  ThreadPool pool_;
};

// The caller's thread alone, last task first.
class Backwards : public Executor {
 public:
  void ParallelFor(int64_t count, Task task) override {
    tasks_ += count;
    while (count > 0) task(--count);
  }
  bool IsWorthSharing(int64_t /*bytes*/) override { return true; }

  int64_t tasks() const { return tasks_; }

 private:
  int64_t tasks_ = 0;
};

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_EXECUTORS_H_
