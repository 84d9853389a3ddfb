// Presents any piece of any view as a Tile. Odd strides, rare types, masks and
// skip_nan all end here, so that kernels need no variants for them.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_

#include <cstddef>
#include <cstdint>

#include "function/cpu/kernel.h"
#include "function/cpu/plan/schedule.h"
#include "function/cpu/run/box.h"

namespace axisfold::internal {

// Room for a packed tile or a block's states, with slack on either side.
class TileBuffer {
 public:
  std::byte* data() { return bytes_ + kMaxLanes; }
  const std::byte* end() const { return bytes_ + sizeof(bytes_); }

 private:
  alignas(64) std::byte bytes_[kTileBytes + 8 * kMaxLanes];
};

// One thread's buffers for reading tiles and writing results.
struct TileScratch {
  TileBuffer values;
  TileBuffer staging;  // Free again when Read returns.
  alignas(64) uint8_t keep[kMaxMaskedElements + 2 * kMaxLanes];
};

class TileReader {
 public:
  TileReader(const Program& program, const Addresses& addresses,
             TileScratch* scratch)
      : program_(program), addresses_(addresses), scratch_(*scratch) {}

  // A piece of the kept space by a piece of the reduced one. A packed tile
  // lasts until the next call.
  Tile Read(const Piece& block, const Piece& part) {
    if (program_.packed) return Pack(block, part);
    const Spaces& spaces = program_.spaces;
    const Space& across =
        program_.layout == Layout::kColumns ? spaces.reduced : spaces.kept;
    Tile tile{addresses_.x + spaces.origin.x + block.offset.x + part.offset.x,
              across.run(0).stride.x, block.size * program_.columns_per_output,
              part.size, program_.layout};
    tile.hints = program_.hints;
    if (program_.num_line_offsets > 0) tile.line_offsets = program_.offsets;
    if (program_.num_plane_offsets > 0) {
      tile.plane_offsets = program_.offsets + program_.num_line_offsets;
      tile.plane_size =
          spaces.kept.extent(block, 0) * program_.columns_per_output;
    }
    return tile;
  }

 private:
  Tile Pack(const Piece& block, const Piece& part);
  // Returns where the values are. Masking copies them anyway, so for a masked
  // tile that may be the input itself.
  const std::byte* PackValues(const Piece& block, const Piece& part);
  void PackMask(const Piece& block, const Piece& part, uint8_t* keep);

  const Program& program_;
  const Addresses& addresses_;
  TileScratch& scratch_;
};

// The copy from a tile's place in an operand, whose strides are in units of
// `scale` bytes, to a buffer of `size`-byte elements with `pitch` to a line.
Box TileBox(const Program& program, const Piece& block, const Piece& part,
            int64_t Offsets::*operand, int64_t scale, int64_t size,
            int64_t pitch);

inline int64_t LineWidth(const Program& program, const Piece& block,
                         const Piece& part) {
  return program.layout == Layout::kRows ? part.size : block.size;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_TILE_READER_H_
