// What is asked, checked and in canonical form. Every back end starts from it.
// Making one reads no data and allocates nothing.

#ifndef AXISFOLD_FUNCTION_PROBLEM_PROBLEM_H_
#define AXISFOLD_FUNCTION_PROBLEM_PROBLEM_H_

#include <cstdint>

#include "axisfold/reduce_descriptor.h"
#include "function/problem/space.h"
#include "sdk/geometry.h"

namespace axisfold::internal {

enum class Purpose : uint8_t {
  kResults,
  // States for an Accumulator, to which an empty extent is no error yet.
  kBatch,
};

// An unknown op gets any row, until validation refuses it.
inline const OpInfo& RowFor(const ReduceDescriptor& descriptor) {
  return IsValid(descriptor.op) ? InfoOf(descriptor.op) : kOps[0];
}

struct Input {
  const TensorSpec* spec = nullptr;  // Null if there is no such operand.
  Footprint bytes;
};

struct Problem {
  // The arguments outlive the problem. `op` is the descriptor's row of kOps,
  // unless the op is one that has no row.
  Problem(const OpInfo& op, const ReduceDescriptor& descriptor,
          const TensorSpec& x, const TensorSpec* where,
          Purpose purpose = Purpose::kResults)
      : op(op),
        descriptor(descriptor),
        purpose(purpose),
        inputs{{&x, {}}, {}, {where, {}}} {}
  Problem(const ReduceDescriptor& descriptor, const TensorSpec& x,
          const TensorSpec* where, Purpose purpose = Purpose::kResults)
      : Problem(RowFor(descriptor), descriptor, x, where, purpose) {}
  // Schedules point into it.
  Problem(const Problem&) = delete;
  Problem& operator=(const Problem&) = delete;

  bool has(Operand input) const { return inputs[input].spec != nullptr; }
  DType dtype(Operand input = kX) const { return inputs[input].spec->dtype; }
  bool has_work() const { return num_results > 0; }
  bool is_batch() const { return purpose == Purpose::kBatch; }
  bool is_map() const { return op.form == OpForm::kMap; }
  bool skips_nan() const { return descriptor.skip_nan && IsFloat(dtype()); }
  // An empty extent counts as one element that is left out.
  bool leaves_out() const { return has(kWhere) || skips_nan() || extent == 0; }

  const OpInfo& op;
  const ReduceDescriptor& descriptor;
  const Purpose purpose;
  Input inputs[kNumInputs];

  ResultSpecs results;
  int64_t num_results = 0;
  uint32_t reduced_axes = 0;  // Bit i is set if axis i of x is reduced.
  int64_t extent = 0;         // The product of those axes' extents.

  // Without extents of 1, in order of their strides, and merged. If the op has
  // an index, the reduced axes stay in C order, so that a position is an index.
  Space kept;
  Space reduced;
  Offsets origin{};  // Of position 0: axes may have been turned round.
};

// Checks a newly constructed problem, and works out the rest of it.
Status Pose(Problem* problem);

// A visit to each element of `x`, and of `y` and `where` if they are not null.
// The output's offsets are positions in C order. The specs have been checked:
// y has x's shape, and the mask broadcasts to it.
class Scan : public Problem {
 public:
  Scan(const TensorSpec& x, const TensorSpec* y, const TensorSpec* where);
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_PROBLEM_H_
