// The one number type of the tests, which holds every element of every type
// exactly, and the way between it and tensors.

#ifndef AXISFOLD_TESTS_SUPPORT_REAL_H_
#define AXISFOLD_TESTS_SUPPORT_REAL_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "axisfold/tensor_view.h"

namespace axisfold::test {

using Real = long double;
using Reals = std::vector<Real>;
static_assert(std::numeric_limits<Real>::digits >= 64);

inline constexpr Real kInf = std::numeric_limits<Real>::infinity();
inline constexpr Real kNaN = std::numeric_limits<Real>::quiet_NaN();

// A type's finite range.
Real Lowest(DType dtype);
Real Highest(DType dtype);

// The contract's last conversion. It shares no code with Cast, which it checks.
Real RoundTo(DType dtype, Real value);

// NaN equals NaN.
inline bool Same(Real a, Real b) { return a == b || (a != a && b != b); }

// Each element's distance from the first, in C order.
std::vector<int64_t> Offsets(const Dims& shape, const Dims& strides);

// In C order.
Reals ValuesOf(const TensorView& x);

// Rounds the values to x's type and writes them in C order.
void Store(const Reals& values, const MutableTensorView& x);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_REAL_H_
