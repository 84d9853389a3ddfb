// Copies between two strided layouts of the same box. Packing tiles, spreading
// masks and scattering results are all this one operation.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_BOX_H_
#define AXISFOLD_FUNCTION_CPU_RUN_BOX_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/dims.h"
#include "function/cpu/plan/partition.h"
#include "function/cpu/simd/convert.h"
#include "function/cpu/simd/move.h"
#include "function/cpu/tile.h"

namespace axisfold::internal {

class Box {
 public:
  // Adds a side, from the inside out.
  void Add(const Stepping& side);

  // Adds the sides of `piece`. They go from one operand's strides, times
  // `scale`, to a buffer whose positions are `stride` bytes apart.
  void Add(const Partition& space, const Piece& piece, Operand operand,
           int64_t scale, int64_t stride);

  // The same copy, the other way.
  void Reverse();

  int rank() const { return rank_; }
  const Stepping& side(int i) const { return sides_[i]; }

  // Copies elements of `size` bytes. Bytes between the source's elements may be
  // read too, up to `source_end`.
  void Copy(int size, const std::byte* source, const std::byte* source_end,
            std::byte* target) const;

  // Whether the innermost side is dense on both sides, and fills any vector.
  bool HasLongLines(int source_size, int target_size) const {
    return rank_ > 0 && sides_[0].extent >= kMaxLanes &&
           sides_[0].source_stride == source_size &&
           sides_[0].target_stride == target_size;
  }
  // Converts such lines where they lie, which saves a copy.
  void ConvertLines(Converter convert, const std::byte* source,
                    std::byte* target) const;

 private:
  // Calls `body` at each position of the sides other than `a` and `b`.
  template <typename Body>
  void ForEachOuter(int a, int b, const std::byte* source, std::byte* target,
                    const Body& body) const;
  int LongestSide(int except) const;
  // The side to pair with `inner`: the nearest in the source that is long
  // enough.
  int NextSide(int inner) const;

  int rank_ = 0;
  Stepping sides_[kMaxRank + 2];
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_BOX_H_
