// NumPy's .npy format: versions 1 to 3, either byte order, C or Fortran order.
// A 2-byte void is bfloat16 and a 1-byte float is float8_e5m2, as ml_dtypes
// saves them. float8 is not written, since NumPy could not load it.
//
//   StatusOr<Tensor> logits = LoadNpy("logits.npy");
//   Status status = SaveNpy("labels.npy", labels);

#ifndef AXISFOLD_NPY_H_
#define AXISFOLD_NPY_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "axisfold/export.h"
#include "axisfold/status.h"
#include "axisfold/tensor.h"

namespace axisfold {

// The result is in C order and this machine's byte order. Only zeros may follow
// the data: a second array, or bytes that the header omits, is an error.
AXISFOLD_API StatusOr<Tensor> LoadNpy(const std::string& path);

// Takes any view. The file is written in full or not at all, and one that
// exists survives a failure.
AXISFOLD_API Status SaveNpy(const std::string& path, const TensorView& tensor);

// The rest is for callers that map files, or keep them in archives.

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// A header as it is written, whether or not its type is one of ours.
struct NpyFields {
  std::string_view descr;  // Such as "<f4". It points into the header.
  bool fortran_order = false;
  Dims shape;
  int64_t data_offset = 0;
};

// `head` is the start of a file, with all of the header.
AXISFOLD_API StatusOr<NpyFields> ParseNpyFields(std::string_view head);

struct NpyLayout {
  TensorSpec spec;            // Fortran order shows in the strides.
  bool byte_swapped = false;  // Not this machine's byte order.
  int64_t data_offset = 0;
};

// `head` is the start of a file of `file_size` bytes, or all of it. The data
// that the layout describes lies within the file.
AXISFOLD_API StatusOr<NpyLayout> ParseNpyHeader(std::string_view head,
                                                int64_t file_size);

// What precedes the elements of a dense tensor in C order.
AXISFOLD_API StatusOr<std::string> FormatNpyHeader(DType dtype,
                                                   const Dims& shape);

}  // namespace axisfold

#endif  // AXISFOLD_NPY_H_
