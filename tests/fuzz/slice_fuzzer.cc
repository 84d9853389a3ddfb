#include "tests/fuzz/fuzz.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold {

void Fuzz(std::string_view input) {
  const StatusOr<Dims> tuple = tool::ParseTuple(input);
  Require(!tuple.ok() || !tuple->overflowed());

  const StatusOr<tool::Range> range = tool::ParseRange(input);
  Require(!range.ok() || range->low < range->high);

  const auto subscripts = tool::ParseSubscripts(input);
  if (!subscripts.ok()) return;
  static const char kMemory[sizeof(float) * 3 * 5 * 7] = {};
  for (const Dims& shape : {Dims{}, Dims{105}, Dims{3, 1, 5, 7}, Dims{2, 0}}) {
    const TensorView whole(kMemory, {DType::kFloat32, shape});
    const StatusOr<TensorView> part = tool::Subscripted(whole, *subscripts);
    if (!part.ok()) continue;
    RequireWithin(*part, {kMemory, sizeof(kMemory)});
    Require(part->num_elements() <= whole.num_elements());
  }
}

}  // namespace axisfold
