#include "function/cpu/run/tasks.h"

#include "sdk/float_mode.h"

namespace axisfold::internal {

void Tasks::Run(int64_t count, Task task) const {
  if (!are_shared()) {
    for (int64_t i = 0; i < count; ++i) task(i);
    return;
  }
  // A worker has the mode of whoever started it, which could change results.
  const FloatMode mode = FloatMode::Current();
  executor_->ParallelFor(count, Task::Of([&](int64_t i) {
                           const ScopedFloatMode scope(mode);
                           task(i);
                         }));
}

}  // namespace axisfold::internal
