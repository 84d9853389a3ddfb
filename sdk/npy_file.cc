// Whole .npy files. They are read, not mapped: a mapped file that shrinks
// raises a signal, and a library has no business handling that.

#include <sys/stat.h>

#include <algorithm>
#include <cstring>

#include "axisfold/npy.h"
#include "sdk/byte_order.h"
#include "sdk/error.h"
#include "sdk/file.h"
#include "sdk/npy_header.h"

namespace axisfold {
namespace {

// Calls `visit` with the byte offset of each element, in C order.
template <typename Visit>
void ForEachOffset(const TensorSpec& spec, const Visit& visit, int axis = 0,
                   int64_t offset = 0) {
  if (axis == spec.rank()) return visit(offset);
  for (int64_t i = 0; i < spec.shape[axis]; ++i) {
    ForEachOffset(spec, visit, axis + 1, offset + i * spec.byte_strides[axis]);
  }
}

Status ReadAt(std::FILE* file, int64_t offset, void* data, int64_t bytes) {
  if (fseeko(file, offset, SEEK_SET) == 0 &&
      (bytes == 0 || std::fread(data, bytes, 1, file) == 1)) {
    return {};
  }
  if (std::feof(file) == 0) return internal::SystemError("cannot read", "it");
  return {StatusCode::kIoError, "the file shrank while it was read"};
}

StatusOr<NpyLayout> ReadLayout(std::FILE* file, int64_t size) {
  std::string head(std::min<int64_t>(internal::kNpyPreambleBytes, size), '\0');
  AXISFOLD_RETURN_IF_ERROR(ReadAt(file, 0, head.data(), head.size()));
  const auto dictionary = internal::FindNpyDictionary(head, size);
  if (!dictionary.ok()) return dictionary.status();
  head.resize(dictionary->end);
  AXISFOLD_RETURN_IF_ERROR(ReadAt(file, 0, head.data(), head.size()));
  return ParseNpyHeader(head, size);
}

// Checks that the file holds only zeros from `end` on.
Status CheckPadding(std::FILE* file, int64_t end, int64_t size) {
  constexpr int64_t kChunkBytes = 1 << 16;
  std::string chunk;
  for (int64_t at = end; at < size; at += kChunkBytes) {
    // The chunks overlap, so that a magic string is seen whole.
    chunk.resize(std::min<int64_t>(kChunkBytes + kNpyMagic.size(), size - at));
    AXISFOLD_RETURN_IF_ERROR(ReadAt(file, at, chunk.data(), chunk.size()));
    if (const size_t next = chunk.find_first_not_of('\0'); next < kChunkBytes) {
      return internal::LeftOverError(chunk.substr(next), size - end);
    }
  }
  return {};
}

StatusOr<Tensor> ReadTensor(std::FILE* file) {
  struct stat info {};
  if (fstat(fileno(file), &info) != 0 || !S_ISREG(info.st_mode)) {
    return Status(StatusCode::kIoError, "not a regular file");
  }
  const StatusOr<NpyLayout> layout = ReadLayout(file, info.st_size);
  if (!layout.ok()) return layout.status();
  const TensorSpec& spec = layout->spec;
  const int size = SizeOf(spec.dtype);
  AXISFOLD_RETURN_IF_ERROR(CheckPadding(
      file, layout->data_offset + spec.dense_bytes(), info.st_size));

  StatusOr<Tensor> stored = Tensor::Create(spec.dtype, spec.shape);
  if (!stored.ok()) return stored;
  auto* from = static_cast<char*>(stored->data());
  AXISFOLD_RETURN_IF_ERROR(
      ReadAt(file, layout->data_offset, from, spec.dense_bytes()));
  if (layout->byte_swapped) internal::SwapBytes(from, spec.dense_bytes(), size);
  if (spec.is_dense()) return stored;

  StatusOr<Tensor> ordered = Tensor::Create(spec.dtype, spec.shape);
  if (!ordered.ok()) return ordered;
  auto* to = static_cast<char*>(ordered->data());
  ForEachOffset(
      spec, [&](int64_t offset) { to = std::copy_n(from + offset, size, to); });
  return ordered;
}

void WriteElements(const TensorView& tensor, std::FILE* file) {
  const auto write = [&](int64_t offset, size_t bytes) {
    const auto* data = static_cast<const char*>(tensor.data());
    internal::Write(file, {data + offset, bytes});
  };
  if (tensor.spec().is_dense()) return write(0, tensor.spec().dense_bytes());
  ForEachOffset(tensor.spec(),
                [&](int64_t offset) { write(offset, SizeOf(tensor.dtype())); });
}

}  // namespace

StatusOr<Tensor> LoadNpy(const std::string& path) {
  return CatchOutOfMemory([&]() -> StatusOr<Tensor> {
    const internal::File file(std::fopen(path.c_str(), "rbe"));
    if (file == nullptr) return internal::SystemError("cannot open", path);
    StatusOr<Tensor> tensor = ReadTensor(file.get());
    if (tensor.ok()) return tensor;
    return Error(tensor.status().code(), path, ": ", tensor.status().message());
  });
}

Status SaveNpy(const std::string& path, const TensorView& tensor) {
  AXISFOLD_RETURN_IF_ERROR(tensor.spec().Validate());
  if (tensor.data() == nullptr && tensor.num_elements() > 0) {
    return InvalidArgument("the tensor's data is null");
  }
  const auto header = FormatNpyHeader(tensor.dtype(), tensor.shape());
  if (!header.ok()) return header.status();
  return CatchOutOfMemory([&] {
    return internal::ReplaceFile(path, [&](std::FILE* file) {
      internal::Write(file, *header);
      WriteElements(tensor, file);
      return Status();
    });
  });
}

}  // namespace axisfold
