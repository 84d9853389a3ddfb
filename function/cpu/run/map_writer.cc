#include "function/cpu/run/map_writer.h"

#include <algorithm>
#include <cmath>

#include "axisfold/cast.h"
#include "function/cpu/simd/convert.h"
#include "function/problem/empty_result.h"

namespace axisfold::internal {
namespace {

// A row with a NaN, or with no finite peak, comes out as NaN throughout. Its
// left-out elements must not. Such rows are rare, and show in their first
// result.
template <typename T>
void RestoreLeftOut(const Tile& tile, T left_out, int64_t pitch, T* mapped) {
  const int64_t apart = tile.layout() == Layout::kColumns ? 1 : pitch;
  int64_t spoilt = 0;
  for (int64_t i = 0; i < tile.outputs; ++i) {
    spoilt += std::isnan(mapped[i * apart]);
  }
  if (spoilt == 0) return;
  const int64_t width = tile.width();
  for (int64_t line = 0; line < tile.lines(); ++line) {
    const uint8_t* __restrict included = tile.included + line * width;
    T* __restrict results = mapped + line * pitch;
    for (int64_t i = 0; i < width; ++i) {
      const T result = results[i];
      results[i] = included[i] != 0 ? result : left_out;
    }
  }
}

}  // namespace

__attribute__((noinline)) void MapTile(const Job& job, const Place& place,
                                       const States& states,
                                       TileScratch* scratch) {
  const Schedule& schedule = job.schedule;
  const Kernel& kernel = schedule.kernel();
  const ReduceDescriptor& descriptor = job.problem.descriptor;
  const Tile tile = ReadTile(job, place, scratch);
  const auto map_to = [&](MapTarget target) {
    schedule.tiles_span_extent
        ? kernel.ReduceAndMap(tile, states, descriptor, target)
        : kernel.Map(tile, states, descriptor, target);
  };
  const DType dtype = job.problem.results.dtypes[0];
  const int size = SizeOf(dtype);
  std::byte* output =
      job.addresses.results[0] + job.OffsetOf(kOut, place) * size;
  if (!schedule.is_packed()) {
    return map_to({output, schedule.across().axis(0).stride[kOut] * size});
  }

  const int64_t pitch = std::max<int64_t>(tile.width(), kernel.loops.lanes);
  std::byte* mapped = scratch->staging;
  map_to({mapped, pitch * SizeOf(kernel.input)});
  if (tile.included != nullptr) {
    const double left_out = EmptyResult(descriptor, kernel.input);
    kernel.input == DType::kFloat32
        ? RestoreLeftOut(tile, static_cast<float>(left_out), pitch,
                         reinterpret_cast<float*>(mapped))
        : RestoreLeftOut(tile, left_out, pitch,
                         reinterpret_cast<double*>(mapped));
  }

  const auto box_from = [&](DType buffered) {
    Box box = TileBox(job, place, kOut, size, SizeOf(buffered), pitch);
    box.Reverse();
    return box;
  };
  if (dtype != kernel.input) {
    const Converter convert = FindConverter(kernel.input, dtype);
    const Box box = box_from(kernel.input);
    if (box.HasLongLines(SizeOf(kernel.input), size)) {
      return box.ConvertLines(convert, mapped, output);
    }
    convert(mapped, scratch->values, pitch * tile.lines());
    mapped = scratch->values;
  }
  box_from(dtype).Copy(size, mapped, mapped + kTileBytes + kMaxLanes, output);
}

}  // namespace axisfold::internal
