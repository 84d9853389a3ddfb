// Times the rows of a workload file. Contenders take turns within each row, so
// that a change in the machine's speed touches them alike.
//
//   reduce_benchmark --contenders=name,read --benchmark_filter=pool [FILE]

#include <gflags/gflags.h>

#include <cstdio>
#include <sstream>

#include "axisfold/simd_target.h"
#include "tools/benchmarks/contenders.h"
#include "tools/benchmarks/ratio_table.h"
#include "tools/reduce_tool/errors.h"

DEFINE_string(contenders, "name,eigen,read",
              "any of name, plan, c, no_pool, eigen, read and opencl");
DEFINE_int32(threads, 1,
             "for all but no_pool, eigen and opencl; 0 is every core");
DEFINE_string(target, "", "a SIMD target other than the best");
DEFINE_int32(rounds, 3, "turns for each contender, of which the best counts");
DEFINE_double(seconds, 0.02, "the least length of a turn");

namespace axisfold::bench {
namespace {

const std::map<std::string, Contender*>& Contenders() {
  static const std::map<std::string, Contender*> contenders = {
      {"name", ByName},      {"plan", FromPlan},
      {"c", ThroughC},       {"no_pool", ByNameWithoutPool},
      {"eigen", PlainEigen}, {"read", ReadLoop},
#ifdef AXISFOLD_WITH_OPENCL
      {"opencl", OnOpenCl},
#endif
  };
  return contenders;
}

class Race {
 public:
  void Register(const Workload& row, const std::string& contender) {
    benchmark::RegisterBenchmark(
        (row.name + "/" + contender).c_str(),
        [this, &row,
         run = Contenders().at(contender)](benchmark::State& state) {
          const Status status =
              tool::About(row.name, TakeTurn(row, run, state));
          if (status.ok()) return;
          state.SkipWithError(status.message());
          if (status.code() != StatusCode::kUnsupported) failure_ = status;
        })
        ->UseRealTime()
        ->MinTime(FLAGS_seconds);
  }

  const Status& failure() const { return failure_; }

 private:
  // Only one row's data is in memory at a time.
  Status TakeTurn(const Workload& row, Contender* run,
                  benchmark::State& state) {
    if (&row != loaded_row_) {
      AXISFOLD_ASSIGN_OR_RETURN(problem_, MakeProblem(row));
      loaded_row_ = &row;
    }
    return run(problem_, pool_.num_threads() > 1 ? &pool_ : nullptr, state);
  }

  ThreadPool pool_{FLAGS_threads};
  const Workload* loaded_row_ = nullptr;
  Problem problem_;
  Status failure_;
};

Status RunRace(const char* path) {
  if (!FLAGS_target.empty())
    AXISFOLD_RETURN_IF_ERROR(SetSimdTarget(FLAGS_target));
  AXISFOLD_ASSIGN_OR_RETURN(const std::vector<Workload> rows,
                            ReadWorkloads(path));
  std::vector<std::string> contenders;
  std::istringstream list(FLAGS_contenders);
  for (std::string name; std::getline(list, name, ',');) {
    if (Contenders().count(name) == 0)
      return InvalidArgument("this build has no contender ", name);
    contenders.push_back(name);
  }
  if (contenders.empty()) return InvalidArgument("--contenders is empty");

  Race race;
  for (const Workload& row : rows) {
    for (int round = 0; round < FLAGS_rounds; ++round) {
      for (const std::string& contender : contenders)
        race.Register(row, contender);
    }
  }
  std::printf("%s, --threads=%d\n", ActiveSimdTarget(), FLAGS_threads);
  RatioTable table(rows, contenders);
  benchmark::RunSpecifiedBenchmarks(&table);
  return race.failure();
}

}  // namespace
}  // namespace axisfold::bench

int main(int argc, char** argv) {
  gflags::SetUsageMessage("[flags] [--benchmark_filter=REGEX] [WORKLOADS.tsv]");
  benchmark::Initialize(&argc, argv, [] {
    gflags::ShowUsageWithFlagsRestrict("reduce_benchmark", "benchmarks/");
  });
  gflags::ParseCommandLineFlags(&argc, &argv, /*remove_flags=*/true);
  const axisfold::Status status =
      axisfold::bench::RunRace(argc > 1 ? argv[1] : AXISFOLD_WORKLOADS);
  if (!status.ok())
    std::fprintf(stderr, "reduce_benchmark: %s\n", status.message());
  return status.ok() ? 0 : 1;
}
