#include "function/inspect/ordered_reader.h"

#include <algorithm>
#include <cstring>

namespace axisfold::internal {
namespace {

template <int kSize>
void CopySpaced(const std::byte* from, int64_t stride, int64_t count,
                std::byte* to) {
  if (stride == kSize) {
    std::memcpy(to, from, count * kSize);
  } else if (stride == 0 && kSize == 1) {
    std::fill_n(to, count, *from);
  } else {
    for (int64_t i = 0; i < count; ++i) {
      std::memcpy(to + i * kSize, from + i * stride, kSize);
    }
  }
}

}  // namespace

OrderedReader::OrderedReader(const TensorView& view)
    : data_(static_cast<const std::byte*>(view.data())),
      element_size_(SizeOf(view.dtype())) {
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    const int64_t extent = view.shape()[axis];
    const int64_t stride = view.spec().byte_strides[axis];
    const int last = extents_.size() - 1;
    if (extent <= 1) continue;
    if (last >= 0 && stride == strides_[last] * extents_[last]) {
      extents_[last] *= extent;
    } else {
      extents_.push_back(extent);
      strides_.push_back(stride);
    }
  }
  if (extents_.empty()) extents_ = strides_ = {1};
}

void OrderedReader::Gather(int64_t position, int64_t step, int64_t count,
                           std::byte* elements) const {
  const auto copy = element_size_ == 1   ? CopySpaced<1>
                    : element_size_ == 2 ? CopySpaced<2>
                    : element_size_ == 4 ? CopySpaced<4>
                                         : CopySpaced<8>;
  // A step moves `pace` indices along one axis, until that axis ends.
  int along = 0;
  int64_t pace = step;
  while (along + 1 < extents_.size() && pace % extents_[along] == 0) {
    pace /= extents_[along++];
  }
  while (count > 0) {
    const std::byte* from = data_;
    int64_t room = 0;
    for (int64_t axis = 0, rest = position; axis < extents_.size(); ++axis) {
      const int64_t index = rest % extents_[axis];
      rest /= extents_[axis];
      from += index * strides_[axis];
      if (axis == along) room = pace > 0 ? extents_[axis] - 1 - index : -index;
    }
    const int64_t run = std::min(room / pace + 1, count);
    copy(from, run > 1 ? pace * strides_[along] : 0, run, elements);
    position += run * step;
    elements += run * element_size_;
    count -= run;
  }
}

}  // namespace axisfold::internal
