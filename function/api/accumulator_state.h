#ifndef AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_
#define AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_

#include <cstdint>
#include <optional>

#include "axisfold/accumulator.h"
#include "axisfold/buffer.h"
#include "function/cpu/plan/schedule.h"
#include "function/problem/problem.h"

namespace axisfold {

// The kernel's states and counts for every result, in the results' order.
struct Accumulator::State {
  // Sets up everything but the states' contents, for batches like `batch`.
  Status Start(const TensorSpec& batch);

  bool started() const { return schedule.has_value(); }
  internal::States StatesIn(const Buffer& buffer) const {
    return {buffer.data(), schedule->states.pitch};
  }
  internal::States states() const { return StatesIn(totals); }

  ReduceDescriptor descriptor;
  // Stands for any batch: its reduced extents are 1.
  TensorSpec sample;
  // Of the sample. The schedule finishes the states.
  std::optional<internal::Problem> problem;
  std::optional<const internal::Schedule> schedule;
  // Whether any batch had an element, left out or not.
  bool saw_elements = false;
  Buffer totals;
  Buffer batch_totals;  // Scratch for Update.
};

}  // namespace axisfold

#endif  // AXISFOLD_FUNCTION_API_ACCUMULATOR_STATE_H_
