// Decides how a program's spaces are cut into tiles: in which layout, in place
// or packed, and how large. Only speed is at stake here, within the limits that
// the kernel and the scratch memory set.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

void PlanKernelTiles(Program* program);

// For topk and select_above: few enough elements to rank in cache.
inline constexpr int64_t kMaxRankingElements = 2048;
// Rows at least this long get their keys one at a time, if they need any, and
// so a tile may have this many whatever their length.
inline constexpr int64_t kMinRowRankedAlone = 128;
inline constexpr int64_t kMaxRowsRankedAlone =
    kMaxRankingElements / kMinRowRankedAlone;
void PlanRankingTiles(Program* program);

// Sets the pitch and size of the states of `outputs` results.
void SizeStates(int64_t outputs, Program* program);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_PLANNER_H_
