// Remembers recent plans. Programs repeat a few calls on new data, and for a
// small array planning costs more than running.

#ifndef AXISFOLD_BINDINGS_PYTHON_PLAN_CACHE_H_
#define AXISFOLD_BINDINGS_PYTHON_PLAN_CACHE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "axisfold/reduce_plan.h"
#include "bindings/python/errors.h"

namespace axisfold::python {

// Guarded by the GIL. A call has one possible slot, and evicts what is there.
class PlanCache {
 public:
  // Raises if the call is not valid.
  ReducePlan Get(const ReduceDescriptor& descriptor, const TensorSpec& x,
                 const TensorSpec* where) {
    std::optional<Entry>& entry = entries_[SlotOf(descriptor, x)];
    if (!entry || entry->x != x || entry->descriptor != descriptor ||
        (where ? entry->where != *where : entry->where.has_value())) {
      entry = {ValueOrRaise(ReducePlan::Create(descriptor, x, where)),
               descriptor, x, where ? std::optional(*where) : std::nullopt};
    }
    return entry->plan;
  }

  void Clear() { entries_.fill(std::nullopt); }

 private:
  static constexpr int kSlotBits = 6;

  struct Entry {
    ReducePlan plan;
    ReduceDescriptor descriptor;
    TensorSpec x;
    std::optional<TensorSpec> where;
  };

  static size_t SlotOf(const ReduceDescriptor& descriptor,
                       const TensorSpec& x) {
    uint64_t hash = static_cast<uint64_t>(descriptor.op) * kNumDTypes +
                    static_cast<uint64_t>(x.dtype);
    for (const int64_t extent : x.shape) hash = hash * 33 + extent;
    for (const int64_t axis : descriptor.axes.list()) hash = hash * 33 + axis;
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    return hash * kGoldenRatio >> (64 - kSlotBits);
  }

  std::array<std::optional<Entry>, 1 << kSlotBits> entries_;
};

}  // namespace axisfold::python

#endif  // AXISFOLD_BINDINGS_PYTHON_PLAN_CACHE_H_
