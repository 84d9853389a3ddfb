// How a Problem is to be run. The planner returns it whole, and nothing changes
// it or decides any of it again. It points into its problem.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_

#include <cstdint>
#include <string>

#include "function/cpu/kernel.h"
#include "function/cpu/ops/rank.h"
#include "function/cpu/plan/partition.h"
#include "function/problem/problem.h"

namespace axisfold::internal {

// The most elements in a tile that has flags.
inline constexpr int64_t kMaxMaskedElements = 4096;
inline constexpr int64_t kMaxOffsets = 512;
// The most tasks of select_above, which keeps their counts on the stack.
inline constexpr int64_t kMaxSelectingTasks = 64;

enum class KernelKind : uint8_t {
  kNone,
  kTuned,
  kGeneral,
  kEigen,
  kCopy,
  kHost
};

struct KernelChoice {
  // Null for topk, select_above and scans, which keep no states.
  const Kernel* kernel = nullptr;
  KernelKind kind = KernelKind::kNone;
  DType tile_dtype = DType::kFloat32;
  // The zero point is taken off while packing, not from the result.
  bool dequantizes_tiles = false;
  // Finish rounds straight to float32.
  bool finishes_float32 = false;
  // What Finish writes has the results' types.
  bool finishes_result_types = false;
  // The result of no elements is NaN, which the walk fills in.
  bool fills_empty = false;
  // If set, it counts each output's included elements, as the sum of its flags.
  const Kernel* counter = nullptr;
  uint64_t neutral = 0;  // The bits that a left-out element is given.
};

enum class Packing : uint8_t {
  kNone,    // Tiles are read in the caller's memory.
  kCopied,  // They are copied to a buffer, and converted on the way.
  kMasked,  // And left-out elements are replaced, and flagged.
};

// The routes for the two sizes that a part can have.
struct Routes {
  Route usual;
  Route last;
};

// Ways for a tile in the caller's memory to span several short axes.
struct Joins {
  // This many short lines of a column tile are read as one strip. A power of
  // two.
  int64_t lines_per_strip = 1;
  // A short innermost axis that was taken out of the reduced space. Each output
  // has this many adjacent columns, which are merged afterwards.
  int64_t columns_per_output = 1;
  // For Tile::line_offsets and plane_offsets.
  int64_t num_line_offsets = 0;
  int64_t num_plane_offsets = 0;
};

// What one thread needs for a fold, in bytes.
struct BufferSizes {
  int64_t states = 0;
  int64_t scratch = 0;  // For each of TileScratch's values and staging.
  int64_t flags = 0;
};

// How threads may share the work. Whatever changes a result's bits depends on
// the problem alone.
struct Sharing {
  int64_t cost = 0;  // In bytes that could be read from cache meanwhile.
  int64_t tasks = 1;
  // Each block's parts are dealt into this many splits, which are reduced apart
  // and then merged in order.
  int64_t splits = 1;
  int64_t workspace_bytes = 0;
};

struct StateLayout {
  int64_t pitch = 0;
  int64_t bytes = 0;  // Of one block.
};

// For topk.
struct RankingPlan {
  int64_t list_capacity = 0;  // Of each task's candidates.
  // For Loop::kRankChunks: a power of two, and the max or min kernel with its
  // route through the chunks.
  int64_t chunk_length = 0;
  const Kernel* chunk_kernel = nullptr;
  Route chunk_route;
  RowRanker rank_quads = nullptr;  // For Loop::kRankQuads.
};

struct Schedule {
  explicit Schedule(const Problem& problem)
      : blocks(problem.kept), parts(problem.reduced) {}

  const Kernel& kernel() const { return *choice.kernel; }
  Loop loop() const { return routes.usual.loop; }
  Layout layout() const { return LayoutOf(loop()); }
  bool is_packed() const { return packing != Packing::kNone; }
  // The space that a tile's lines run along, and the one that they step across.
  const Partition& along() const {
    return layout() == Layout::kColumns ? blocks : parts;
  }
  const Partition& across() const {
    return layout() == Layout::kColumns ? parts : blocks;
  }
  const Route& RouteOf(const Routes& both, const Piece& part) const {
    return part.size == parts.usual_piece_size() ? both.usual : both.last;
  }

  KernelChoice choice;
  Packing packing = Packing::kNone;
  // A tile of that input already lies in memory as it would when packed.
  bool is_dense[kNumInputs] = {};
  Routes routes;
  Routes counter_routes;

  Partition blocks;
  Partition parts;
  Joins joins;
  StateLayout states;
  // Each tile gives final results, with nothing to merge.
  bool tiles_span_extent = false;
  // Results go straight to the output, with no conversion or scattering.
  bool writes_in_place = false;
  bool is_one_tile = false;  // Of a reduction, and spanning its extent.
  BufferSizes buffers;

  Sharing sharing;
  RankingPlan ranking;
  int64_t offsets[kMaxOffsets];  // Of the lines, and then of the planes.
};

// One line, for people and for tests.
std::string Describe(const Problem& problem, const Schedule& schedule);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_
