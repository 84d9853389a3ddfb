#include "axisfold/thread_pool.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <new>
#include <thread>
#include <vector>

namespace axisfold {
namespace {

// How long a worker looks out for the next job before it goes to sleep.
constexpr int64_t kLingerNs = 100'000;
// The smallest jobs that repay waking a worker, and calling one that is awake.
constexpr int64_t kBytesWorthWaking = 8 << 20;
constexpr int64_t kBytesWorthCalling = 512 << 10;
constexpr int kMaxThreads = 1024;

int64_t NowNs() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds{1};
}

// Spins, and now and then lets a thread that shares this core run.
template <typename Condition>
void SpinUntil(const Condition& done) {
  for (unsigned spins = 1; !done(); ++spins) {
    if (spins % 256 == 0) std::this_thread::yield();
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace

// The workers of one process, and the one job that they are helping with.
class ThreadPool::Crew {
 public:
  explicit Crew(int num_threads) : shares_(num_threads) {
    try {
      for (int home = 1; home < num_threads; ++home) {
        workers_.emplace_back([this, home] { Serve(home); });
      }
    } catch (const std::exception&) {
      // The threads that did start take the shares of those that could not.
    }
  }

  ~Crew() {
    stopping_ = true;
    Wake(workers_.size());
    for (std::thread& worker : workers_) worker.join();
  }

  bool inherited_through_fork() const { return process_ != getpid(); }

  // Returns false, having done nothing, if another caller has the crew.
  bool TryRun(int64_t count, Task task) {
    if (taken_.exchange(true)) return false;
    task_ = task;
    const auto threads = static_cast<int64_t>(shares_.size());
    for (int64_t i = 0; i < threads; ++i) {
      shares_[i].next.store(count * i / threads, std::memory_order_relaxed);
      shares_[i].end = count * (i + 1) / threads;
    }
    ++phase_;
    const auto workers = static_cast<int64_t>(workers_.size());
    Wake(std::min(count - 1, workers) - (workers - asleep_));
    Work(0);
    ++phase_;
    SpinUntil([&] { return helping_ == 0; });
    taken_ = false;
    return true;
  }

 private:
  // Each thread starts on its own run of tasks, which keeps memory streams long
  // and data in the same core's cache from call to call.
  struct alignas(64) Share {
    std::atomic<int64_t> next{0};
    int64_t end = 0;
  };

  static bool IsNewJob(uint64_t phase, uint64_t served) {
    return phase % 2 == 1 && phase != served;
  }

  void Wake(int64_t sleepers) {
    if (sleepers <= 0) return;
    // Waits for any worker that is between its last look and its sleep.
    sleep_mutex_.lock();
    sleep_mutex_.unlock();
    for (int64_t i = 0; i < sleepers; ++i) alarm_.notify_one();
  }

  void Work(size_t home) {
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(home + i) % shares_.size()];
      for (int64_t index = 0; (index = share.next++) < share.end;) task_(index);
    }
  }

  // A worker's life. One that wakes too late for a job lingers all the same,
  // and so is ready for the next call of a burst.
  void Serve(size_t home) {
    uint64_t served = 0;
    while (!stopping_) {
      const uint64_t phase = Linger(served);
      if (!IsNewJob(phase, served)) {
        Sleep(served);
        continue;
      }
      // The caller closes the job and then waits for helpers, so one that finds
      // it still open after signing on may use it. A late one touches nothing.
      ++helping_;
      if (phase_ == phase) Work(home);
      --helping_;
      served = phase;
    }
  }

  // Looks out for a new job for a while, and returns the phase last seen.
  uint64_t Linger(uint64_t served) const {
    const int64_t deadline = NowNs() + kLingerNs;
    uint64_t phase = 0;
    SpinUntil([&] {
      phase = phase_;
      return IsNewJob(phase, served) || stopping_ || NowNs() > deadline;
    });
    return phase;
  }

  // A caller opens its job and then counts the sleepers. This goes the other
  // way round, so at least one of the two notices the other.
  void Sleep(uint64_t served) {
    std::unique_lock<std::mutex> lock(sleep_mutex_);
    ++asleep_;
    if (!stopping_ && !IsNewJob(phase_, served)) alarm_.wait(lock);
    --asleep_;
  }

  const pid_t process_ = getpid();
  std::atomic<bool> taken_{false};
  std::atomic<int> asleep_{0};
  std::mutex sleep_mutex_;
  std::condition_variable alarm_;
  std::vector<std::thread> workers_;
  // What lingering workers read has a cache line to itself.
  alignas(64) std::atomic<uint64_t> phase_{0};  // Odd while a job is open.
  std::atomic<int> helping_{0};
  std::atomic<bool> stopping_{false};
  Task task_{};
  std::vector<Share> shares_;
};

ThreadPool::ThreadPool(int num_threads)
    : num_threads_(std::min(num_threads < 1 ? AvailableCores() : num_threads,
                            kMaxThreads)) {}

ThreadPool::~ThreadPool() {
  const Crew* crew = crew_;
  if (crew != nullptr && !crew->inherited_through_fork()) delete crew;
}

ThreadPool::Crew* ThreadPool::CrewOfThisProcess() {
  Crew* crew = crew_;
  if (crew != nullptr && !crew->inherited_through_fork()) return crew;
  // An inherited crew has no threads, and may hold locks: it is abandoned.
  try {
    auto fresh = std::make_unique<Crew>(num_threads_);
    return crew_.compare_exchange_strong(crew, fresh.get()) ? fresh.release()
                                                            : crew;
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void ThreadPool::ParallelFor(int64_t count, Task task) {
  Crew* crew = num_threads_ > 1 && count > 1 ? CrewOfThisProcess() : nullptr;
  if (crew == nullptr || !crew->TryRun(count, task)) {
    for (int64_t i = 0; i < count; ++i) task(i);
  }
  last_call_ns_.store(NowNs(), std::memory_order_relaxed);
}

bool ThreadPool::IsWorthSharing(int64_t bytes) {
  if (num_threads_ == 1 || bytes < kBytesWorthCalling) return false;
  if (bytes >= kBytesWorthWaking) return true;
  // A middling job is shared only within a burst of calls, which either finds
  // the workers awake or wakes them for the calls to come. A job that runs
  // alone ends no later than this guess.
  const int64_t now = NowNs();
  const int64_t alone_ns = bytes / 16;
  return now < last_call_ns_.exchange(now + alone_ns) + kLingerNs;
}

}  // namespace axisfold
