// Whether a comparison passes.

#include <cmath>

#include "axisfold/inspect.h"
#include "sdk/error.h"

namespace axisfold {

Status Thresholds::Validate() const {
  if (min_cosine && !(std::abs(*min_cosine) <= 1)) {
    return InvalidArgument("min_cosine must be from -1 to 1, not ",
                           *min_cosine);
  }
  if (min_sqnr_db && std::isnan(*min_sqnr_db)) {
    return InvalidArgument("min_sqnr must be a number");
  }
  return {};
}

bool Matches(const Comparison& found, const Thresholds& bounds) {
  if (found.nonfinite_mismatch_count > 0) return false;
  const bool has_bounds = bounds.min_cosine || bounds.min_sqnr_db;
  if (!has_bounds || !(found.sqnr_db > -HUGE_VAL)) {
    return found.mismatch_count == 0;
  }
  // Rounding may leave the cosine of equal tensors just short of 1.
  if (found.absolute.value == 0) return true;
  return (!bounds.min_cosine || found.cosine >= *bounds.min_cosine) &&
         (!bounds.min_sqnr_db || found.sqnr_db >= *bounds.min_sqnr_db);
}

}  // namespace axisfold
