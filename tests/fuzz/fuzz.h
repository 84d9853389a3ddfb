// What the fuzz targets share. Each feeds one parser, and then uses what the
// parser accepted, so that the sanitizers see any claim that it let through.

#ifndef AXISFOLD_TESTS_FUZZ_FUZZ_H_
#define AXISFOLD_TESTS_FUZZ_FUZZ_H_

#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "axisfold/tensor_view.h"
#include "sdk/geometry.h"

namespace axisfold {

// Each target defines this.
void Fuzz(std::string_view input);

inline void Require(bool condition) {
  if (!condition) std::abort();
}

inline void RequireWithin(const TensorView& view, std::string_view memory) {
  Require(view.spec().Validate().ok());
  if (view.num_elements() == 0) return;
  const internal::Footprint bytes = internal::FootprintOf(view.spec());
  const int64_t origin = static_cast<const char*>(view.data()) - memory.data();
  Require(origin + bytes.begin >= 0);
  Require(origin + bytes.end <= static_cast<int64_t>(memory.size()));
}

}  // namespace axisfold

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  axisfold::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#endif  // AXISFOLD_TESTS_FUZZ_FUZZ_H_
