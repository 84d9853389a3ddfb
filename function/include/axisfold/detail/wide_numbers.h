// Scalars for Eigen to add and multiply, which hold more than a float64 can.
// Include functors.h rather than this.

#ifndef AXISFOLD_DETAIL_WIDE_NUMBERS_H_
#define AXISFOLD_DETAIL_WIDE_NUMBERS_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace axisfold::detail {

// A sum, and what rounding has taken from it. One that nears the end of the
// range goes on in larger units.
class WideSum {
 public:
  WideSum() = default;
  explicit WideSum(double value) : sum_(value) {}

  // Keeps all 64 bits.
  template <typename Integer>
  static WideSum OfInteger(Integer value) {
    const Integer low = value & 0x7FF;
    return {static_cast<double>(value - low), static_cast<double>(low), 1};
  }

  explicit operator double() const { return *this / 1; }

  // The quotient is finite even where the sum is not, if it can be.
  friend double operator/(const WideSum& total, double divisor) {
    const double sum =
        std::isfinite(total.sum_) ? total.sum_ + total.lost_ : total.sum_;
    return sum / divisor * total.unit_;
  }

  friend WideSum operator+(const WideSum& a, const WideSum& b) {
    const bool is_usual =
        a.unit_ == 1 && b.unit_ == 1 && std::abs(a.sum_ + b.sum_) < 0x1p1000;
    return is_usual ? Add(a, b) : Add(a.InLargeUnits(), b.InLargeUnits());
  }

 private:
  static constexpr double kLargeUnit = 0x1p128;

  WideSum(double sum, double lost, double unit)
      : sum_(sum), lost_(lost), unit_(unit) {}

  WideSum InLargeUnits() const {
    const double factor = unit_ / kLargeUnit;
    return {sum_ * factor, lost_ * factor, kLargeUnit};
  }

  static WideSum Add(const WideSum& a, const WideSum& b) {
    const double sum = a.sum_ + b.sum_;
    const double b_part = sum - a.sum_;
    const double error = (a.sum_ - (sum - b_part)) + (b.sum_ - b_part);
    return {sum, a.lost_ + (b.lost_ + error), a.unit_};
  }

  double sum_ = 0;
  double lost_ = 0;
  double unit_ = 1;
};

// A product with an exponent of its own, which takes over whatever would bring
// the mantissa near an end of the range.
class WideProduct {
 public:
  WideProduct() = default;
  explicit WideProduct(double value) : mantissa_(value) {}

  explicit operator double() const {
    if (exponent_ == 0) return mantissa_;
    // Beyond this, any mantissa gives zero or infinity.
    constexpr int64_t kFarthest = 4000;
    return std::ldexp(mantissa_, static_cast<int>(std::clamp(
                                     exponent_, -kFarthest, kFarthest)));
  }

  friend WideProduct operator*(WideProduct a, WideProduct b) {
    const double product = a.mantissa_ * b.mantissa_;
    if (std::isnormal(product) || a.IsFinal() || b.IsFinal()) {
      return {product, a.exponent_ + b.exponent_};
    }
    int shifts[2] = {};
    const double careful = std::frexp(a.mantissa_, &shifts[0]) *
                           std::frexp(b.mantissa_, &shifts[1]);
    return {careful, a.exponent_ + b.exponent_ + shifts[0] + shifts[1]};
  }

 private:
  WideProduct(double mantissa, int64_t exponent)
      : mantissa_(mantissa), exponent_(exponent) {}

  // No scale changes these.
  bool IsFinal() const { return mantissa_ == 0 || !std::isfinite(mantissa_); }

  double mantissa_ = 1;
  int64_t exponent_ = 0;
};

}  // namespace axisfold::detail

#endif  // AXISFOLD_DETAIL_WIDE_NUMBERS_H_
