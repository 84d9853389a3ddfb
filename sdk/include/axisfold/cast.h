// The one conversion between element types, as `out_dtype` applies it.

#ifndef AXISFOLD_CAST_H_
#define AXISFOLD_CAST_H_

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "axisfold/dtype.h"

namespace axisfold {
namespace internal {

// A float that rounds to any smaller format as `value` itself does: it is cut
// towards zero, and its last bit records whether anything was cut.
template <typename T>
float RoundToOdd(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return value;
  } else if constexpr (std::is_integral_v<T> && sizeof(T) == 8) {
    // The same again, to get into a double's 53 bits.
    const bool large = std::abs(static_cast<double>(value)) >= 0x1p53;
    const T sticky = (value & 0x7FF) != 0 ? 0x800 : 0;
    return RoundToOdd(
        static_cast<double>(large ? (value & ~T{0x7FF}) | sticky : value));
  } else {
    const auto exact = static_cast<double>(value);
    const auto nearest = static_cast<float>(exact);
    const double rounded = nearest;
    const uint32_t overshot = std::abs(rounded) > std::abs(exact) ? 1 : 0;
    const uint32_t inexact = rounded != exact ? 1 : 0;
    return BitsAs<float>((BitsAs<uint32_t>(nearest) - overshot) | inexact);
  }
}

}  // namespace internal

// Rounds once, to nearest even. Integers saturate, and take NaN as 0. A bool is
// true for anything but zero. A float without an infinity has NaN in its place.
template <typename To, typename From>
To Cast(From value) {
  using Limits = std::numeric_limits<To>;
  if constexpr (std::is_same_v<To, From>) {
    return value;
  } else if constexpr (kIsSmallFloat<From>) {
    return Cast<To>(static_cast<float>(value));
  } else if constexpr (kIsSmallFloat<To>) {
    return To(internal::RoundToOdd(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (kIsFloat<To> || std::is_same_v<From, bool>) {
    return static_cast<To>(value);
  } else if constexpr (kIsFloat<From>) {
    const double whole = std::nearbyint(static_cast<double>(value));
    if (whole >= static_cast<double>(Limits::max())) return Limits::max();
    if (whole <= static_cast<double>(Limits::min())) return Limits::min();
    return std::isnan(whole) ? 0 : static_cast<To>(whole);
  } else {
    if constexpr (std::is_signed_v<From>) {
      if (value < static_cast<int64_t>(Limits::min())) return Limits::min();
    }
    if constexpr (std::numeric_limits<From>::digits > Limits::digits) {
      if (value > static_cast<From>(Limits::max())) return Limits::max();
    }
    return static_cast<To>(value);
  }
}

// Reads element `index` of an array at any alignment.
template <typename T>
T ReadElement(const void* data, int64_t index = 0) {
  if constexpr (std::is_same_v<T, bool>) {
    return ReadElement<uint8_t>(data, index) != 0;
  } else {
    T value;
    std::memcpy(&value,
                static_cast<const char*>(data) + index * int64_t{sizeof(T)},
                sizeof(T));
    return value;
  }
}

// Writes element `index` of an array at any alignment.
template <typename T>
void WriteElement(T value, void* data, int64_t index = 0) {
  std::memcpy(static_cast<char*>(data) + index * int64_t{sizeof(T)}, &value,
              sizeof(T));
}

}  // namespace axisfold

#endif  // AXISFOLD_CAST_H_
