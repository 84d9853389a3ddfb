#ifndef AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_
#define AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

// Writes the first `capacity` elements above the threshold, and counts them
// all.
int64_t RunSelectAbove(const Program& program, const Addresses& addresses,
                       int64_t capacity, Executor* executor);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_SELECT_ABOVE_H_
