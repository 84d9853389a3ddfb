// Finds the error of a given rank exactly, without holding all the errors. A
// sample brackets the rank; a pass counts the errors above the bracket, and
// keeps those inside. If the rank is elsewhere, or too many are inside, another
// pass takes a narrower bracket.
//
// Ranks count from the largest error, so that the zeros that stand for pairs
// which are left out change nothing.

#ifndef AXISFOLD_FUNCTION_INSPECT_ERROR_RANK_H_
#define AXISFOLD_FUNCTION_INSPECT_ERROR_RANK_H_

#include <cmath>
#include <cstdint>
#include <functional>
#include <vector>

#include "axisfold/status.h"

namespace axisfold::internal {

struct Bracket {
  // Likely to hold the error that a `share` of all errors exceed.
  static Bracket Around(double share, std::vector<double>& sample);

  double low = 0;
  double high = HUGE_VAL;
};

class ErrorTally {
 public:
  using Pass = std::function<StatusOr<ErrorTally>(const Bracket&)>;

  explicit ErrorTally(const Bracket& bracket) : bracket_(bracket) {}

  double low() const { return bracket_.low; }

  // Takes every error that is not zero, and not below the bracket.
  void Add(const double* errors, int64_t count);
  void Merge(const ErrorTally& other);

  // The error that `rank` others precede. `pass` tallies all the errors again.
  StatusOr<double> Find(int64_t rank, const Pass& pass);

 private:
  Bracket bracket_;
  int64_t above_ = 0;
  int64_t at_high_ = 0;
  int64_t inside_ = 0;
  int64_t at_low_ = 0;
  // One of every `spacing_` errors that are inside.
  std::vector<double> kept_;
  int64_t spacing_ = 1;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_ERROR_RANK_H_
