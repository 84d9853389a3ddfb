// A reduction, fully decided: what a ReducePlan holds, and what the named
// functions build on the stack. Compiling is pure, and allocates nothing.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/reduce_plan.h"
#include "function/cpu/kernel.h"
#include "function/problem/space.h"
#include "function/problem/validate.h"
#include "sdk/geometry.h"

namespace axisfold::internal {

// The most elements in a tile with a mask.
inline constexpr int64_t kMaxMaskedElements = 4096;

inline constexpr int64_t kMaxOffsets = 512;
inline constexpr int64_t kMaxBlocksInTurn = 8;

struct Program {
  Program() {}  // Not defaulted, so that `Program{}` does not clear the arrays.

  const OpInfo& op() const { return InfoOf(descriptor->op); }
  bool has_work() const { return num_results > 0; }

  // These outlive the program.
  const ReduceDescriptor* descriptor = nullptr;
  const TensorSpec* x = nullptr;
  const TensorSpec* where = nullptr;

  // Set before compiling: the states go to an Accumulator, so an empty extent
  // is no error yet.
  bool is_batch = false;

  Signature signature;
  int64_t num_results = 0;
  Footprint x_bytes;
  Footprint where_bytes;
  Spaces spaces;

  // Null for topk and select_above, which keep lists rather than states.
  const Kernel* kernel = nullptr;
  uint64_t neutral = 0;  // The bits that a left-out element is given.
  // If topk first finds the best element in each chunk of a row: its length, a
  // power of two, and the max or min kernel.
  int64_t chunk_length = 0;
  const Kernel* chunk_kernel = nullptr;
  DType tile_dtype = DType::kFloat32;
  // Tiles come with `keep`: because of a mask, skip_nan or an empty extent.
  bool masked = false;
  // And states come with the number of elements that were kept.
  bool counts_kept = false;
  // The zero point is taken off while packing, not from the result.
  bool dequantizes_tiles = false;
  // Finish can write these results to the output as they are.
  bool finishes_in_place = false;
  bool finishes_float32 = false;

  Layout layout = Layout::kRows;
  bool packed = false;
  TileHints hints;
  // Each tile gives final results, with nothing to merge.
  bool tiles_span_extent = false;
  bool is_one_tile = false;  // And there is only one.
  // This many short lines of a column tile are read as one. A power of two.
  int64_t lines_per_strip = 1;
  // A short innermost axis that was taken out of the reduced space. Each output
  // has this many adjacent columns, which are merged afterwards.
  int64_t columns_per_output = 1;
  // For Tile::line_offsets and plane_offsets, if a piece spans several runs.
  int64_t num_line_offsets = 0;
  int64_t num_plane_offsets = 0;
  // Runs of reduced pieces that are reduced apart, and then merged in order.
  // It depends on the shape alone, so that threads change no bit.
  int64_t splits = 1;
  // So many neighbouring blocks take turns, a tile each, which needs their
  // states in the workspace. Prefetchers run on past the end of a tile's lines,
  // and this uses what they fetch before it is evicted.
  int64_t blocks_in_turn = 1;
  int64_t state_pitch = 0;
  int64_t state_bytes = 0;       // Of one block: one piece of the kept space.
  int64_t cost = 0;              // In bytes read from cache.
  int64_t offsets[kMaxOffsets];  // Of the lines, and then of the planes.
};

// The addresses of one run's operands, which have been checked.
struct Addresses {
  const std::byte* x = nullptr;
  const std::byte* where = nullptr;
  std::byte* results[2] = {};
};

// Fills in a fresh `program`.
Status Compile(const ReduceDescriptor& descriptor, const TensorSpec& x,
               const TensorSpec* where, Program* program);

// Chooses the kernel, and how its results reach the output. Part of Compile.
void ChooseKernel(Program* program);

// Checks that the inputs have memory, and notes their addresses.
Status BindInputs(const Program& program, const TensorView& x,
                  const TensorView* where, Addresses* addresses);

// Checks the outputs against the results and the bound inputs, and notes their
// addresses.
Status BindOutputs(const Program& program, const Operands& operands,
                   Addresses* addresses);

// Checks the outputs, and runs. The inputs have the program's specs.
Status Execute(const Program& program, const Operands& operands,
               const RunContext& context);

int64_t WorkspaceBytes(const Program& program);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_SCHEDULE_H_
