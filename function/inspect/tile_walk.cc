#include "function/inspect/tile_walk.h"

#include <cstring>

#include "function/cpu/plan/planner.h"
#include "sdk/error.h"

namespace axisfold::internal {

Status CheckView(const TensorView& view) {
  AXISFOLD_RETURN_IF_ERROR(view.spec().Validate());
  if (view.data() != nullptr || view.num_elements() == 0) return {};
  return InvalidArgument("the input's data is null");
}

TileWalk::TileWalk(const TensorView& x, const TensorView* reference,
                   int64_t max_tile_size)
    : scan_(x.spec(), reference ? &reference->spec() : nullptr, nullptr),
      schedule_(PlanScan(scan_, max_tile_size)),
      job_{scan_, schedule_, {}} {
  job_.addresses.inputs[kX] = static_cast<const std::byte*>(x.data());
  if (reference != nullptr) {
    job_.addresses.inputs[kReference] =
        static_cast<const std::byte*>(reference->data());
  }
}

int64_t TileWalk::num_tiles() const {
  return scan_.has_work()
             ? schedule_.blocks.num_pieces() * schedule_.parts.num_pieces()
             : 0;
}

TileWalk::Tile TileWalk::TileAt(int64_t index) const {
  const int64_t blocks = schedule_.blocks.num_pieces();
  return {schedule_.blocks.piece(index % blocks),
          schedule_.parts.piece(index / blocks)};
}

const std::byte* TileWalk::Read(Operand operand, const Tile& tile,
                                std::byte* buffer) const {
  return Gather(job_, tile.place(), operand, dtype(operand), nullptr, buffer);
}

void TileWalk::ReadAs(DType dtype, Operand operand, const Tile& tile,
                      std::byte* buffer, void* values) const {
  auto* target = static_cast<std::byte*>(values);
  const std::byte* elements =
      Gather(job_, tile.place(), operand, dtype, buffer, target);
  if (elements != target)
    std::memcpy(target, elements, tile.size() * SizeOf(dtype));
}

}  // namespace axisfold::internal
