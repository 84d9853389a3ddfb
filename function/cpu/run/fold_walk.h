// Walks a program's tiles for either CPU back end, shares them out between
// threads, and merges partial states in an order that threads cannot change.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_
#define AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_

#include <algorithm>
#include <cstdint>

#include "function/cpu/plan/schedule.h"
#include "function/cpu/run/result_writer.h"

namespace axisfold::internal {

// A reduction's merged states go to `sink`. A map op, and tiles that span the
// reduced extent, are written to `addresses` directly.
Status RunKernel(const Program& program, const Addresses& addresses,
                 const BlockSink& sink, const RunContext& context);

int64_t KernelWorkspaceBytes(const Program& program);

// Merges the kernel's fields and, if there are any, the counts.
void MergeStates(const Program& program, const States& into, const States& from,
                 int64_t outputs);

// Share `index` of `total` things dealt out evenly in `shares` runs.
struct Share {
  Share(int64_t total, int64_t shares, int64_t index)
      : begin(total / shares * index + std::min(index, total % shares)),
        end(begin + total / shares + (index < total % shares ? 1 : 0)) {}

  int64_t begin;
  int64_t end;
};

inline bool IsWorthSharing(const Program& program, Executor* executor,
                           int64_t tasks) {
  return tasks > 1 && executor != nullptr &&
         executor->IsWorthSharing(program.cost);
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_FOLD_WALK_H_
