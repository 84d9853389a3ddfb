// The ways to solve a problem that are timed against each other.

#ifndef AXISFOLD_TOOLS_BENCHMARKS_CONTENDERS_H_
#define AXISFOLD_TOOLS_BENCHMARKS_CONTENDERS_H_

#include <benchmark/benchmark.h>

#include "axisfold/thread_pool.h"
#include "tools/benchmarks/workload.h"

namespace axisfold::bench {

// Sets up and then calls Time. The pool is null on one thread. kUnsupported
// leaves the contender's cell empty.
using Contender = Status(Problem& problem, ThreadPool* pool,
                         benchmark::State& state);

Contender ByName;
Contender ByNameWithoutPool;
Contender FromPlan;
Contender ThroughC;
Contender OnOpenCl;
Contender PlainEigen;
Contender ReadLoop;

// One call outside the timing, to warm up and to learn whether it works.
template <typename Call>
Status Time(benchmark::State& state, const Call& call) {
  AXISFOLD_RETURN_IF_ERROR(call());
  for ([[maybe_unused]] auto iteration : state) {
    static_cast<void>(call());
    benchmark::ClobberMemory();
  }
  return {};
}

}  // namespace axisfold::bench

#endif  // AXISFOLD_TOOLS_BENCHMARKS_CONTENDERS_H_
