// Any file: recognising its format, and then ONNX tensors, .npy files of
// several arrays, and the records around a zip archive.

#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/input/formats.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  static tool::Workers workers(1);
  const auto contents =
      tool::ListContents({input, nullptr}, "", {DType::kUInt8});
  if (!contents.ok()) return;
  for (const tool::Member& member : contents->members) {
    const StatusOr<tool::Array> array = member.decode(workers);
    if (!array.ok() || array->opaque) continue;
    // Some arrays are decoded into memory of their own, and all are dense.
    Require(array->view.spec().Validate().ok());
    const auto* data = static_cast<const volatile char*>(array->view.data());
    for (int64_t i = 0; i < array->view.spec().dense_bytes(); ++i) {
      [[maybe_unused]] const char byte = data[i];
    }
  }
}

}  // namespace axisfold
