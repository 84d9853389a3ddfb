#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/input/safetensors.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  const auto entries = tool::ListSafetensors(input);
  if (!entries.ok()) return;
  for (const tool::SafetensorsEntry& entry : *entries) {
    const auto array = tool::DecodeSafetensor({input, nullptr}, entry);
    if (array.ok() && !array->opaque) RequireWithin(array->view, input);
  }
}

}  // namespace axisfold
