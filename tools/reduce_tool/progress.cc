#include "tools/reduce_tool/progress.h"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <string>

#include "sdk/error.h"

namespace axisfold::tool {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kPatience{1};
constexpr std::chrono::milliseconds kRedrawInterval{100};
constexpr int kBarWidth = 30;

struct Bar {
  const bool enabled = isatty(STDERR_FILENO) != 0;
  std::mutex mutex;
  Clock::time_point next_draw = Clock::now() + kPatience;
  bool visible = false;
  // The share of the whole that the current ProgressPart stands for.
  double begin = 0;
  double width = 1;
} bar;

constexpr int64_t kLargeTensorBytes = 8 << 20;
// Opening and describing a tensor takes as long as reading this much.
constexpr int64_t kOverheadBytes = 256 << 10;

class ThisThread final : public Executor {
 public:
  void ParallelFor(int64_t count, Task task) override {
    for (int64_t i = 0; i < count; ++i) task(i);
  }
};

}  // namespace

void ShowProgress(const char* stage, int64_t done, int64_t total) {
  if (!bar.enabled) return;
  const std::unique_lock lock(bar.mutex, std::try_to_lock);
  if (!lock.owns_lock() || Clock::now() < bar.next_draw) return;
  bar.next_draw = Clock::now() + kRedrawInterval;
  bar.visible = true;
  if (total == 0) {
    std::fprintf(stderr, "\r%-9s %.0f MiB\033[K", stage, done * 0x1p-20);
    return;
  }
  const double share = bar.begin + bar.width * done / total;
  const std::string filled(static_cast<size_t>(share * kBarWidth), '#');
  std::fprintf(stderr, "\r%-9s [%-*s] %3.0f%%\033[K", stage, kBarWidth,
               filled.c_str(), 100 * share);
}

void ClearProgress() {
  if (bar.visible) std::fputs("\r\033[K", stderr);
  bar.visible = false;
}

ProgressPart::ProgressPart(int64_t index, int64_t count)
    : outer_begin_(bar.begin), outer_width_(bar.width) {
  bar.width /= count;
  bar.begin += bar.width * index;
  ShowProgress("working", 0, 1);
}

ProgressPart::~ProgressPart() {
  bar.begin = outer_begin_;
  bar.width = outer_width_;
}

void Workers::ParallelFor(int64_t count, Task task) {
  if (!bar.enabled) return pool_.ParallelFor(count, task);
  std::atomic<int64_t> done{0};
  const auto counted = [&](int64_t index) {
    task(index);
    ShowProgress("working", ++done, count);
  };
  pool_.ParallelFor(count, Task::Of(counted));
}

bool Workers::IsWorthSharing(int64_t bytes) {
  // A job that is not shared is not seen, even if there is only one thread.
  return pool_.IsWorthSharing(bytes) ||
         (bar.enabled && Executor::IsWorthSharing(bytes));
}

std::vector<Status> ForEachTensor(
    const std::vector<int64_t>& sizes, Executor& executor,
    const std::function<Status(size_t index, Executor&)>& work) {
  std::vector<size_t> small;
  std::vector<size_t> large;
  int64_t small_bytes = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const bool is_small = sizes[i] < kLargeTensorBytes && sizes.size() > 1;
    (is_small ? small : large).push_back(i);
    if (is_small) small_bytes += sizes[i] + kOverheadBytes;
  }
  std::vector<Status> outcomes(sizes.size());
  const auto run = [&](size_t i, Executor& threads) {
    outcomes[i] = CatchOutOfMemory([&] { return work(i, threads); });
  };
  const int64_t parts = large.size() + (small.empty() ? 0 : 1);
  for (size_t i = 0; i < large.size(); ++i) {
    const ProgressPart part(i, parts);
    run(large[i], executor);
  }
  if (small.empty()) return outcomes;
  const ProgressPart part(large.size(), parts);
  ThisThread alone;
  const auto run_small = [&](int64_t i) { run(small[i], alone); };
  (executor.IsWorthSharing(small_bytes) ? executor : alone)
      .ParallelFor(small.size(), Task::Of(run_small));
  return outcomes;
}

}  // namespace axisfold::tool
