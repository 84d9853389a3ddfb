// The seam between the walk and the ops. The walk knows shapes and strides, and
// no op. A kernel knows one op on one type, and sees only tiles.

#ifndef AXISFOLD_FUNCTION_CPU_KERNEL_H_
#define AXISFOLD_FUNCTION_CPU_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/dtype.h"
#include "axisfold/reduce_descriptor.h"
#include "function/cpu/tile.h"

namespace axisfold::internal {

// Where a map op puts a tile's results, in the tile's layout and type. Each
// line has room for at least a vector.
struct MapTarget {
  std::byte* data;
  int64_t stride;
};

// Partial results, as one array per field, so that loops over them vectorise.
// The arrays are padded to a multiple of kMaxLanes elements.
struct States {
  template <typename T>
  T* field(int index) const {
    return reinterpret_cast<T*>(data + index * pitch) + first;
  }
  States From(int64_t output) const { return {data, pitch, first + output}; }

  std::byte* data;
  int64_t pitch;  // Bytes from field to field.
  int64_t first = 0;
};

// The most outputs in a tile, for a kernel with this much state for each.
constexpr int64_t MaxOutputsFor(int64_t state_bytes) {
  return kTileBytes / state_bytes;
}

// What Kernel::Finish needs beside the states.
struct Finishing {
  int64_t count(int64_t i) const { return counts ? counts[i] : common_count; }

  int64_t outputs;
  // How many elements each state has taken in: `counts`, unless that is null.
  const int64_t* counts;
  int64_t common_count;
  const ReduceDescriptor* descriptor;
  // Dense, at any alignment, of types Kernel::results or, if set, float32.
  void* results[2];
  bool as_float32;
};

// The loops that a kernel has, and the tiles that each can take. The planner
// chooses within these. Lengths and widths count elements, and a limit of zero
// means that the kernel lacks the loop.
struct LoopSet {
  bool is_tuned = false;
  int lanes = 1;
  // Shorter rows are faster transposed. At least `lanes`.
  int min_row_length = 1;
  // The longest tiles that neither overflow nor round too much.
  int max_row_length = 1 << 20;
  int max_column_length = 1 << 20;

  int max_batched_row = 0;
  int batch_rows = 0;  // The fewest rows that fill a batch.
  int max_short_row = 1 << 20;
  int max_short_row_in_one_stream = 0;  // If that is more.
  int min_overlapped_row = 0;
  int max_overlapped_row = 0;
  bool has_streams = false;  // Loop::kRowsAbreast and kRowsInParts.
  // Whether it prefetches so well that one stream is best from cache.
  bool reads_ahead = false;

  int max_record_length = 0;
  int max_band_width = 0;
  int min_line_pair_width = 0;  // 0 without Loop::kLinePairs.
  // For Route::lines_per_sweep: the most and the least that it has a loop for.
  uint8_t most_lines_per_sweep = 8;
  uint8_t least_lines_per_sweep = 8;

  bool needs_packing = false;  // Takes packed tiles only.
  bool rereads = false;        // Its passes over a tile gain from a small one.
};

class Kernel {
 public:
  // Sets the states to the reduction of `tile`. For an op with an index, field
  // 1 is an int64 position along the tile, or -1. An output's bits may depend
  // on its own elements, the route, the length and the caller's strides, and on
  // nothing else. If the tile has flags and the schedule counts them, the field
  // after the last holds each output's int64 count.
  virtual void Reduce(const Tile& tile, const States& states) const = 0;

  // Takes `from` into `into`. They do not overlap.
  virtual void Merge(const States& into, const States& from,
                     int64_t outputs) const = 0;

  // Whether no later element can change these states' results.
  virtual bool IsSettled(const States&, int64_t /*outputs*/) const {
    return false;
  }

  // For reductions. Where the result of no elements is NaN, the walk writes it.
  virtual void Finish(const States&, const Finishing&) const {}
  // The same for a tile that spans the reduced extent; the states are scratch.
  __attribute__((noinline)) virtual void ReduceAndFinish(
      const Tile& tile, const States& states,
      const Finishing& finishing) const {
    Reduce(tile, states);
    Finish(states, finishing);
  }

  // For map ops: the results for `tile`, given the whole extent's states. A
  // left-out element gets its right result, or else all of its row is NaN.
  virtual void Map(const Tile&, const States&, const ReduceDescriptor&,
                   MapTarget) const {}
  // The same for a tile that spans the reduced extent; the states are scratch.
  virtual void ReduceAndMap(const Tile& tile, const States& states,
                            const ReduceDescriptor& descriptor,
                            MapTarget target) const {
    Reduce(tile, states);
    Map(tile, states, descriptor, target);
  }

  // The type of tiles. The walk converts any other input while packing.
  DType input = DType::kFloat64;
  // What Finish writes. The walk converts that to the requested types.
  DType results[2] = {};
  // Finish can round straight to float32, which saves that conversion.
  bool finishes_float32 = false;
  // A short sum has no more bits than that, so it may be narrowed from there.
  bool sums_in_float32 = false;
  // The bits of an `input` element that changes no result.
  uint64_t neutral = 0;

  int fields = 1;
  int field_size = 8;
  int cost = 1;  // Time, in units of reading the tile.
  LoopSet loops;

 protected:
  ~Kernel() = default;
};

// Kernels are constants, so that finding one constructs nothing.
template <typename KernelType, auto... kArguments>
inline constexpr KernelType kInstance{kArguments...};

struct KernelRequest {
  ReduceOp op;
  DType dtype;
  bool masked = false;  // Tiles come with flags.
  int p = 2;
  bool has_float64_result = false;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_KERNEL_H_
