// What a kernel is given to read, and the names of the loops that read it.

#ifndef AXISFOLD_FUNCTION_CPU_TILE_H_
#define AXISFOLD_FUNCTION_CPU_TILE_H_

#include <cstddef>
#include <cstdint>

namespace axisfold::internal {

// The widest vector of any target, in bytes and so also in lanes.
inline constexpr int64_t kMaxLanes = 64;
// The size of a packed tile, and of one tile's states: half an L1 cache.
inline constexpr int64_t kTileBytes = 16 << 10;

enum class Layout : uint8_t {
  kRows,     // [outputs, length]: each output's elements are adjacent.
  kRecords,  // Short rows in the caller's memory, at least a vector of them.
  kColumns,  // [length, outputs]: neighbouring outputs are adjacent.
};

// Grouped by layout, in Layout's order.
enum class Loop : uint8_t {
  kRowBatches,      // Rows of a few vectors, whose lanes are folded together.
  kShortRows,       // One row after the other.
  kLongRows,        // The same, in spans that join a wider total.
  kRowsAbreast,     // Several distant long rows at once.
  kRowsInParts,     // Several distant parts of one long row at once.
  kOverlappedRows,  // A map op's three passes, on three rows at once.
  kRankRows,        // topk, with each row in one tile.
  kRankQuads,       // The same for a few winners, by groups of four vectors.
  kRankParts,       // topk, along rows of several tiles.
  kRankChunks,      // The same, but only in chunks whose best element may win.
  kSelect,          // select_above.

  kInterleavedRecords,  // Dense rows of 2 to 4 elements.
  kTransposedRecords,   // Rows of 16 bytes or more, at any stride.

  kColumns,      // A few lines at a time, into partial results in memory.
  kBands,        // Narrow adjacent lines, into partial results in registers.
  kLinePairs,    // Bytes of two lines at once.
  kRankColumns,  // topk, for a vector of outputs at once.
  kScan,         // No kernel: the caller looks at the elements.
};

constexpr Layout LayoutOf(Loop loop) {
  return loop < Loop::kInterleavedRecords ? Layout::kRows
         : loop < Loop::kColumns          ? Layout::kRecords
                                          : Layout::kColumns;
}

constexpr bool IsLongRows(Loop loop) {
  return Loop::kLongRows <= loop && loop <= Loop::kRowsInParts;
}

// Where a tile is likely to be found, to judge by the input's size.
enum class Source : uint8_t { kFirstCache, kOuterCache, kMemory };

// How to read a tile, as the planner chose. It decides the order of operations.
struct alignas(4) Route {
  Loop loop = Loop::kShortRows;
  Source source = Source::kFirstCache;
  uint8_t lines_per_sweep = 8;  // For columns: 2, 4 or 8.
};

// `length` elements for each of `outputs` results; neither is zero.
//
// A tile in the caller's memory has any alignment, and lines of at least a
// vector. A packed tile is dense and aligned, may be overwritten, and has
// kMaxLanes readable bytes on either side.
struct Tile {
  Layout layout() const { return LayoutOf(route.loop); }
  int64_t lines() const {
    return layout() == Layout::kColumns ? length : outputs;
  }
  int64_t width() const {
    return layout() == Layout::kColumns ? outputs : length;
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
  Route route;
  // If elements may be left out, the tile is packed, and this has one flag per
  // element: zero where the element was replaced by a neutral one.
  const uint8_t* included = nullptr;

  // The rest lets a reduction's tile in the caller's memory span more axes.
  // If set, this replaces `stride`, in rows or columns.
  const int64_t* line_offsets = nullptr;
  // If set, columns or records come in planes of `plane_size` outputs, each of
  // them laid out as a whole tile would be.
  const int64_t* plane_offsets = nullptr;
  int64_t plane_size = 0;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_TILE_H_
