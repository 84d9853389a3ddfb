#include "function/cpu/plan/planner.h"

#include <algorithm>

#include "function/cpu/plan/kernel_choice.h"
#include "function/cpu/plan/route_choice.h"
#include "function/cpu/plan/tiler.h"
#include "function/cpu/plan/tuning.h"

namespace axisfold::internal {
namespace {

// An Accumulator's results are finished this many at a time, which fits a
// TileScratch.
constexpr int64_t kFinishedAtOnce = 1024;

StateLayout LayOutStates(const KernelChoice& choice, int64_t outputs) {
  const int64_t padded = RoundUp(outputs, kMaxLanes);
  // The extra line keeps fields from sharing cache sets.
  const int64_t pitch = padded * choice.kernel->field_size + 64;
  return {pitch,
          pitch * choice.kernel->fields + (choice.counter ? padded * 8 : 0)};
}

// Sets the tile's length.
void ChooseRoutes(const LoopSet& loops, const Schedule& schedule,
                  TileShape* tile, Routes* routes) {
  const int64_t lines = schedule.joins.lines_per_strip;
  tile->length = Shift(schedule.parts.usual_piece_size(), lines);
  routes->usual = routes->last = ChooseRoute(loops, *tile);
  if (schedule.parts.num_pieces() == 1) return;
  tile->length = Shift(schedule.parts.last_piece_size(), lines);
  routes->last = ChooseRoute(loops, *tile);
}

void ChooseLoops(const Problem& problem, const Cut& cut, Schedule* schedule) {
  const Partition& blocks = schedule->blocks;
  const Joins& joins = schedule->joins;
  const int64_t columns = joins.columns_per_output * joins.lines_per_strip;
  TileShape tile{cut.layout, LikelySource(problem, schedule->packing),
                 SizeOf(schedule->choice.tile_dtype),
                 blocks.max_piece_size() * columns};
  tile.spans_map = problem.is_map() && schedule->parts.num_pieces() == 1;
  if (cut.layout == Layout::kColumns) {
    tile.is_in_place = !schedule->is_packed();
    tile.stride = tile.is_in_place ? schedule->parts.axis(0).stride[kX] *
                                         joins.lines_per_strip
                                   : tile.outputs * tile.element_size;
    tile.is_band = cut.is_band;
    if (joins.num_line_offsets + joins.num_plane_offsets == 0 &&
        !blocks.is_narrowed()) {
      tile.least_plain_width = columns * std::min(blocks.usual_piece_size(),
                                                  blocks.last_piece_size());
    }
  }
  ChooseRoutes(schedule->kernel().loops, *schedule, &tile, &schedule->routes);
  if (const Kernel* counter = schedule->choice.counter) {
    TileShape flags{cut.layout, Source::kFirstCache, 1, tile.outputs};
    ChooseRoutes(counter->loops, *schedule, &flags, &schedule->counter_routes);
  }
}

void ShareOut(const Problem& problem, Schedule* schedule) {
  Sharing& sharing = schedule->sharing;
  const int64_t blocks = schedule->blocks.num_pieces();
  const int64_t parts = schedule->parts.num_pieces();
  const int packing_cost = schedule->packing == Packing::kMasked   ? 3
                           : schedule->packing == Packing::kCopied ? 1
                                                                   : 0;
  sharing.cost = Elements(problem) * SizeOf(schedule->choice.tile_dtype) *
                 (schedule->kernel().cost + packing_cost);
  if (parts > 1 && blocks < tuning::kWantedTasks) {
    const int64_t wanted =
        std::min(tuning::kWantedTasks, sharing.cost / tuning::kMinSplitCost);
    sharing.splits = std::clamp<int64_t>(wanted / blocks, 1, parts);
  }
  if (sharing.splits > 1) {
    sharing.tasks = blocks * sharing.splits;
    sharing.workspace_bytes = sharing.tasks * schedule->states.bytes;
  } else if (blocks > 1) {
    sharing.tasks = std::clamp<int64_t>(sharing.cost / tuning::kMinTaskCost, 1,
                                        std::min(blocks, tuning::kMaxTasks));
  }
}

void NoteDenseInputs(const Problem& problem, Schedule* schedule) {
  const Partition& along = schedule->along();
  const Partition& across = schedule->across();
  for (const Operand input : {kX, kY}) {
    if (!problem.has(input)) continue;
    const int64_t size = SizeOf(problem.dtype(input));
    schedule->is_dense[input] =
        along.PiecesHaveStride(input, size) &&
        (across.max_piece_size() == 1 ||
         (along.usual_piece_size() == along.last_piece_size() &&
          across.PiecesHaveStride(input, along.max_piece_size() * size)));
  }
}

BufferSizes SizeBuffers(const Problem& problem, const Schedule& schedule) {
  const int64_t outputs = schedule.blocks.max_piece_size();
  BufferSizes sizes{schedule.states.bytes};
  if (!schedule.tiles_span_extent) sizes.scratch = schedule.states.bytes;
  // No element or result is wider than 8 bytes, and there are up to two
  // results. A batch writes its counts from there.
  if (problem.is_batch() || (!schedule.writes_in_place && !problem.is_map())) {
    sizes.scratch = std::max(sizes.scratch, 16 * outputs);
  }
  if (schedule.is_packed()) {
    const int64_t elements = outputs * schedule.parts.max_piece_size();
    // A map's results have padded lines.
    sizes.scratch =
        problem.is_map() ? kTileBytes : std::max(sizes.scratch, 8 * elements);
    if (schedule.packing == Packing::kMasked) sizes.flags = elements;
    if (schedule.sharing.splits > 1) sizes.states *= 2;
  } else if (schedule.joins.lines_per_strip > 1) {
    sizes.flags = 2 * tuning::kMinStripBytes;
  }
  sizes.scratch = std::min(sizes.scratch, kTileBytes);
  return sizes;
}

// Everything after the choice of a kernel.
void PlanFolding(const Problem& problem, Schedule* schedule) {
  Cut cut;
  if (!TryDirectTiles(problem, schedule, &cut)) {
    CutPackedTiles(problem, schedule, &cut);
  }
  ChooseLoops(problem, cut, schedule);
  if (schedule->is_packed()) NoteDenseInputs(problem, schedule);

  const Joins& joins = schedule->joins;
  schedule->states = LayOutStates(
      schedule->choice,
      StatesFor(schedule->blocks.max_piece_size() * joins.columns_per_output,
                joins.lines_per_strip));
  schedule->tiles_span_extent =
      schedule->parts.num_pieces() == 1 && joins.lines_per_strip == 1 &&
      joins.columns_per_output == 1 && !problem.is_batch();
  schedule->writes_in_place = schedule->choice.finishes_result_types &&
                              schedule->blocks.PiecesHaveStride(kOut, 1);
  schedule->is_one_tile = schedule->tiles_span_extent &&
                          schedule->blocks.num_pieces() == 1 &&
                          !problem.is_map();
  ShareOut(problem, schedule);
  schedule->buffers = SizeBuffers(problem, *schedule);
}

}  // namespace

Schedule PlanSchedule(const Problem& problem) {
  Schedule schedule(problem);
  if (!problem.has_work()) return schedule;
  if (problem.op.form == OpForm::kTopK || problem.op.form == OpForm::kSelect) {
    PlanRanking(problem, &schedule);
    NoteDenseInputs(problem, &schedule);
  } else {
    ChooseKernel(problem, problem.leaves_out(), &schedule.choice);
    PlanFolding(problem, &schedule);
  }
  return schedule;
}

Schedule PlanSchedule(const Problem& problem, const Kernel& kernel) {
  Schedule schedule(problem);
  if (!problem.has_work()) return schedule;
  ChooseHostKernel(problem, kernel, &schedule.choice);
  PlanFolding(problem, &schedule);
  return schedule;
}

Schedule PlanFinishing(const Problem& problem) {
  Schedule schedule(problem);
  ChooseKernel(problem, /*masked=*/true, &schedule.choice);
  schedule.blocks.Cut(kFinishedAtOnce);
  schedule.states = LayOutStates(schedule.choice, problem.num_results);
  schedule.writes_in_place = schedule.choice.finishes_result_types;
  return schedule;
}

Schedule PlanScan(const Scan& scan, int64_t max_tile_size) {
  Schedule schedule(scan);
  schedule.routes.usual.loop = schedule.routes.last.loop = Loop::kScan;
  if (!scan.has_work()) return schedule;
  schedule.packing = Packing::kCopied;
  schedule.choice.tile_dtype = scan.dtype();
  schedule.parts.Cut(std::min(
      std::max(tuning::kScanCrossExtent, max_tile_size / scan.kept.size()),
      max_tile_size));
  schedule.blocks.Cut(max_tile_size / schedule.parts.max_piece_size());
  NoteDenseInputs(scan, &schedule);

  Sharing& sharing = schedule.sharing;
  for (const Operand input : {kX, kY}) {
    if (scan.has(input)) sharing.cost += scan.inputs[input].spec->dense_bytes();
  }
  const int64_t tiles =
      schedule.blocks.num_pieces() * schedule.parts.num_pieces();
  sharing.tasks = std::clamp<int64_t>(sharing.cost / tuning::kMinScanTaskCost,
                                      1, std::min(tiles, tuning::kMaxTasks));
  return schedule;
}

}  // namespace axisfold::internal
