// A host's reducer as a kernel. Its loops know evenly spaced lines only, so
// this deals a tile's planes and listed lines out to them.

#ifndef AXISFOLD_FUNCTION_CPU_OPS_HOST_KERNEL_H_
#define AXISFOLD_FUNCTION_CPU_OPS_HOST_KERNEL_H_

#include "axisfold/detail/reducer_loops.h"
#include "function/cpu/kernel.h"

namespace axisfold::internal {

class HostKernel final : public Kernel {
 public:
  explicit HostKernel(const detail::HostLoops& host) : host_(host) {
    input = host.element;
    results[0] = host.result;
    field_size = host.state_size;
    cost = 2;
    // The host's vectors are unknown. Its loops take any width, and are at
    // their best from about this one on.
    loops.lanes = 8;
    loops.min_row_length = 12;
  }

  void Reduce(const Tile& tile, const States& states) const override {
    const bool are_rows = tile.layout() == Layout::kRows;
    const int64_t at_once = tile.line_offsets == nullptr ? tile.lines() : 1;
    const int64_t plane_outputs = tile.plane_outputs();
    for (int64_t plane = 0; plane * plane_outputs < tile.outputs; ++plane) {
      for (int64_t line = 0; line < tile.lines(); line += at_once) {
        const detail::HostLines lines{
            tile.plane(plane) + tile.line_offset(line), tile.stride, at_once,
            are_rows ? tile.length : plane_outputs, tile.included};
        are_rows ? host_.fold_rows(host_.reducer, lines, At(states, line))
                 : host_.fold_columns(host_.reducer, lines, line == 0,
                                      At(states, plane * plane_outputs));
      }
    }
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    host_.merge(host_.reducer, At(into, 0), At(from, 0), outputs);
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    host_.finish(host_.reducer, At(states, 0), finishing.outputs,
                 finishing.counts, finishing.common_count,
                 finishing.results[0]);
  }

 private:
  std::byte* At(const States& states, int64_t output) const {
    return states.data + (states.first + output) * field_size;
  }

  const detail::HostLoops& host_;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_OPS_HOST_KERNEL_H_
