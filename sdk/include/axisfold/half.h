// The two 16-bit float formats, as storage types: arithmetic is done in float.
// The conversions have no branches, so that loops over them vectorise.

#ifndef AXISFOLD_HALF_H_
#define AXISFOLD_HALF_H_

#include <cstdint>
#include <cstring>

namespace axisfold {

template <typename To, typename From>
To BitsAs(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof(to));
  return to;
}

// IEEE 754 binary16.
struct Float16 {
  static constexpr uint16_t kInfinityBits = 0x7C00;

  Float16() = default;

  // Rounds to nearest even.
  explicit Float16(float value) {
    const auto word = BitsAs<uint32_t>(value);
    const uint32_t magnitude = word & 0x7FFFFFFF;
    // Floats in [0.5, 1) are spaced like binary16's subnormals.
    const uint32_t subnormal =
        BitsAs<uint32_t>(BitsAs<float>(magnitude) + 0.5F) - 0x3F000000;
    const uint32_t normal =
        (magnitude - kRebias + 0xFFF + ((magnitude >> 13) & 1)) >> 13;
    uint32_t rounded = magnitude < kRebias + (1 << 23) ? subnormal : normal;
    rounded = rounded > kInfinityBits ? kInfinityBits : rounded;
    rounded = magnitude > 0x7F800000 ? 0x7E00 : rounded;
    bits = static_cast<uint16_t>(rounded | ((word >> 16) & 0x8000));
  }

  explicit operator float() const {
    const int32_t magnitude = bits & 0x7FFF;
    const auto subnormal =
        BitsAs<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    const uint32_t normal = (static_cast<uint32_t>(magnitude) << 13) +
                            (magnitude < kInfinityBits ? kRebias : 2 * kRebias);
    const uint32_t sign = (bits & 0x8000U) << 16;
    return BitsAs<float>((magnitude < 0x400 ? subnormal : normal) | sign);
  }

  uint16_t bits;

 private:
  // The difference between the two exponent biases, in float's exponent field.
  static constexpr uint32_t kRebias = (127 - 15) << 23;
};

// The upper half of a float.
struct BFloat16 {
  static constexpr uint16_t kInfinityBits = 0x7F80;

  BFloat16() = default;

  // Rounds to nearest even.
  explicit BFloat16(float value) {
    const auto word = BitsAs<uint32_t>(value);
    const uint32_t rounded = word + 0x7FFF + ((word >> 16) & 1);
    const bool is_nan = (word & 0x7FFFFFFF) > 0x7F800000;
    bits = static_cast<uint16_t>((is_nan ? word | 0x400000 : rounded) >> 16);
  }

  explicit operator float() const {
    return BitsAs<float>(static_cast<uint32_t>(bits) << 16);
  }

  uint16_t bits;
};

}  // namespace axisfold

#endif  // AXISFOLD_HALF_H_
