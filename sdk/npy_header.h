// What a reader needs in order to fetch a .npy header and no more.

#ifndef AXISFOLD_SDK_NPY_HEADER_H_
#define AXISFOLD_SDK_NPY_HEADER_H_

#include <cstdint>
#include <string_view>

#include "axisfold/npy.h"
#include "axisfold/status.h"
#include "sdk/error.h"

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

// Why a file cannot go on for `bytes` after its array. `next` is what it holds
// from the first of them that is not zero.
inline Status LeftOverError(std::string_view next, int64_t bytes) {
  if (next.substr(0, kNpyMagic.size()) == kNpyMagic) {
    return {StatusCode::kInvalidData,
            "it holds more than one array, as several np.save calls leave it"};
  }
  return Error(StatusCode::kInvalidData, bytes,
               " bytes are left over after the data that the .npy header "
               "describes; was data appended, and the header not updated?");
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_SDK_NPY_HEADER_H_
