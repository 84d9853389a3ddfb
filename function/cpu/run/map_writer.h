// The last step of a map op: a tile's results, converted and put in place.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_MAP_WRITER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_MAP_WRITER_H_

#include "function/cpu/run/job.h"
#include "function/cpu/run/tile_reader.h"

namespace axisfold::internal {

// If the tile spans the reduced extent, the states are scratch; otherwise they
// are that extent's.
void MapTile(const Job& job, const Place& place, const States& states,
             TileScratch* scratch);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_MAP_WRITER_H_
