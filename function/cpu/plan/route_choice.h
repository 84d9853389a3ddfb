// The planner's third step, once tiles are cut: the loop that reads them.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_ROUTE_CHOICE_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_ROUTE_CHOICE_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "function/cpu/kernel.h"
#include "function/cpu/plan/tuning.h"

namespace axisfold::internal {

// What the choice of a loop goes by. A strip counts as one line.
struct TileShape {
  Layout layout;
  Source source = Source::kFirstCache;
  int64_t element_size = 1;
  int64_t outputs = 1;  // The most in any tile.
  int64_t length = 1;
  int64_t stride = 0;  // Bytes from line to line.

  bool is_in_place = false;
  // For columns: the lines are whole, and follow each other in memory.
  bool is_band = false;
  // For columns that are one plane with no table of lines, the narrowest tile's
  // width. Otherwise 0.
  int64_t least_plain_width = 0;
  bool spans_map = false;  // A map op's tile that spans the reduced extent.
};

inline Loop ChooseRowLoop(const LoopSet& loops, const TileShape& tile) {
  if (tile.spans_map && tile.length >= loops.min_overlapped_row &&
      tile.length <= loops.max_overlapped_row) {
    return Loop::kOverlappedRows;
  }
  if (tile.length >= loops.lanes && tile.length <= loops.max_batched_row &&
      tile.outputs >= loops.batch_rows) {
    return Loop::kRowBatches;
  }
  if (tile.length <= loops.max_short_row) return Loop::kShortRows;
  if (!loops.has_streams ||
      (loops.reads_ahead && tile.source != Source::kMemory)) {
    return tile.length <= loops.max_short_row_in_one_stream ? Loop::kShortRows
                                                            : Loop::kLongRows;
  }
  const bool goes_abreast =
      tile.outputs >= tuning::kMinRowsAbreast &&
      tile.length * tile.element_size < tuning::kMinPartedRowBytes;
  return goes_abreast ? Loop::kRowsAbreast : Loop::kRowsInParts;
}

inline Loop ChooseColumnLoop(const LoopSet& loops, const TileShape& tile) {
  if (tile.is_band) return Loop::kBands;
  const bool pairs_lines =
      loops.min_line_pair_width > 0 && tile.length >= tuning::kMinBandLines &&
      std::abs(tile.stride) <= tuning::kMaxLinePairStride &&
      tile.least_plain_width >= loops.min_line_pair_width;
  return pairs_lines ? Loop::kLinePairs : Loop::kColumns;
}

inline uint8_t ChooseLinesPerSweep(const LoopSet& loops,
                                   const TileShape& tile) {
  const bool streams_from_cache =
      tile.is_in_place && !tile.is_band && tile.source != Source::kMemory &&
      tile.outputs * tile.element_size >= tuning::kMinStreamBytes &&
      std::abs(tile.stride) < tuning::kLineBytes;
  if (!streams_from_cache) return loops.most_lines_per_sweep;
  const uint8_t wanted = tile.stride >= tuning::kMinTwoLineSweepStride ? 2 : 4;
  return std::max(wanted, loops.least_lines_per_sweep);
}

inline Route ChooseRoute(const LoopSet& loops, const TileShape& tile) {
  if (tile.layout == Layout::kRows) {
    return {ChooseRowLoop(loops, tile), tile.source};
  }
  if (tile.layout == Layout::kColumns) {
    return {ChooseColumnLoop(loops, tile), tile.source,
            ChooseLinesPerSweep(loops, tile)};
  }
  const bool transposes =
      tile.element_size >= 4 && tile.length * tile.element_size >= 16;
  return {transposes ? Loop::kTransposedRecords : Loop::kInterleavedRecords,
          tile.source};
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_ROUTE_CHOICE_H_
