// Finds fill values, such as the -10000 or -3.4e38 of an attention mask. They
// would be all that a cosine or an SQNR sees of a tensor. What sets them apart
// from data that is merely large is the empty range of magnitudes below them.

#ifndef AXISFOLD_FUNCTION_INSPECT_HUGE_VALUES_H_
#define AXISFOLD_FUNCTION_INSPECT_HUGE_VALUES_H_

#include <cstdint>
#include <optional>

#include "function/inspect/pair_errors.h"

namespace axisfold::internal {

class MagnitudeSurvey {
 public:
  // The pairs are finite, and `largest` is their largest magnitude.
  void Add(const Pairs& pairs, int64_t count, double largest);
  void Merge(const MagnitudeSurvey& other);

  // The magnitude from which all values are fill values, if there are any.
  std::optional<double> FindCutoff() const;

 private:
  double largest_ordinary_ = 0;
  // Above the ordinary, a bit for each factor of four that holds a value.
  uint64_t bands_ = 0;
};

// Turns the pairs that are from `cutoff` up, and agree, into pairs of NaN.
void LeaveOutHugePairs(double cutoff, Pairs& pairs, int64_t count);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_HUGE_VALUES_H_
