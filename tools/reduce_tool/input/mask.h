// The mask of --where. NumPy lines shapes up from the right, but a tokenizer's
// [B, T] mask is meant for the left of [B, T, H].

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MASK_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MASK_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "tools/reduce_tool/input/tensor_file.h"

namespace axisfold::tool {

class Mask {
 public:
  // Null if there is no path.
  static StatusOr<std::unique_ptr<Mask>> Load(
      const std::optional<std::string>& path, const InputOptions& options,
      Executor& executor);
  explicit Mask(Array array) : array_(std::move(array)) {}

  const TensorView& view() const { return array_.view; }

  // A view that broadcasts to `shape`, if there is one. Where the mask fits
  // both ways, NumPy's rule holds. Any thread may call this.
  std::optional<TensorView> FittedTo(const Dims& shape) const;

  // Checks that the file has not changed. If the mask fitted some shape both
  // ways, a line on stderr says so.
  Status Finish() const;

 private:
  Array array_;
  mutable std::atomic<bool> was_ambiguous_{false};
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_INPUT_MASK_H_
