// Presents the operands of a comparison as pairs of doubles. A double holds
// every element exactly but for large 64-bit integers; those are also
// subtracted as integers.

#ifndef AXISFOLD_FUNCTION_INSPECT_PAIR_READER_H_
#define AXISFOLD_FUNCTION_INSPECT_PAIR_READER_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "axisfold/inspect.h"
#include "function/inspect/ordered_reader.h"
#include "function/inspect/pair_errors.h"
#include "function/inspect/tile_walk.h"

namespace axisfold::internal {

// Checked, and all of one shape.
struct PairOperands {
  static StatusOr<PairOperands> Check(const TensorView& x,
                                      const TensorView& reference,
                                      const CompareOptions& options);

  bool are_integers() const {
    return !quantization && !IsFloat(x.dtype()) && !IsFloat(reference.dtype());
  }

  TensorView x;
  TensorView reference;
  std::optional<TensorView> where;
  std::optional<Quantization> quantization;
};

struct PairScratch {
  Pairs pairs;
  uint64_t integers[2][kMaxPairs];
  std::byte gathered[kMaxPairs * sizeof(double)];
  uint8_t wanted[kMaxPairs];
};

class PairReader {
 public:
  // Both values of a pair that the mask leaves out become `left_out`.
  PairReader(const PairOperands& operands, double left_out);

  // Whether reading also fills in Pairs::absolute.
  bool subtracts() const { return subtracts_; }

  // These fill in Pairs::x and Pairs::reference. They return false, and fill in
  // nothing, if every pair is left out.
  bool ReadTile(const TileWalk& walk, const TileWalk::Tile& tile,
                PairScratch& scratch) const;
  bool ReadInOrder(int64_t position, int64_t step, int64_t count,
                   PairScratch& scratch) const;

 private:
  // The mask has been gathered. read(dtype, operand, values) gets the others.
  template <typename Read>
  bool Fill(int64_t count, const Read& read, PairScratch& scratch) const;
  DType dtype(Operand operand) const;

  const PairOperands& operands_;
  double left_out_;
  bool subtracts_;
  OrderedReader readers_[2];
  std::optional<OrderedReader> mask_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_PAIR_READER_H_
