#include "tools/benchmarks/ratio_table.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

namespace axisfold::bench {
namespace {

void PrintRatio(double ratio) {
  ratio > 0 ? std::printf(" %8.2f", ratio) : std::printf(" %8s", "-");
}

}  // namespace

void RatioTable::ReportRuns(const std::vector<Run>& runs) {
  for (const Run& run : runs) {
    if (run.run_type != Run::RT_Iteration || run.real_accumulated_time <= 0)
      continue;
    const double time = run.GetAdjustedRealTime();
    double& best = best_nanoseconds_.emplace(run.run_name.function_name, time)
                       .first->second;
    best = std::min(best, time);
  }
}

double RatioTable::Nanoseconds(const Workload& row,
                               const std::string& contender) const {
  const auto found = best_nanoseconds_.find(row.name + "/" + contender);
  return found == best_nanoseconds_.end() ? 0 : found->second;
}

double RatioTable::Ratio(const Workload& row,
                         const std::string& contender) const {
  const double base = Nanoseconds(row, contenders_[0]);
  return base > 0 ? Nanoseconds(row, contender) / base : 0;
}

void RatioTable::PrintMeans(const char* title, bool only_the_seven) const {
  std::printf("%-47s", title);
  for (size_t i = 1; i < contenders_.size(); ++i) {
    double log_sum = 0;
    int count = 0;
    for (const Workload& row : rows_) {
      const double ratio = Ratio(row, contenders_[i]);
      if (ratio > 0 &&
          (!only_the_seven || InfoOf(row.descriptor.op).has(kHasFunctor))) {
        log_sum += std::log(ratio);
        ++count;
      }
    }
    PrintRatio(count > 0 ? std::exp(log_sum / count) : 0);
  }
  std::printf("\n");
}

void RatioTable::Finalize() {
  std::printf("%-19s %-14s %12s", "row", "op",
              (contenders_[0] + ", us").c_str());
  for (size_t i = 1; i < contenders_.size(); ++i)
    std::printf(" %8s", contenders_[i].c_str());
  std::printf("\n");
  for (const Workload& row : rows_) {
    const double base = Nanoseconds(row, contenders_[0]);
    if (base == 0) continue;
    std::printf("%-19s %-14s %12.3f", row.name.c_str(),
                NameOf(row.descriptor.op), base / 1000);
    for (size_t i = 1; i < contenders_.size(); ++i)
      PrintRatio(Ratio(row, contenders_[i]));
    std::printf("\n");
  }
  PrintMeans("geometric mean, the seven ops", true);
  PrintMeans("geometric mean, all rows", false);
  std::printf("A ratio is that contender's time over the first's.\n");
}

}  // namespace axisfold::bench
