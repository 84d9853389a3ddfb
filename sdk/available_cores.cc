#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <thread>

#include "axisfold/thread_pool.h"
#include "sdk/cpu_quota.h"

namespace axisfold {
namespace {

int CoresInAffinityMask() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0)
    return CPU_COUNT(&cores);
#endif
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// Process pools set OMP_NUM_THREADS to keep their workers from competing. It
// may be a list, whose first number is for the outermost level.
int64_t CappedByOpenMp(int64_t cores) {
  const char* text = std::getenv("OMP_NUM_THREADS");
  const int64_t limit = text == nullptr ? 0 : std::strtoll(text, nullptr, 10);
  return limit > 0 ? std::min(cores, limit) : cores;
}

}  // namespace

int AvailableCores() {
  const int64_t cores = CappedByOpenMp(CoresInAffinityMask());
  try {
    return std::min(cores, internal::CpuQuota());
  } catch (const std::bad_alloc&) {
    return cores;
  }
}

}  // namespace axisfold
