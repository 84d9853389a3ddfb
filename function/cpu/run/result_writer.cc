#include "function/cpu/run/result_writer.h"

#include <algorithm>
#include <utility>

#include "function/cpu/run/box.h"
#include "function/cpu/run/quantization.h"
#include "function/cpu/simd/convert.h"
#include "function/cpu/simd/mask.h"

namespace axisfold::internal {

void ResultWriter::WriteFromTile(const Piece& block, const States& states,
                                 TileScratch* scratch) const {
  const Tile tile = TileReader(program_, addresses_, scratch)
                        .Read(block, program_.spaces.reduced.whole());
  if (program_.counts_kept)
    CountKept(tile, states.field<int64_t>(program_.kernel->fields));
  Finish(block, &tile, states, scratch);
}

void ResultWriter::Finish(const Piece& block, const Tile* tile,
                          const States& states, TileScratch* scratch) const {
  const Kernel& kernel = *program_.kernel;
  Finishing finishing{
      block.size,
      program_.counts_kept ? states.field<int64_t>(kernel.fields) : nullptr,
      program_.signature.extent,
      program_.descriptor,
      {},
      program_.finishes_float32};
  const ResultSpecs& results = program_.signature.results;
  const int64_t first = program_.spaces.origin.out + block.offset.out;
  for (int i = 0; i < results.count; ++i) {
    finishing.results[i] =
        program_.finishes_in_place
            ? addresses_.results[i] + first * SizeOf(results.dtypes[i])
            : scratch->staging.data() + i * block.size * 8;
  }
  tile ? kernel.ReduceAndFinish(*tile, states, finishing)
       : kernel.Finish(states, finishing);
  if (!program_.finishes_in_place) ConvertAndScatter(block, finishing, scratch);
}

__attribute__((noinline)) void ResultWriter::ConvertAndScatter(
    const Piece& block, const Finishing& finishing,
    TileScratch* scratch) const {
  const Kernel& kernel = *program_.kernel;
  const ResultSpecs& results = program_.signature.results;
  for (int i = 0; i < results.count; ++i) {
    auto* values = static_cast<std::byte*>(finishing.results[i]);
    std::byte* spare = scratch->values.data();
    DType dtype = finishing.as_float32 ? DType::kFloat32 : kernel.results[i];
    const auto convert_to = [&](DType wanted) {
      if (dtype == wanted) return;
      FindConverter(dtype, wanted)(values, spare, block.size);
      std::swap(values, spare);
      dtype = wanted;
    };
    if (program_.descriptor->quantization &&
        program_.op().results[i].rule != ResultRule::kIndex) {
      convert_to(DType::kFloat64);
      RescaleResults(finishing, reinterpret_cast<double*>(values));
    }
    convert_to(results.dtypes[i]);
    ScatterBlock(program_, block, SizeOf(dtype), values, addresses_.results[i]);
  }
}

__attribute__((flatten)) void WriteOnlyTile(const Program& program,
                                            const Addresses& addresses) {
  TileBuffer states;
  TileScratch scratch;
  ResultWriter(program, addresses)
      .WriteFromTile(program.spaces.kept.whole(),
                     {states.data(), program.state_pitch}, &scratch);
}

void ScatterBlock(const Program& program, const Piece& block, int size,
                  const std::byte* values, std::byte* output) {
  Box box;
  box.Add(program.spaces.kept, block, &Offsets::out, size, size);
  box.Reverse();
  box.Copy(size, values, values + block.size * size,
           output + (program.spaces.origin.out + block.offset.out) * size);
}

void MapTile(const Program& program, const Addresses& addresses,
             const Piece& block, const Piece& part, const States& states,
             bool whole, TileScratch* scratch) {
  const Kernel& kernel = *program.kernel;
  const Spaces& spaces = program.spaces;
  const Tile tile = TileReader(program, addresses, scratch).Read(block, part);
  const auto map_to = [&](MapTarget target) {
    whole ? kernel.ReduceAndMap(tile, states, *program.descriptor, target)
          : kernel.Map(tile, states, *program.descriptor, target);
  };
  const DType dtype = program.signature.results.dtypes[0];
  const int size = SizeOf(dtype);
  std::byte* output =
      addresses.results[0] +
      (spaces.origin.out + block.offset.out + part.offset.out) * size;
  if (!program.packed) {
    const Space& across =
        tile.layout == Layout::kRows ? spaces.kept : spaces.reduced;
    return map_to({output, across.run(0).stride.out * size});
  }

  const int64_t pitch = std::max<int64_t>(tile.width(), kernel.lanes);
  const auto box_from = [&](DType buffered) {
    Box box = TileBox(program, block, part, &Offsets::out, size,
                      SizeOf(buffered), pitch);
    box.Reverse();
    return box;
  };
  TileBuffer* mapped = &scratch->staging;
  map_to({mapped->data(), pitch * SizeOf(kernel.input)});
  if (dtype != kernel.input) {
    const Converter convert = FindConverter(kernel.input, dtype);
    const Box box = box_from(kernel.input);
    if (box.HasLongLines(SizeOf(kernel.input), size)) {
      return box.ConvertLines(convert, mapped->data(), output);
    }
    convert(mapped->data(), scratch->values.data(), pitch * tile.lines());
    mapped = &scratch->values;
  }
  box_from(dtype).Copy(size, mapped->data(), mapped->end(), output);
}

}  // namespace axisfold::internal
