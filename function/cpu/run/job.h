// One run: what is asked, how to go about it, and where the operands are.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_JOB_H_
#define AXISFOLD_FUNCTION_CPU_RUN_JOB_H_

#include <cstddef>
#include <cstdint>

#include "function/cpu/plan/schedule.h"
#include "function/problem/problem.h"

namespace axisfold::internal {

// Of operands that have been checked against the problem.
struct Addresses {
  const std::byte* inputs[kNumInputs] = {};
  std::byte* results[2] = {};
};

// A tile, by its place in the two spaces.
struct Place {
  int64_t size() const { return block.size * part.size; }

  const Piece& block;
  const Piece& part;
};

struct Job {
  int64_t OffsetOf(Operand operand, const Place& place) const {
    return problem.origin[operand] + place.block.offset[operand] +
           place.part.offset[operand];
  }
  const std::byte* AddressOf(Operand input, const Place& place) const {
    return addresses.inputs[input] + OffsetOf(input, place);
  }
  // Nothing may be read from here on.
  const std::byte* EndOf(Operand input) const {
    return addresses.inputs[input] + problem.inputs[input].bytes.end;
  }
  bool OverlapsAnInput(const void* data, int64_t size) const {
#pragma GCC unroll 3
    for (int i = 0; i < kNumInputs; ++i) {
      if (addresses.inputs[i] != nullptr &&
          Overlap(data, {0, size}, addresses.inputs[i],
                  problem.inputs[i].bytes)) {
        return true;
      }
    }
    return false;
  }
  // The elements in a line of the tile.
  int64_t WidthOf(const Place& place) const {
    return schedule.layout() == Layout::kColumns ? place.block.size
                                                 : place.part.size;
  }

  const Problem& problem;
  const Schedule& schedule;
  Addresses addresses;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_JOB_H_
