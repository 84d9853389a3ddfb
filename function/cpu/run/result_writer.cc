#include "function/cpu/run/result_writer.h"

#include <utility>

#include "function/cpu/run/box.h"
#include "function/cpu/run/buffers.h"
#include "function/cpu/run/quantization.h"
#include "function/cpu/simd/convert.h"
#include "function/cpu/simd/mask.h"

namespace axisfold::internal {

Finishing ResultWriter::FinishingFor(const Piece& block, const States& states,
                                     TileScratch* scratch) const {
  const Problem& problem = job_.problem;
  const Schedule& schedule = job_.schedule;
  Finishing finishing{block.size,
                      schedule.choice.counter
                          ? states.field<int64_t>(schedule.kernel().fields)
                          : nullptr,
                      problem.extent,
                      &problem.descriptor,
                      {},
                      schedule.choice.finishes_float32};
  const int64_t first = problem.origin[kOut] + block.offset[kOut];
  for (int i = 0; i < problem.results.count; ++i) {
    finishing.results[i] = schedule.writes_in_place
                               ? job_.addresses.results[i] +
                                     first * SizeOf(problem.results.dtypes[i])
                               : scratch->staging + i * block.size * 8;
  }
  return finishing;
}

void ResultWriter::WriteFromTile(const Piece& block, const States& states,
                                 TileScratch* scratch) const {
  const Piece part = job_.schedule.parts.whole();
  const Tile tile = ReadTile(job_, {block, part}, scratch);
  CountIncluded(job_, {block, part}, tile, states);
  Finish(block, &tile, states, scratch);
}

void ResultWriter::WriteFromOnlyTile() const {
  WithBuffers(job_.schedule, [&](const States& states, TileScratch* scratch) {
    WriteFromTile(job_.schedule.blocks.whole(), states, scratch);
  });
}

void ResultWriter::Finish(const Piece& block, const Tile* tile,
                          const States& states, TileScratch* scratch) const {
  const Schedule& schedule = job_.schedule;
  const Finishing finishing = FinishingFor(block, states, scratch);
  tile ? schedule.kernel().ReduceAndFinish(*tile, states, finishing)
       : schedule.kernel().Finish(states, finishing);
  if (schedule.choice.fills_empty) FillEmptyResults(finishing);
  if (!schedule.writes_in_place) ConvertAndScatter(block, finishing, scratch);
}

__attribute__((noinline)) void ResultWriter::FillEmptyResults(
    const Finishing& finishing) const {
  for (int i = 0; i < job_.problem.results.count; ++i) {
    if (job_.problem.op.results[i].rule == ResultRule::kIndex) continue;
    FillWithNan(finishing.counts, finishing.outputs, SizeOf(FinishedType(i)),
                finishing.results[i]);
  }
}

__attribute__((noinline)) void ResultWriter::ConvertAndScatter(
    const Piece& block, const Finishing& finishing,
    TileScratch* scratch) const {
  const Problem& problem = job_.problem;
  for (int i = 0; i < problem.results.count; ++i) {
    auto* values = static_cast<std::byte*>(finishing.results[i]);
    std::byte* spare = scratch->values;
    DType dtype = FinishedType(i);
    const auto convert_to = [&](DType wanted) {
      if (dtype == wanted) return;
      FindConverter(dtype, wanted)(values, spare, block.size);
      std::swap(values, spare);
      dtype = wanted;
    };
    if (problem.descriptor.quantization &&
        problem.op.results[i].rule != ResultRule::kIndex) {
      convert_to(DType::kFloat64);
      RescaleResults(finishing, reinterpret_cast<double*>(values));
    }
    convert_to(problem.results.dtypes[i]);
    ScatterBlock(job_, block, SizeOf(dtype), values, job_.addresses.results[i]);
  }
}

void ScatterBlock(const Job& job, const Piece& block, int size,
                  const std::byte* values, std::byte* output) {
  Box box;
  box.Add(job.schedule.blocks, block, kOut, size, size);
  box.Reverse();
  box.Copy(size, values, values + block.size * size,
           output + (job.problem.origin[kOut] + block.offset[kOut]) * size);
}

}  // namespace axisfold::internal
