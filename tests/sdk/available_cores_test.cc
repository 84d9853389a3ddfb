#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

#include "axisfold/thread_pool.h"
#include "sdk/cpu_quota.h"

namespace axisfold::test {
namespace {

namespace fs = std::filesystem;
using internal::kNoQuota;

TEST(AvailableCores, AreCappedByOmpNumThreads) {
  unsetenv("OMP_NUM_THREADS");
  const int all = AvailableCores();
  ASSERT_GE(all, 1);
  const std::pair<const char*, int> cases[] = {
      {"1", 1},      {" 1 ", 1},
      {"1,4", 1},    {"2", std::min(2, all)},
      {"9999", all}, {"99999999999999999999", all},
      {"", all},     {"0", all},
      {"-1", all},   {"many", all}};
  for (const auto& [text, cores] : cases) {
    setenv("OMP_NUM_THREADS", text, /*overwrite=*/1);
    EXPECT_EQ(AvailableCores(), cores) << text;
    EXPECT_EQ(ThreadPool().num_threads(), cores) << text;
    EXPECT_EQ(ThreadPool(3).num_threads(), 3) << text;
  }
  unsetenv("OMP_NUM_THREADS");
}

// The files of /proc and /sys, in a scratch folder.
class CpuQuota : public testing::Test {
 protected:
  ~CpuQuota() override { fs::remove_all(root_); }

  void Put(const std::string& path, const std::string& text) const {
    fs::create_directories(fs::path(root_ + path).parent_path());
    std::ofstream(root_ + path) << text << '\n';
  }
  void PutVersion1(const std::string& folder, const std::string& quota) const {
    Put(folder + "/cpu.cfs_quota_us", quota);
    Put(folder + "/cpu.cfs_period_us", "100000");
  }
  int64_t Quota() const { return internal::CpuQuota(root_); }

 private:
  const std::string root_ =
      testing::TempDir() + "axisfold_cgroups_" + std::to_string(getpid());
};

TEST_F(CpuQuota, IsAbsentWithoutCgroups) {
  EXPECT_EQ(Quota(), kNoQuota);
  Put("/proc/self/mountinfo", "1 0 0:1 / /cg rw - cgroup2 none rw\nnonsense");
  EXPECT_EQ(Quota(), kNoQuota);
}

TEST_F(CpuQuota, RoundsUpToWholeCores) {
  Put("/proc/self/mountinfo", "1 0 0:1 / /cg rw shared:4 - cgroup2 none rw");
  Put("/proc/self/cgroup", "0::/");
  const std::pair<const char*, int64_t> cases[] = {
      {"1000 100000", 1},       {"150000 100000", 2}, {"200000 50000", 4},
      {"max 100000", kNoQuota}, {"1 0", kNoQuota},    {"", kNoQuota}};
  for (const auto& [text, cores] : cases) {
    Put("/cg/cpu.max", text);
    EXPECT_EQ(Quota(), cores) << text;
  }
}

TEST_F(CpuQuota, IsTheTightestOfTheAncestors) {
  Put("/proc/self/mountinfo", "1 0 0:1 / /cg rw - cgroup2 none rw");
  Put("/proc/self/cgroup", "0::/pods/pod:1/app");
  Put("/cg/pods/cpu.max", "800000 100000");
  Put("/cg/pods/other/cpu.max", "100000 100000");
  Put("/cg/pods/pod:1/app/cpu.max", "max 100000");
  EXPECT_EQ(Quota(), 8);
  Put("/cg/pods/pod:1/app/cpu.max", "500000 100000");
  EXPECT_EQ(Quota(), 5);
  Put("/cg/pods/pod:1/cpu.max", "300000 100000");
  EXPECT_EQ(Quota(), 3);
}

TEST_F(CpuQuota, FindsTheCpuControllerOfVersion1) {
  Put("/proc/self/mountinfo",
      "1 0 0:1 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "2 0 0:2 / /cg/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "3 0 0:3 / /cg/unified rw - cgroup2 cgroup2 rw");
  Put("/proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/jobs/7\n0::/");
  PutVersion1("/cg/cpuset/jobs", "100000");
  PutVersion1("/cg/cpu,cpuacct/other", "100000");
  PutVersion1("/cg/cpu,cpuacct/jobs/7", "-1");
  EXPECT_EQ(Quota(), kNoQuota);
  PutVersion1("/cg/cpu,cpuacct/jobs", "250000");
  EXPECT_EQ(Quota(), 3);
}

// Without a cgroup namespace, a container sees its path on the host, but has
// only its own part of the hierarchy mounted.
TEST_F(CpuQuota, FollowsAMountOfPartOfTheHierarchy) {
  Put("/proc/self/mountinfo",
      R"(1 0 0:1 /box\134x2d1 /my\040cg ro - cgroup cgroup rw,cpu)");
  PutVersion1("/my cg", "400000");
  PutVersion1("/my cg/inner", "200000");
  const std::pair<std::string, int64_t> cases[] = {
      {R"(/box\x2d1)", 4},
      {R"(/box\x2d1/inner)", 2},
      {R"(/box\x2d10)", kNoQuota},
      {R"(/box\x2d1/../outside)", kNoQuota}};
  for (const auto& [path, cores] : cases) {
    Put("/proc/self/cgroup", "1:cpu:" + path);
    EXPECT_EQ(Quota(), cores) << path;
  }
}

}  // namespace
}  // namespace axisfold::test
