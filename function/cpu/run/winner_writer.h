// Writes topk's results. Values are read from the input again, since a key
// keeps neither a zero's sign nor a NaN's payload.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_
#define AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_

#include <cstdint>

#include "function/cpu/ops/rank.h"
#include "function/cpu/run/job.h"
#include "function/cpu/simd/convert.h"

namespace axisfold::internal {

class WinnerWriter {
 public:
  explicit WinnerWriter(const Job& job);

  // The first `count` of a sorted list, for the row that starts at `row`. They
  // are fewer than k if too few elements were included.
  void WriteRow(const Offsets& row, const Candidate* list, int64_t count) const;

  // A whole block, whose winners' indices are [k, pitch].
  template <typename Index>
  void WriteColumns(const Piece& block, const Index* indices,
                    int64_t pitch) const;

 private:
  // Calls `use(write)`, where `write(row, at, index)` makes result `at` of an
  // element of the row at byte offset `row`. The index is -1 if there is none.
  template <typename Use>
  void WithWriter(const Use& use) const;

  const Job& job_;
  Converter convert_ = nullptr;
  uint64_t missing_ = 0;  // The bits of the value where there is no element.
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_WINNER_WRITER_H_
