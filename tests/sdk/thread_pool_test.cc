#include "axisfold/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>
#include <vector>

namespace axisfold::test {
namespace {

// The counters are plain, so that ThreadSanitizer sees a task that outlives its
// call.
bool RunsEachTaskOnce(ThreadPool* pool, int count) {
  std::vector<int> calls(count);
  pool->ParallelFor(count, Task::Of([&](int64_t i) { ++calls[i]; }));
  return std::count(calls.begin(), calls.end(), 1) == count;
}

TEST(ThreadPool, RunsEachTaskOnce) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads);
    EXPECT_EQ(pool.num_threads(), threads);
    for (int count = 0; count < 300; ++count) {
      ASSERT_TRUE(RunsEachTaskOnce(&pool, count)) << threads << ' ' << count;
    }
  }
}

// Its workers are caught starting, working and going to sleep.
TEST(ThreadPool, MayBeDestroyedAtAnyMoment) {
  for (int round = 0; round < 500; ++round) {
    ThreadPool pool(8);
    ASSERT_TRUE(RunsEachTaskOnce(&pool, 2 + round % 7));
    std::this_thread::sleep_for(std::chrono::microseconds(round % 150));
  }
}

// Each task waits for all the others, so every worker must turn up: from its
// start, from sleep, and while it is falling asleep.
TEST(ThreadPool, WakesEveryWorkerThatAJobNeeds) {
  using std::chrono::steady_clock;
  for (const int threads : {2, 4}) {
    ThreadPool pool(threads);
    for (int pause_us = 0; pause_us < 200; pause_us += 2) {
      const auto deadline = steady_clock::now() + std::chrono::seconds(30);
      std::atomic<int> started{0};
      std::vector<std::thread::id> ids(threads);
      const auto meet = [&](int64_t i) {
        ids[i] = std::this_thread::get_id();
        ++started;
        while (started < threads && steady_clock::now() < deadline) {
          std::this_thread::yield();
        }
      };
      pool.ParallelFor(threads, Task::Of(meet));
      ASSERT_EQ(std::set(ids.begin(), ids.end()).size(), threads);
      std::this_thread::sleep_for(std::chrono::microseconds(pause_us));
    }
  }
}

TEST(ThreadPool, ServesSeveralCallersAndNestedCalls) {
  ThreadPool pool(3);
  std::atomic<int> good{0};
  const auto nested = [&](int64_t) { good += RunsEachTaskOnce(&pool, 9); };
  std::thread callers[4];
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int i = 0; i < 50; ++i) pool.ParallelFor(5, Task::Of(nested));
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(good, 4 * 50 * 5);
}

TEST(ThreadPool, SharesOnlyWhatRepaysIt) {
  EXPECT_FALSE(ThreadPool(2).IsWorthSharing(128));
  EXPECT_TRUE(ThreadPool(2).IsWorthSharing(1 << 30));
  EXPECT_FALSE(ThreadPool(1).IsWorthSharing(1 << 30));
}

}  // namespace
}  // namespace axisfold::test
