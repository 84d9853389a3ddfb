// The last step: finishes a block's states, converts them to the requested
// types, and puts them in their places in the output.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_

#include "function/cpu/kernel.h"
#include "function/cpu/plan/schedule.h"
#include "function/cpu/run/tile_reader.h"

namespace axisfold::internal {

// Receives each block's final states, from any thread.
class BlockSink {
 public:
  virtual void Write(const Piece& block, const States& states,
                     TileScratch* scratch) const = 0;

 protected:
  ~BlockSink() = default;
};

class ResultWriter final : public BlockSink {
 public:
  ResultWriter(const Program& program, const Addresses& addresses)
      : program_(program), addresses_(addresses) {}

  void Write(const Piece& block, const States& states,
             TileScratch* scratch) const override {
    Finish(block, nullptr, states, scratch);
  }

  // Reads, reduces and writes a block whose tile spans the reduced extent. The
  // states are scratch.
  void WriteFromTile(const Piece& block, const States& states,
                     TileScratch* scratch) const;

 private:
  // Finishes `tile`, or the states if that is null.
  void Finish(const Piece& block, const Tile* tile, const States& states,
              TileScratch* scratch) const;
  void ConvertAndScatter(const Piece& block, const Finishing& finishing,
                         TileScratch* scratch) const;

  const Program& program_;
  const Addresses& addresses_;
};

// For Program::is_one_tile. A small input costs little more than the calls
// around it, so it skips the driver.
void WriteOnlyTile(const Program& program, const Addresses& addresses);

// Copies a block's dense `values` to their places in `output`.
void ScatterBlock(const Program& program, const Piece& block, int size,
                  const std::byte* values, std::byte* output);

// Maps a tile into the output. If it spans the `whole` reduced extent, the
// states are scratch; otherwise they are that extent's.
void MapTile(const Program& program, const Addresses& addresses,
             const Piece& block, const Piece& part, const States& states,
             bool whole, TileScratch* scratch);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_
