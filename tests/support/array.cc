#include "tests/support/array.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "sdk/geometry.h"

namespace axisfold::test {

Array::Array(const TensorSpec& spec, Placement placement)
    : MutableTensorView(nullptr, spec) {
  const internal::Footprint footprint = internal::FootprintOf(spec);
  const int64_t bytes = footprint.end - footprint.begin;
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t usable = internal::RoundUp(bytes + 1, page);
  const int64_t total = usable + 2 * page;
  void* pages =
      mmap(nullptr, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  pages_.reset(static_cast<char*>(pages),
               [total](char* first) { munmap(first, total); });

  char* first = pages_.get() + page;
  mprotect(first, usable, PROT_READ | PROT_WRITE);
  std::memset(first, IsFloat(spec.dtype) ? 0xFF : 0x7F, usable);
  if (placement == Placement::kBeforeGuard) first += usable - bytes;
  if (placement == Placement::kUnaligned) ++first;
  data_ = first - footprint.begin;
}

Array::Array(DType dtype, const Dims& shape, const Reals& values)
    : Array(TensorSpec(dtype, shape)) {
  Store(values, *this);
}

Array::Array(DType dtype, const Reals& values)
    : Array(dtype, {static_cast<int64_t>(values.size())}, values) {}

std::string BytesOf(const TensorView& x) {
  if (x.data() == nullptr) return {};
  return {static_cast<const char*>(x.data()),
          static_cast<size_t>(x.spec().dense_bytes())};
}

}  // namespace axisfold::test
