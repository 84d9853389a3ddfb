// The tests' tensors. They lie between protected pages, so that an access
// outside one crashes any test, and their padding is poison.

#ifndef AXISFOLD_TESTS_SUPPORT_ARRAY_H_
#define AXISFOLD_TESTS_SUPPORT_ARRAY_H_

#include <cstdint>
#include <memory>
#include <string>

#include "axisfold/tensor_view.h"
#include "tests/support/real.h"

namespace axisfold::test {

enum class Placement : uint8_t { kBeforeGuard, kAfterGuard, kUnaligned };

// Copies share their memory.
class Array : public MutableTensorView {
 public:
  Array() = default;
  // Every byte starts as poison, which reads as NaN or a very large number.
  explicit Array(const TensorSpec& spec,
                 Placement placement = Placement::kBeforeGuard);
  Array(DType dtype, const Dims& shape, const Reals& values);
  // A list.
  Array(DType dtype, const Reals& values);

 private:
  std::shared_ptr<char> pages_;
};

// Of a dense tensor.
std::string BytesOf(const TensorView& x);

}  // namespace axisfold::test

#endif  // AXISFOLD_TESTS_SUPPORT_ARRAY_H_
