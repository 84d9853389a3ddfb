// The last step of a reduction: finishes a block's states, converts them to the
// requested types, and puts them in their places in the output.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_

#include "function/cpu/run/job.h"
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
  explicit ResultWriter(const Job& job) : job_(job) {}

  void Write(const Piece& block, const States& states,
             TileScratch* scratch) const override {
    Finish(block, nullptr, states, scratch);
  }

  // Reads, reduces and writes a block whose tile spans the reduced extent. The
  // states are scratch.
  void WriteFromTile(const Piece& block, const States& states,
                     TileScratch* scratch) const;

  // The same if that is the only tile. A small input costs little more
  // than the calls around it, so it skips the walk.
  void WriteFromOnlyTile() const;

 private:
  Finishing FinishingFor(const Piece& block, const States& states,
                         TileScratch* scratch) const;
  // Finishes `tile`, or the states if that is null.
  void Finish(const Piece& block, const Tile* tile, const States& states,
              TileScratch* scratch) const;
  void FillEmptyResults(const Finishing& finishing) const;
  void ConvertAndScatter(const Piece& block, const Finishing& finishing,
                         TileScratch* scratch) const;

  DType FinishedType(int result) const {
    return job_.schedule.choice.finishes_float32
               ? DType::kFloat32
               : job_.schedule.kernel().results[result];
  }

  const Job& job_;
};

// Copies a block's dense `values` to their places in `output`.
void ScatterBlock(const Job& job, const Piece& block, int size,
                  const std::byte* values, std::byte* output);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_RESULT_WRITER_H_
