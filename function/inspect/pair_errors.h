// The SIMD loops of Compare: every measure of a tile of pairs.

#ifndef AXISFOLD_FUNCTION_INSPECT_PAIR_ERRORS_H_
#define AXISFOLD_FUNCTION_INSPECT_PAIR_ERRORS_H_

#include <cstdint>

#include "axisfold/inspect.h"

namespace axisfold::internal {

inline constexpr int64_t kMaxPairs = 1024;
// The most doubles in a vector.
inline constexpr int64_t kPairLanes = 8;

struct alignas(64) Pairs {
  double x[kMaxPairs];
  double reference[kMaxPairs];
  // These are 0 for a pair that they leave out.
  double absolute[kMaxPairs];
  double relative[kMaxPairs];
  double mismatch[kMaxPairs];  // 0 or 1.

  // Where the next tile's elements probably are. Fetching them while this tile
  // is measured hides the wait for memory.
  struct Upcoming {
    uintptr_t address = 0;
    int element_size = 0;
  } upcoming[2];
};

// Over the pairs in which both are finite.
template <typename Real>
struct PairSums {
  Real errors = 0;
  Real error_squares = 0;
  Real x_squares = 0;
  Real reference_squares = 0;
  Real products = 0;
};

struct PairErrors {
  int64_t finite_count = 0;
  int64_t mismatch_count = 0;
  int64_t nonfinite_mismatch_count = 0;
  double max_absolute = 0;
  double max_relative = 0;
  double max_magnitude = 0;  // On either side.
  PairSums<double> sums;
};

// Fills in the arrays after `x` and `reference`, and clears those two where
// either is not finite. `count` is a multiple of kPairLanes. With
// `absolute_known`, that array is filled in already.
PairErrors MeasurePairs(Pairs& pairs, int64_t count, bool absolute_known,
                        const Tolerance& tolerance);

// Copies the errors that are at least `low`, and not zero, and returns how
// many. `count` is a multiple of kPairLanes, and `selected` has room for as
// many.
int64_t SelectErrors(const Pairs& pairs, int64_t count, double low,
                     double* selected);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_PAIR_ERRORS_H_
