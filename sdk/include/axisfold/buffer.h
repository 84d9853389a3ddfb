#ifndef AXISFOLD_BUFFER_H_
#define AXISFOLD_BUFFER_H_

#include <cstddef>
#include <cstdint>
#include <utility>

#include "axisfold/export.h"
#include "axisfold/status.h"

namespace axisfold {

// Owned, 64-byte aligned memory that only grows.
class AXISFOLD_API Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { *this = std::move(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(capacity_, other.capacity_);
    return *this;
  }
  ~Buffer();

  // Makes room for `bytes`. Growing loses the contents; failing does not.
  Status Reserve(int64_t bytes);

  std::byte* data() const { return data_; }
  int64_t capacity() const { return capacity_; }

 private:
  std::byte* data_ = nullptr;
  int64_t capacity_ = 0;
};

}  // namespace axisfold

#endif  // AXISFOLD_BUFFER_H_
