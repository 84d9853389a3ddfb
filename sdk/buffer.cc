#include "axisfold/buffer.h"

#include <new>

#include "sdk/error.h"

namespace axisfold {
namespace {

constexpr std::align_val_t kAlignment{64};

}  // namespace

Buffer::~Buffer() {
  if (data_ != nullptr) ::operator delete(data_, kAlignment);
}

Status Buffer::Reserve(int64_t bytes) {
  if (bytes <= capacity_) return {};
  Buffer grown;
  grown.data_ = static_cast<std::byte*>(
      ::operator new(static_cast<size_t>(bytes), kAlignment, std::nothrow));
  if (grown.data_ == nullptr) {
    return Error(StatusCode::kOutOfMemory, "out of memory: cannot allocate ",
                 bytes, " bytes");
  }
  grown.capacity_ = bytes;
  *this = std::move(grown);
  return {};
}

}  // namespace axisfold
