#ifndef AXISFOLD_TOOLS_BENCHMARKS_RATIO_TABLE_H_
#define AXISFOLD_TOOLS_BENCHMARKS_RATIO_TABLE_H_

#include <benchmark/benchmark.h>

#include <map>
#include <string>
#include <vector>

#include "tools/benchmarks/workload.h"

namespace axisfold::bench {

// Keeps the best time of each benchmark named ROW/CONTENDER, and prints the
// first contender's time and every other's ratio to it.
class RatioTable : public benchmark::BenchmarkReporter {
 public:
  RatioTable(const std::vector<Workload>& rows,
             const std::vector<std::string>& contenders)
      : rows_(rows), contenders_(contenders) {}

  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override;
  void Finalize() override;

 private:
  // Zero if there is none.
  double Nanoseconds(const Workload& row, const std::string& contender) const;
  double Ratio(const Workload& row, const std::string& contender) const;
  void PrintMeans(const char* title, bool only_the_seven) const;

  const std::vector<Workload>& rows_;
  const std::vector<std::string>& contenders_;
  std::map<std::string, double> best_nanoseconds_;
};

}  // namespace axisfold::bench

#endif  // AXISFOLD_TOOLS_BENCHMARKS_RATIO_TABLE_H_
