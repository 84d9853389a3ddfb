// Reads a view by position, which counts elements in C order. That suits
// samples, rows and masks; a TileWalk is faster where the order is free.

#ifndef AXISFOLD_FUNCTION_INSPECT_ORDERED_READER_H_
#define AXISFOLD_FUNCTION_INSPECT_ORDERED_READER_H_

#include <cstddef>
#include <cstdint>

#include "axisfold/tensor_view.h"

namespace axisfold::internal {

class OrderedReader {
 public:
  explicit OrderedReader(const TensorView& view);

  // Copies `count` elements, at `position` and then `step` positions apart.
  // The step is not zero.
  void Gather(int64_t position, int64_t step, int64_t count,
              std::byte* elements) const;

 private:
  const std::byte* data_;
  int element_size_;
  // Innermost first, with neighbours merged. There is at least one axis.
  Dims extents_;
  Dims strides_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_INSPECT_ORDERED_READER_H_
