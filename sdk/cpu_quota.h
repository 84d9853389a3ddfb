// The processor time that Linux's control groups allow this process. It is how
// containers and systemd units are limited, and the affinity mask hides it.

#ifndef AXISFOLD_SDK_CPU_QUOTA_H_
#define AXISFOLD_SDK_CPU_QUOTA_H_

#include <cstdint>
#include <limits>
#include <string>

namespace axisfold::internal {

inline constexpr int64_t kNoQuota = std::numeric_limits<int64_t>::max();

// The tightest quota of the process's cgroup and its visible ancestors, in
// version 1 or 2, rounded up to whole cores. `root` is put before every path,
// so that tests can supply the files.
int64_t CpuQuota(const std::string& root = "");

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_CPU_QUOTA_H_
