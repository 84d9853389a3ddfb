#include "sdk/cpu_quota.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <sstream>

namespace axisfold::internal {
namespace {

enum class Version { kOne, kTwo };

// A line of /proc/self/mountinfo that shows part of a cgroup hierarchy.
struct Mount {
  Version version;
  std::string top;  // The cgroup that appears at `folder`.
  std::string folder;
};

// A whole word in a list such as "cpu,cpuacct".
bool ListsCpu(const std::string& controllers) {
  return ("," + controllers + ",").find(",cpu,") != std::string::npos;
}

// The kernel writes a space or a backslash as a backslash and 3 octal digits.
std::string Unescaped(std::string path) {
  for (size_t at = 0; (at = path.find('\\', at)) != std::string::npos; ++at) {
    const std::string digits = path.substr(at + 1, 3);
    path.replace(at, 4, 1, std::strtol(digits.c_str(), nullptr, 8));
  }
  return path;
}

// "ID PARENT DEVICE TOP FOLDER FLAGS [TAG...] - TYPE SOURCE OPTIONS"
std::optional<Mount> ParseMount(const std::string& line) {
  const bool is_two = line.find(" - cgroup2 ") != std::string::npos;
  const bool is_one = line.find(" - cgroup ") != std::string::npos &&
                      ListsCpu(line.substr(line.rfind(' ') + 1));
  if (!is_one && !is_two) return std::nullopt;
  std::string skipped, top, folder;
  std::istringstream(line) >> skipped >> skipped >> skipped >> top >> folder;
  return Mount{is_two ? Version::kTwo : Version::kOne, Unescaped(top),
               Unescaped(folder)};
}

// From lines of "ID:CONTROLLERS:PATH". Version 2's names no controllers.
std::optional<std::string> OwnCgroup(const std::string& root, Version version) {
  std::ifstream file(root + "/proc/self/cgroup");
  std::string id, controllers, path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (version == Version::kTwo ? controllers.empty() : ListsCpu(controllers))
      return path;
  }
  return std::nullopt;
}

// A cgroup without a quota has "max", -1, or no such file.
int64_t QuotaOf(const std::string& folder, Version version) {
  std::string quota_text, period_text;
  if (version == Version::kTwo) {
    std::ifstream(folder + "cpu.max") >> quota_text >> period_text;
  } else {
    std::ifstream(folder + "cpu.cfs_quota_us") >> quota_text;
    std::ifstream(folder + "cpu.cfs_period_us") >> period_text;
  }
  const int64_t quota = std::strtoll(quota_text.c_str(), nullptr, 10);
  const int64_t period = std::strtoll(period_text.c_str(), nullptr, 10);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : kNoQuota;
}

std::string WithLastSlash(const std::string& path) {
  return !path.empty() && path.back() == '/' ? path : path + '/';
}

// Of the cgroups from the mount's top down to the process's own.
int64_t TightestQuota(const std::string& root, const Mount& mount) {
  const std::optional<std::string> own = OwnCgroup(root, mount.version);
  if (!own) return kNoQuota;
  const std::string top = WithLastSlash(mount.top);
  std::string path = WithLastSlash(*own);
  if (path.compare(0, top.size(), top) != 0) return kNoQuota;
  path.erase(0, top.size() - 1);
  // The process has left its namespace's cgroups, whose quotas do not bind it.
  if (path.find("/../") != std::string::npos) return kNoQuota;

  int64_t tightest = kNoQuota;
  for (size_t end = 0; end < path.size(); end = path.find('/', end + 1)) {
    const std::string folder = root + mount.folder + path.substr(0, end + 1);
    tightest = std::min(tightest, QuotaOf(folder, mount.version));
  }
  return tightest;
}

}  // namespace

int64_t CpuQuota(const std::string& root) {
  int64_t tightest = kNoQuota;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    if (const std::optional<Mount> mount = ParseMount(line)) {
      tightest = std::min(tightest, TightestQuota(root, *mount));
    }
  }
  return tightest;
}

}  // namespace axisfold::internal
