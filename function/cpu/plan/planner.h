// Problem -> Schedule. Planning is pure: it reads no data, allocates nothing,
// and depends on the problem and the active SIMD target alone.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_

#include <cstdint>

#include "function/cpu/plan/schedule.h"
#include "function/problem/problem.h"

namespace axisfold::internal {

Schedule PlanSchedule(const Problem& problem);

// The same with a host's kernel, which outlives the schedule.
Schedule PlanSchedule(const Problem& problem, const Kernel& kernel);

// For an Accumulator, whose states and counts are all in one array: it only
// finishes them. The problem's x is dense, with reduced extents of 1.
Schedule PlanFinishing(const Problem& problem);

// Tiles of at most `max_tile_size` elements, in tasks that depend on the shape
// alone.
Schedule PlanScan(const Scan& scan, int64_t max_tile_size);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_
