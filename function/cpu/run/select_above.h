#ifndef AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_
#define AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/executor.h"
#include "axisfold/status.h"
#include "function/cpu/run/job.h"

namespace axisfold::internal {

// Where the selected values and their indices go.
class Selection {
 public:
  // Asks for room for `wanted` elements, keeping the first `written`. A
  // caller's buffers cannot grow, and then do nothing.
  virtual Status Reserve(int64_t wanted, int64_t written) = 0;

  std::byte* lists[2] = {};
  int64_t capacity = 0;

 protected:
  ~Selection() = default;
};

// Returns how many elements are above the threshold, and writes those that fit.
// Each of those is written even if another thread changes x meanwhile.
StatusOr<int64_t> RunSelectAbove(const Job& job, Selection* selection,
                                 Executor* executor);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_
