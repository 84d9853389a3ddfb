#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/input/safetensors.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  const auto entries = tool::ListSafetensors(input);
  if (!entries.ok()) return;
  for (const tool::SafetensorsEntry& entry : *entries) {
    const StatusOr<TensorView> view = tool::ViewSafetensor(input, entry);
    if (view.ok()) RequireWithin(*view, input);
  }
}

}  // namespace axisfold
