// Two ways to fill vectors where the innermost axes are short. Both give each
// output several columns of a wider tile, and then merge those columns' states.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_NARROW_COLUMNS_H_
#define AXISFOLD_FUNCTION_CPU_RUN_NARROW_COLUMNS_H_

#include "function/cpu/run/job.h"
#include "function/cpu/run/tile_reader.h"

namespace axisfold::internal {

// Reduces a dense column tile, Joins::lines_per_strip lines at a time.
void ReduceInStrips(const Job& job, const Tile& tile, const States& states,
                    TileScratch* scratch);

// Merges each output's Joins::columns_per_output states into one.
void MergeColumns(const Schedule& schedule, int64_t outputs,
                  const States& states);

// Turns positions along a tile into positions along what it was cut from.
void Reindex(const States& states, int64_t outputs, int64_t first,
             int64_t step);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_NARROW_COLUMNS_H_
