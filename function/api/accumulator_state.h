#ifndef AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_
#define AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_

#include <cstdint>

#include "axisfold/accumulator.h"
#include "axisfold/buffer.h"
#include "function/cpu/kernel.h"
#include "function/cpu/plan/schedule.h"

namespace axisfold {

// The kernel's states and counts for every result, in the results' order.
struct Accumulator::State {
  // Sets up everything but the states' contents, for batches like `batch`.
  Status Start(const TensorSpec& batch);

  bool started() const { return program.kernel != nullptr; }
  internal::States states() const {
    return {totals.data(), program.state_pitch};
  }

  ReduceDescriptor descriptor;
  // Stands for any batch: its reduced extents are 1.
  TensorSpec sample;
  // Finishes the states. It is masked, so that it has counts.
  internal::Program program;
  // Whether any batch had an element, left out or not.
  bool saw_elements = false;
  Buffer totals;
  Buffer batch_totals;  // Scratch for Update.
};

}  // namespace axisfold

#endif  // AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_
