// The SIMD loop of CompareClasses: what a part of a row of logits contributes.

#ifndef AXISFOLD_FUNCTION_INSPECT_ROW_SCORES_H_
#define AXISFOLD_FUNCTION_INSPECT_ROW_SCORES_H_

#include <cmath>
#include <cstdint>
#include <limits>

namespace axisfold::internal {

// One side's logits.
struct Softmax {
  // What is taken off each logit. It is finite even if all are -inf.
  double shift() const {
    return std::fmax(peak, std::numeric_limits<double>::lowest());
  }

  double peak = -HUGE_VAL;  // NaN if there is one.
  int64_t argmax = 0;
  double mass = 0;  // The sum of exp(logit - shift).
};

struct RowScores {
  Softmax x;
  Softmax reference;
  // The sum of exp(r) * (r - x), both shifted, where r is the reference.
  double weighted_gap = 0;
};

// May read, and ignore, up to a vector's worth past `count`.
RowScores ScoreRow(const double* x, const double* reference, int64_t count);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_ROW_SCORES_H_
