#include "axisfold/thread_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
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

TEST(ThreadPool, DefaultsToTheAvailableCores) {
  EXPECT_GE(AvailableCores(), 1);
  EXPECT_EQ(ThreadPool().num_threads(), AvailableCores());
}

TEST(ThreadPool, WakesASleepingWorker) {
  using std::chrono::steady_clock;
  ThreadPool pool(2);
  for (int call = 0; call < 2; ++call) {
    const auto deadline = steady_clock::now() + std::chrono::seconds(30);
    std::atomic<int> started{0};
    std::thread::id ids[2];
    pool.ParallelFor(2, Task::Of([&](int64_t i) {
                       ids[i] = std::this_thread::get_id();
                       ++started;
                       while (started < 2 && steady_clock::now() < deadline) {
                         std::this_thread::yield();
                       }
                     }));
    EXPECT_NE(ids[0], ids[1]);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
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
