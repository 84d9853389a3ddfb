// The fields of the states that hold more than a float64 can. A saved
// Accumulator holds them too.
//
// Sums and moments of float64 count in a unit: the state stands for that of the
// elements divided by it. It is 1 unless that could overflow or vanish. Where
// two states meet, the larger unit wins.

#ifndef AXISFOLD_FUNCTION_CPU_OPS_WIDE_STATES_H_
#define AXISFOLD_FUNCTION_CPU_OPS_WIDE_STATES_H_

#include <cmath>

namespace axisfold::internal {

// A sum in two parts, of which the low one holds the rounding errors.
enum TotalField { kTotalHigh, kTotalLow, kTotalUnit };

// A mean far from zero needs more than 53 bits for its differences to be right.
// The scatter is the sum of squared deviations. Only float64 has the unit.
enum MomentField {
  kCount,
  kMean,
  kMeanLow,
  kScatter,
  kScatterLow,
  kMomentUnit
};

// The mantissa, times 2 to the exponent, which is an int64.
enum ProductField { kMantissa, kExponent };

// In these units any finite float64, or any small one, has a square that is
// far from both ends of the range.
inline constexpr double kLargeUnit = 0x1p600;
inline constexpr double kSmallUnit = 0x1p-600;

// Up to this, 2^63 totals still add up safely.
inline constexpr double kMostTotalInOnes = 0x1p900;
// From this on, the square of a difference in the last bit is still whole.
inline constexpr double kLeastSquaresInOnes = 0x1p-800;

// The unit that a total needs, given what it came to in units of 1.
inline double UnitForSum(double total) {
  return std::abs(total) <= kMostTotalInOnes ? 1 : kLargeUnit;
}
inline double UnitForSquares(double total) {
  return total < kLeastSquaresInOnes ? kSmallUnit : UnitForSum(total);
}

// The factors that bring two states into the larger of their units.
struct UnitChange {
  double unit;
  double mine;
  double theirs;
};

inline UnitChange ToLargerUnit(double mine, double theirs) {
  const double unit = mine > theirs ? mine : theirs;
  // From the small unit to the large one this is not enough, but what is left
  // is far too little to count.
  return {unit, mine < unit ? kSmallUnit : 1, theirs < unit ? kSmallUnit : 1};
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_WIDE_STATES_H_
