// The 8-bit float formats, as storage types: arithmetic is done in float.
// The conversions have no branches, so that loops over them vectorise.

#ifndef AXISFOLD_FLOAT8_H_
#define AXISFOLD_FLOAT8_H_

#include <cstdint>

#include "axisfold/half.h"

namespace axisfold {

// Laid out as IEEE 754's formats are. Without an infinity, the top exponent
// holds numbers too, and only a magnitude of all ones is NaN.
template <int kExponentBits, bool kHasInfinity>
struct Float8 {
  Float8() = default;

  // Rounds to nearest even. What is too large becomes infinite, or else NaN.
  explicit Float8(float value) {
    const auto word = BitsAs<uint32_t>(value);
    const uint32_t magnitude = word & 0x7FFFFFFF;
    // Floats from here to twice as much are spaced like the subnormals.
    constexpr float kMagic = kLeast * 0x1p23F;
    const uint32_t subnormal =
        BitsAs<uint32_t>(BitsAs<float>(magnitude) + kMagic) -
        BitsAs<uint32_t>(kMagic);
    const uint32_t under_half = (1 << (kShift - 1)) - 1;
    const uint32_t is_odd = (magnitude >> kShift) & 1;
    const uint32_t normal =
        (magnitude - kRebias + under_half + is_odd) >> kShift;
    uint32_t rounded = magnitude < kRebias + (1 << 23) ? subnormal : normal;
    rounded = rounded > kOverflowBits ? kOverflowBits : rounded;
    rounded = magnitude > 0x7F800000 ? kNanBits : rounded;
    bits = static_cast<uint8_t>(rounded | ((word >> 24) & 0x80));
  }

  // Exact, and so implicit: generic code for numbers can read it.
  operator float() const {  // NOLINT(google-explicit-constructor)
    const int32_t magnitude = bits & 0x7F;
    const auto subnormal =
        BitsAs<uint32_t>(static_cast<float>(magnitude) * kLeast);
    const uint32_t normal =
        ((static_cast<uint32_t>(magnitude) << kShift) + kRebias) |
        (magnitude < kOverflowBits ? 0 : 0x7F800000);
    const uint32_t is_subnormal = magnitude < 1 << kFractionBits ? ~0U : 0;
    const uint32_t sign = (bits & 0x80U) << 24;
    return BitsAs<float>((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                         sign);
  }

  uint8_t bits;

 private:
  static constexpr int kFractionBits = 7 - kExponentBits;
  static constexpr int kShift = 23 - kFractionBits;
  static constexpr int kBias = (1 << (kExponentBits - 1)) - 1;
  // The difference between the two exponent biases, in float's exponent field.
  static constexpr uint32_t kRebias = (127 - kBias) << 23;
  static constexpr float kLeast = 1.0F / (1 << (kBias - 1 + kFractionBits));
  // The first magnitude that is not finite.
  static constexpr uint8_t kOverflowBits =
      kHasInfinity ? 0x80 - (1 << kFractionBits) : 0x7F;
  static constexpr uint8_t kNanBits = kOverflowBits | 1 << (kFractionBits - 1);
};

using Float8E4M3Fn = Float8<4, /*kHasInfinity=*/false>;  // Up to 448.
using Float8E5M2 = Float8<5, /*kHasInfinity=*/true>;     // Up to 57,344.

}  // namespace axisfold

#endif  // AXISFOLD_FLOAT8_H_
