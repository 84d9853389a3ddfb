#include "axisfold/thread_pool.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include <unsupported/Eigen/CXX11/ThreadPool>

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

// Eigen's pool cannot unwind from a thread that fails to start, so such a
// thread is left out instead.
struct TolerantThreads : Eigen::StlThreadEnvironment {
  struct EnvThread {
    ~EnvThread() {
      if (thread.joinable()) thread.join();
    }
    void OnCancel() {}
    std::thread thread;
  };

  EnvThread* CreateThread(std::function<void()> body) {
    ++*running;
    try {
      auto started = std::make_unique<EnvThread>();
      started->thread = std::thread([body = std::move(body), count = running] {
        body();
        --*count;
      });
      return started.release();
    } catch (const std::exception&) {
      --*running;
      return nullptr;
    }
  }

  std::atomic<int>* running;
};

}  // namespace

// The workers of one process, and the one job that they are helping with.
class ThreadPool::Crew {
 public:
  explicit Crew(int num_threads)
      : shares_(num_threads),
        workers_(num_threads - 1, /*allow_spinning=*/false, {{}, &running_}) {}
  // A worker that is just going to sleep misses Eigen's Cancel, and would never
  // be joined; so it is repeated.
  ~Crew() {
    SpinUntil([&] {
      workers_.Cancel();
      return running_ == 0;
    });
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
    WakeWorkers(std::min(count, threads) - 1);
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

  static bool IsOpen(uint64_t phase) { return phase % 2 == 1; }

  void WakeWorkers(int64_t wanted) {
    for (int64_t missing = wanted - awake_; missing > 0; --missing) {
      ++awake_;
      workers_.Schedule([this] { Linger(); });
    }
  }

  void Work(size_t home) {
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(home + i) % shares_.size()];
      for (int64_t index = 0; (index = share.next++) < share.end;) task_(index);
    }
  }

  void Linger() {
    const int worker = workers_.CurrentThreadId();
    uint64_t served = 0;
    // Eigen runs a task on the caller when its queue is full.
    while (worker >= 0) {
      const int64_t deadline = NowNs() + kLingerNs;
      uint64_t phase = 0;
      const auto has_job = [&] { return IsOpen(phase) && phase != served; };
      SpinUntil([&] {
        phase = phase_;
        return has_job() || NowNs() > deadline;
      });
      if (!has_job()) break;
      // The caller closes the job and then waits for helpers, so one that finds
      // it still open after signing on may use it. A late one touches nothing.
      ++helping_;
      if (phase_ == phase) Work(worker + 1);
      --helping_;
      served = phase;
    }
    --awake_;
  }

  const pid_t process_ = getpid();
  std::atomic<bool> taken_{false};
  std::atomic<int> running_{0};
  std::atomic<int> awake_{0};
  alignas(64) std::atomic<uint64_t> phase_{0};  // Odd while a job is open.
  std::atomic<int> helping_{0};
  Task task_{};
  std::vector<Share> shares_;
  Eigen::ThreadPoolTempl<TolerantThreads> workers_;  // Last: joined first.
};

int AvailableCores() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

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
