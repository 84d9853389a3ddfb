#include "function/cpu/run/tile_reader.h"

#include <cstring>

#include "function/cpu/run/quantization.h"
#include "function/cpu/simd/convert.h"
#include "function/cpu/simd/mask.h"

namespace axisfold::internal {
namespace {

// Whether a tile lies in memory as it will when packed. Small inputs often do,
// and describing their copy would take longer than reducing them.
bool IsDense(const Program& program, const Piece& block, const Piece& part) {
  const Spaces& spaces = program.spaces;
  const bool rows = program.layout == Layout::kRows;
  const Space& along = rows ? spaces.reduced : spaces.kept;
  const Space& across = rows ? spaces.kept : spaces.reduced;
  const int64_t size = SizeOf(program.x->dtype);
  return along.cut() == 0 && across.cut() == 0 &&
         along.run(0).stride.x == size &&
         ((rows ? block : part).size == 1 ||
          across.run(0).stride.x == LineWidth(program, block, part) * size);
}

}  // namespace

Box TileBox(const Program& program, const Piece& block, const Piece& part,
            int64_t Offsets::*operand, int64_t scale, int64_t size,
            int64_t pitch) {
  const Spaces& spaces = program.spaces;
  Box box;
  if (program.layout == Layout::kRows) {
    box.Add(spaces.reduced, part, operand, scale, size);
    box.Add(spaces.kept, block, operand, scale, size * pitch);
  } else {
    box.Add(spaces.kept, block, operand, scale, size);
    box.Add(spaces.reduced, part, operand, scale, size * pitch);
  }
  return box;
}

Tile TileReader::Pack(const Piece& block, const Piece& part) {
  const DType dtype = program_.tile_dtype;
  const int64_t count = block.size * part.size;
  std::byte* values = scratch_.values.data();
  Tile tile{values, LineWidth(program_, block, part) * SizeOf(dtype),
            block.size, part.size, program_.layout};
  tile.hints = program_.hints;
  if (!program_.masked) {
    PackValues(block, part);
    return tile;
  }

  uint8_t* keep = scratch_.keep + kMaxLanes;
  tile.keep = keep;
  Masking masking{dtype, program_.neutral, true,
                  program_.descriptor->skip_nan && IsFloat(program_.x->dtype)};
  const std::byte* source = values;
  if (program_.signature.extent == 0) {
    // An empty extent is read as one element that is left out.
    std::memset(keep, 0, count);
  } else {
    source = PackValues(block, part);
    masking.has_mask = program_.where != nullptr;
    if (masking.has_mask) PackMask(block, part, keep);
  }
  ApplyMask(masking, source, count, values, keep);
  return tile;
}

const std::byte* TileReader::PackValues(const Piece& block, const Piece& part) {
  const DType from = program_.x->dtype;
  const DType to = program_.tile_dtype;
  const int64_t count = block.size * part.size;
  const std::byte* source =
      addresses_.x + program_.spaces.origin.x + block.offset.x + part.offset.x;
  const std::byte* source_end = addresses_.x + program_.x_bytes.end;
  std::byte* values = scratch_.values.data();
  if (from == to && IsDense(program_, block, part)) {
    if (program_.masked && count >= kMaxLanes) return source;
    std::memcpy(values, source, count * SizeOf(to));
    return values;
  }
  const auto box_of = [&](DType dtype) {
    return TileBox(program_, block, part, &Offsets::x, 1, SizeOf(dtype),
                   LineWidth(program_, block, part));
  };

  const Box box = box_of(to);
  if (from == to) {
    box.Copy(SizeOf(to), source, source_end, values);
  } else if (box.HasLongLines(SizeOf(from), SizeOf(to))) {
    box.ConvertLines(FindConverter(from, to), source, values);
  } else {
    std::byte* staged = scratch_.staging.data();
    box_of(from).Copy(SizeOf(from), source, source_end, staged);
    FindConverter(from, to)(staged, values, count);
  }
  if (program_.dequantizes_tiles) {
    DequantizeElements(*program_.descriptor, reinterpret_cast<double*>(values),
                       count);
  }
  return values;
}

void TileReader::PackMask(const Piece& block, const Piece& part,
                          uint8_t* keep) {
  const DType dtype = program_.where->dtype;
  const std::byte* source = addresses_.where + program_.spaces.origin.where +
                            block.offset.where + part.offset.where;
  const std::byte* source_end = addresses_.where + program_.where_bytes.end;
  auto* target = reinterpret_cast<std::byte*>(keep);
  const Box box = TileBox(program_, block, part, &Offsets::where, 1, 1,
                          LineWidth(program_, block, part));
  if (SizeOf(dtype) == 1) return box.Copy(1, source, source_end, target);

  // Wide flags are narrowed before they are broadcast.
  Box gather;
  Box broadcast;
  int64_t distinct = 1;
  for (int i = 0; i < box.rank(); ++i) {
    const Loop& loop = box.loop(i);
    const bool repeats = loop.source_stride == 0;
    broadcast.Add({loop.extent, repeats ? 0 : distinct, loop.target_stride});
    if (repeats) continue;
    gather.Add({loop.extent, loop.source_stride, distinct * SizeOf(dtype)});
    distinct *= loop.extent;
  }
  std::byte* staged = scratch_.staging.data();
  gather.Copy(SizeOf(dtype), source, source_end, staged);
  FindConverter(dtype, DType::kBool)(staged, target, distinct);
  if (distinct == block.size * part.size) return;
  std::memcpy(staged, target, distinct);
  broadcast.Copy(1, staged, scratch_.staging.end(), target);
}

}  // namespace axisfold::internal
