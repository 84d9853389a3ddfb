// The seam between the driver and the CPU back ends. The driver knows shapes
// and strides, and no op. A kernel knows one op on one type, and sees only
// two-dimensional tiles.

#ifndef AXISFOLD_FUNCTION_CPU_KERNEL_H_
#define AXISFOLD_FUNCTION_CPU_KERNEL_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/dtype.h"
#include "axisfold/reduce_descriptor.h"

namespace axisfold::internal {

// The widest vector of any target, in bytes and so also in lanes.
inline constexpr int64_t kMaxLanes = 64;
// The size of a packed tile, and of one tile's states: half an L1 cache.
inline constexpr int64_t kTileBytes = 16 << 10;

enum class Layout : uint8_t {
  kRows,     // [outputs, length]: each output's elements are adjacent.
  kColumns,  // [length, outputs]: neighbouring outputs are adjacent.
  kRecords,  // Short rows in the caller's memory, at least `lanes` of them.
};

// Where a tile is likely to be found, to judge by the input's size.
enum class Source : uint8_t { kFirstCache, kOuterCache, kMemory };

// These may change the order of operations, so all tiles of a reduction share
// them.
struct TileHints {
  // No tile has four rows, which could be read side by side.
  bool has_few_rows = false;
  // Column tiles have long lines, near each other, that are likely in cache.
  bool streams_from_cache = false;
  Source source = Source::kFirstCache;
  // Column tiles have many lines, one after the other in memory, and none wider
  // than Kernel::max_band_width.
  bool is_band = false;
};

// `length` elements for each of `outputs` results; neither is zero.
//
// A tile in the caller's memory has any alignment, and lines of at least
// Kernel::lanes elements. A packed tile is dense and aligned, may be
// overwritten, and has kMaxLanes readable bytes on either side.
struct Tile {
  int64_t lines() const {
    return layout == Layout::kColumns ? length : outputs;
  }
  int64_t width() const {
    return layout == Layout::kColumns ? outputs : length;
  }
  int64_t line_offset(int64_t i) const {
    return __builtin_expect(line_offsets != nullptr, 0) ? line_offsets[i]
                                                        : i * stride;
  }
  const std::byte* line(int64_t i) const { return data + line_offset(i); }
  int64_t plane_outputs() const { return plane_offsets ? plane_size : outputs; }
  const std::byte* plane(int64_t i) const {
    return plane_offsets ? data + plane_offsets[i] : data;
  }

  const std::byte* data;
  int64_t stride;  // Bytes from line to line.
  int64_t outputs;
  int64_t length;
  Layout layout;
  // If elements may be left out, the tile is packed, and this has one byte per
  // element: zero where the element was replaced by Kernel::neutral.
  const uint8_t* keep = nullptr;

  TileHints hints = {};

  // The rest lets a reduction's tile in the caller's memory span more axes.
  // If set, this replaces `stride`, in rows or columns.
  const int64_t* line_offsets = nullptr;
  // If set, columns or records come in planes of `plane_size` outputs, each of
  // them laid out as a whole tile would be.
  const int64_t* plane_offsets = nullptr;
  int64_t plane_size = 0;
};

// Where a map op puts a tile's results, in the tile's layout and type. Each
// line has room for at least Kernel::lanes elements.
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

class Kernel {
 public:
  // Sets the states to the reduction of `tile`. For an op with an index, field
  // 1 is an int64 position along the tile, or -1. An output's bits may depend
  // on its own elements, the layout, the length, the hints and the caller's
  // strides, and on nothing else. With `keep` and `uses_counts`, the field
  // after the last holds each output's int64 count.
  virtual void Reduce(const Tile& tile, const States& states) const = 0;

  // Takes `from` into `into`. They do not overlap.
  virtual void Merge(const States& into, const States& from,
                     int64_t outputs) const = 0;

  // Whether no later element can change these states' results.
  virtual bool IsSettled(const States&, int64_t /*outputs*/) const {
    return false;
  }

  // For reductions.
  virtual void Finish(const States&, const Finishing&) const {}
  // The same for a tile that spans the reduced extent; the states are scratch.
  __attribute__((noinline)) virtual void ReduceAndFinish(
      const Tile& tile, const States& states,
      const Finishing& finishing) const {
    Reduce(tile, states);
    Finish(states, finishing);
  }

  // For map ops: the results for `tile`, given the whole extent's states.
  virtual void Map(const Tile&, const States&, const ReduceDescriptor&,
                   MapTarget) const {}
  // The same for a tile that spans the reduced extent; the states are scratch.
  virtual void ReduceAndMap(const Tile& tile, const States& states,
                            const ReduceDescriptor& descriptor,
                            MapTarget target) const {
    Reduce(tile, states);
    Map(tile, states, descriptor, target);
  }

  // The type of tiles. The driver converts any other input while packing.
  DType input = DType::kFloat64;
  // What Finish writes. The driver converts that to the requested types.
  DType results[2] = {};
  // Finish can round straight to float32, which saves that conversion.
  bool finishes_float32 = false;
  // A short sum has no more bits than that, so it may be narrowed from there.
  bool sums_in_float32 = false;
  // The bits of an `input` element that changes no result.
  uint64_t neutral = 0;

  int fields = 1;
  int field_size = 8;

  // The longest tiles that neither overflow nor round too much.
  int64_t max_row_length = int64_t{1} << 20;
  int64_t max_column_length = int64_t{1} << 20;

  int lanes = 1;
  // Shorter rows are faster transposed. At least `lanes`.
  int min_row_length = 1;
  bool uses_counts = true;  // Of kept elements, in a masked tile.
  // Records are dense, with 2 to 4 elements, or at any stride, with from 16
  // bytes to this many elements. Zero if the kernel takes none.
  int max_record_length = 0;
  int max_band_width = 0;      // See TileHints::is_band.
  bool needs_packing = false;  // Takes packed tiles only.
  bool rereads = false;        // Its passes over a tile gain from a small one.
  int cost = 1;                // Time, in units of reading the tile.

 protected:
  ~Kernel() = default;  // Kernels are static, and live for ever.
};

// Each returns null if the back end lacks the op.
const Kernel* FindEigenKernel(ReduceOp op, DType dtype);

struct KernelRequest {
  ReduceOp op;
  DType dtype;
  bool masked = false;  // Tiles come with `keep`.
  int p = 2;
  bool has_float64_result = true;
};
const Kernel* FindSimdKernel(const KernelRequest& request);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_KERNEL_H_
