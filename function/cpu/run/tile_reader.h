// Presents any piece of any view as a Tile. Odd strides, rare types, masks and
// skip_nan all end here, so that kernels need no variants for them.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_

#include <cstddef>
#include <cstdint>

#include "function/cpu/run/box.h"
#include "function/cpu/run/job.h"

namespace axisfold::internal {

// Loops read and write whole vectors, a little outside what a buffer holds.
inline constexpr int64_t kBufferSlack = 16 * kMaxLanes;

// Room for a packed tile or a block's states, with slack on either side.
class TileBuffer {
 public:
  std::byte* data() { return bytes_ + kMaxLanes; }

 private:
  alignas(64) std::byte bytes_[kTileBytes + kBufferSlack];
};

// One thread's buffers for reading tiles and writing results.
struct TileScratch {
  std::byte* values;
  std::byte* staging;  // Free again when ReadTile returns.
  uint8_t* flags;
};

// Of the largest size.
class ScratchOnStack : public TileScratch {
 public:
  ScratchOnStack() {
    values = values_.data();
    staging = staging_.data();
    flags = flags_ + kMaxLanes;
  }
  ScratchOnStack(const ScratchOnStack&) = delete;
  ScratchOnStack& operator=(const ScratchOnStack&) = delete;

 private:
  TileBuffer values_;
  TileBuffer staging_;
  alignas(64) uint8_t flags_[kMaxMaskedElements + 2 * kMaxLanes];
};

// The copy from a tile's place in an operand, whose strides are in units of
// `scale` bytes, to a buffer of `size`-byte elements with `pitch` to a line.
Box TileBox(const Job& job, const Place& place, Operand operand, int64_t scale,
            int64_t size, int64_t pitch);

// A tile of x or y as dense elements of `dtype`. Returns where they are: in the
// input itself if it has them so, at any alignment, and otherwise in `target`.
// A conversion may need as much `staging` as the input's own elements take.
const std::byte* Gather(const Job& job, const Place& place, Operand input,
                        DType dtype, std::byte* staging, std::byte* target);

// A tile of the mask as one byte for each element, which is zero or not. It may
// need as much `staging` as the mask's own elements take.
void GatherFlags(const Job& job, const Place& place, std::byte* staging,
                 uint8_t* flags);

inline Tile TileInPlace(const Job& job, const Place& place) {
  const Schedule& schedule = job.schedule;
  const Joins& joins = schedule.joins;
  Tile tile{job.AddressOf(kX, place), schedule.across().axis(0).stride[kX],
            place.block.size * joins.columns_per_output, place.part.size,
            schedule.RouteOf(schedule.routes, place.part)};
  if (joins.num_line_offsets > 0) tile.line_offsets = schedule.offsets;
  if (joins.num_plane_offsets > 0) {
    tile.plane_offsets = schedule.offsets + joins.num_line_offsets;
    tile.plane_size =
        schedule.blocks.extent(place.block, 0) * joins.columns_per_output;
  }
  return tile;
}

Tile PackTile(const Job& job, const Place& place, TileScratch* scratch);

// A packed tile lasts until the scratch is used again.
inline Tile ReadTile(const Job& job, const Place& place, TileScratch* scratch) {
  return job.schedule.is_packed() ? PackTile(job, place, scratch)
                                  : TileInPlace(job, place);
}

// If the schedule counts included elements, puts the tile's counts after the
// kernel's fields.
inline void CountIncluded(const Job& job, const Place& place, const Tile& tile,
                          const States& states) {
  const Schedule& schedule = job.schedule;
  if (schedule.choice.counter == nullptr) return;
  schedule.choice.counter->Reduce(
      {reinterpret_cast<const std::byte*>(tile.included), tile.width(),
       tile.outputs, tile.length,
       schedule.RouteOf(schedule.counter_routes, place.part)},
      {states.data + schedule.kernel().fields * states.pitch, 0, states.first});
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_
