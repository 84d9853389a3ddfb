// Files may have been written on a machine of the other byte order.

#ifndef AXISFOLD_SDK_BYTE_ORDER_H_
#define AXISFOLD_SDK_BYTE_ORDER_H_

#include <cstdint>
#include <string_view>

#include "axisfold/cast.h"

namespace axisfold::internal {

inline constexpr bool kBigEndianHost = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;

// Takes up to 8 bytes.
inline uint64_t ReadLittleEndian(std::string_view bytes) {
  uint64_t value = 0;
  for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) {
    value = value << 8 | static_cast<uint8_t>(*byte);
  }
  return value;
}

// Reverses the bytes of each element, in place and at any alignment.
inline void SwapBytes(void* data, int64_t bytes, int element_size) {
  const auto swap_each = [&](auto swap) {
    using Word = decltype(swap(0));
    for (int64_t i = 0; i < bytes / int64_t{sizeof(Word)}; ++i) {
      WriteElement(swap(ReadElement<Word>(data, i)), data, i);
    }
  };
  if (element_size == 2) {
    swap_each([](uint16_t word) { return __builtin_bswap16(word); });
  } else if (element_size == 4) {
    swap_each([](uint32_t word) { return __builtin_bswap32(word); });
  } else if (element_size == 8) {
    swap_each([](uint64_t word) { return __builtin_bswap64(word); });
  }
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_BYTE_ORDER_H_
