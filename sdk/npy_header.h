// What a reader needs in order to fetch a .npy header and no more.

#ifndef AXISFOLD_SDK_NPY_HEADER_H_
#define AXISFOLD_SDK_NPY_HEADER_H_

#include <cstdint>
#include <string_view>

#include "axisfold/status.h"

namespace axisfold::internal {

// The magic string, the version and the longest length field.
inline constexpr int kNpyPreambleBytes = 12;

// Where the header's dictionary stands in the file. The data follows it.
struct NpyDictionaryRange {
  int64_t begin = 0;
  int64_t end = 0;
};

StatusOr<NpyDictionaryRange> FindNpyDictionary(std::string_view preamble,
                                               int64_t file_size);

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_NPY_HEADER_H_
