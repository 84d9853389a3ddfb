#include "function/inspect/tile_walk.h"

#include <algorithm>
#include <cstring>

#include "sdk/error.h"
#include "sdk/geometry.h"

namespace axisfold::internal {
namespace {

constexpr int64_t kMinTaskBytes = 512 << 10;
constexpr int64_t kMaxTasks = 256;
// How far a tile reaches along an axis that only the reference is dense in.
constexpr int64_t kCrossExtent = 32;

// The axis with the shortest steps through memory, as a set of one or none.
uint32_t DensestAxis(const TensorSpec& spec) {
  uint32_t set = 0;
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < spec.rank(); ++i) {
    const uint64_t spacing = Spacing({0, {spec.byte_strides[i], 0, 0}});
    if (spec.shape[i] > 1 && spacing < least) {
      set = 1U << i;
      least = spacing;
    }
  }
  return set;
}

}  // namespace

Status CheckView(const TensorView& view) {
  AXISFOLD_RETURN_IF_ERROR(view.spec().Validate());
  if (view.data() != nullptr || view.num_elements() == 0) return {};
  return InvalidArgument("the input's data is null");
}

TileWalk::TileWalk(const TensorView& x, const TensorView* reference,
                   int64_t max_tile_size)
    : views_{&x, reference} {
  if (x.num_elements() == 0) return;
  // The planner sees a map op, so its output offsets are positions, and its
  // mask is the reference. If the two are dense along different axes, the
  // reference's axis is "reduced", which makes tiles compact in both.
  const TensorSpec* other = reference ? &reference->spec() : nullptr;
  Signature signature;
  signature.extent = 1;
  if (other) signature.axes = DensestAxis(*other) & ~DensestAxis(x.spec());
  Simplify({ReduceOp::kSoftmax}, signature, x.spec(), other, &spaces_);
  spaces_.reduced.Cut(
      std::max(kCrossExtent, max_tile_size / spaces_.kept.size()));
  spaces_.kept.Cut(max_tile_size / spaces_.reduced.max_piece_size());

  num_tiles_ = spaces_.kept.num_pieces() * spaces_.reduced.num_pieces();
  bytes_ = x.spec().dense_bytes() + (other ? other->dense_bytes() : 0);
  num_tasks_ = std::clamp<int64_t>(bytes_ / kMinTaskBytes, 1,
                                   std::min(num_tiles_, kMaxTasks));
}

TileWalk::Tile TileWalk::TileAt(int64_t index) const {
  const int64_t blocks = spaces_.kept.num_pieces();
  return {spaces_.kept.piece(index % blocks),
          spaces_.reduced.piece(index / blocks)};
}

int64_t TileWalk::OffsetOf(const Tile& tile, int64_t Offsets::*field) const {
  return spaces_.origin.*field + tile.block.offset.*field +
         tile.part.offset.*field;
}

Box TileWalk::BoxOf(const Tile& tile, int64_t Offsets::*field,
                    int64_t size) const {
  Box box;
  box.Add(spaces_.kept, tile.block, field, 1, size);
  box.Add(spaces_.reduced, tile.part, field, 1, size * tile.block.size);
  return box;
}

const std::byte* TileWalk::Read(Operand operand, const Tile& tile,
                                std::byte* buffer) const {
  const TensorView& view = *views_[operand];
  const auto field = operand == kX ? &Offsets::x : &Offsets::where;
  const int size = SizeOf(view.dtype());
  const auto* data = static_cast<const std::byte*>(view.data());
  const std::byte* source = data + OffsetOf(tile, field);
  const Box box = BoxOf(tile, field, size);
  if (box.rank() == 0) return source;
  if (box.rank() == 1 && box.loop(0).source_stride == size) return source;
  box.Copy(size, source, data + FootprintOf(view.spec()).end, buffer);
  return buffer;
}

void TileWalk::ReadAs(DType dtype, Operand operand, const Tile& tile,
                      std::byte* buffer, void* values) const {
  const DType from = views_[operand]->dtype();
  const std::byte* elements = Read(operand, tile, buffer);
  if (from == dtype) {
    std::memcpy(values, elements, tile.size() * SizeOf(dtype));
  } else {
    FindConverter(from, dtype)(elements, values, tile.size());
  }
}

}  // namespace axisfold::internal
