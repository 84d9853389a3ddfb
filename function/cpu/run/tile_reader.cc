#include "function/cpu/run/tile_reader.h"

#include <cstring>

#include "function/cpu/run/quantization.h"
#include "function/cpu/simd/convert.h"
#include "function/cpu/simd/mask.h"

namespace axisfold::internal {

Box TileBox(const Job& job, const Place& place, Operand operand, int64_t scale,
            int64_t size, int64_t pitch) {
  const Schedule& schedule = job.schedule;
  const bool columns = schedule.layout() == Layout::kColumns;
  Box box;
  box.Add(schedule.along(), columns ? place.block : place.part, operand, scale,
          size);
  box.Add(schedule.across(), columns ? place.part : place.block, operand, scale,
          size * pitch);
  return box;
}

const std::byte* Gather(const Job& job, const Place& place, Operand input,
                        DType dtype, std::byte* staging, std::byte* target) {
  const DType stored = job.problem.dtype(input);
  const std::byte* source = job.AddressOf(input, place);
  if (job.schedule.is_dense[input]) {
    if (stored == dtype) return source;
    FindConverter(stored, dtype)(source, target, place.size());
    return target;
  }
  const auto box_of = [&](DType buffered) {
    return TileBox(job, place, input, 1, SizeOf(buffered), job.WidthOf(place));
  };
  const Box box = box_of(dtype);
  if (stored == dtype) {
    box.Copy(SizeOf(dtype), source, job.EndOf(input), target);
  } else if (box.HasLongLines(SizeOf(stored), SizeOf(dtype))) {
    box.ConvertLines(FindConverter(stored, dtype), source, target);
  } else {
    box_of(stored).Copy(SizeOf(stored), source, job.EndOf(input), staging);
    FindConverter(stored, dtype)(staging, target, place.size());
  }
  return target;
}

void GatherFlags(const Job& job, const Place& place, std::byte* staging,
                 uint8_t* flags) {
  const DType dtype = job.problem.dtype(kWhere);
  const std::byte* source = job.AddressOf(kWhere, place);
  auto* target = reinterpret_cast<std::byte*>(flags);
  const Box box = TileBox(job, place, kWhere, 1, 1, job.WidthOf(place));
  if (SizeOf(dtype) == 1) return box.Copy(1, source, job.EndOf(kWhere), target);

  // Wide flags are narrowed before they are broadcast.
  Box gather;
  Box broadcast;
  int64_t distinct = 1;
  for (int i = 0; i < box.rank(); ++i) {
    const Stepping& side = box.side(i);
    const bool repeats = side.source_stride == 0;
    broadcast.Add({side.extent, repeats ? 0 : distinct, side.target_stride});
    if (repeats) continue;
    gather.Add({side.extent, side.source_stride, distinct * SizeOf(dtype)});
    distinct *= side.extent;
  }
  gather.Copy(SizeOf(dtype), source, job.EndOf(kWhere), staging);
  FindConverter(dtype, DType::kBool)(staging, target, distinct);
  if (distinct == place.size()) return;
  std::memcpy(staging, target, distinct);
  broadcast.Copy(1, staging, staging + place.size(), target);
}

__attribute__((noinline)) Tile PackTile(const Job& job, const Place& place,
                                        TileScratch* scratch) {
  const Problem& problem = job.problem;
  const Schedule& schedule = job.schedule;
  const DType dtype = schedule.choice.tile_dtype;
  const bool is_masked = schedule.packing == Packing::kMasked;
  const int64_t count = place.size();
  std::byte* values = scratch->values;
  std::byte* staging = scratch->staging;
  Tile tile{values, job.WidthOf(place) * SizeOf(dtype), place.block.size,
            place.part.size, schedule.RouteOf(schedule.routes, place.part)};

  const std::byte* source =
      problem.extent == 0 ? values
                          : Gather(job, place, kX, dtype, staging, values);
  // Masking makes the copy, if there is a whole vector to read.
  if (source != values && !(is_masked && count >= kMaxLanes)) {
    std::memcpy(values, source, count * SizeOf(dtype));
    source = values;
  }
  if (schedule.choice.dequantizes_tiles && problem.extent > 0) {
    DequantizeElements(problem.descriptor, reinterpret_cast<double*>(values),
                       count);
  }
  if (!is_masked) return tile;

  tile.included = scratch->flags;
  if (problem.extent == 0) {
    std::memset(scratch->flags, 0, count);
  } else if (problem.has(kWhere)) {
    GatherFlags(job, place, staging, scratch->flags);
  }
  const bool has_flags = problem.extent == 0 || problem.has(kWhere);
  ApplyMask({dtype, schedule.choice.neutral, has_flags, problem.skips_nan()},
            source, count, values, scratch->flags);
  return tile;
}

}  // namespace axisfold::internal
