// Validate and configure once, then run on every frame.

#ifndef AXISFOLD_REDUCE_PLAN_H_
#define AXISFOLD_REDUCE_PLAN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "axisfold/buffer.h"
#include "axisfold/executor.h"
#include "axisfold/export.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/status.h"
#include "axisfold/tensor_view.h"

namespace axisfold {

// Scratch memory beyond the stack. It grows on first use and then stays, and
// serves one call at a time.
using Workspace = Buffer;

struct RunContext {
  Workspace* workspace = nullptr;  // Null: one that the calling thread keeps.
  Executor* executor = nullptr;    // Null: the calling thread alone.
};

// Everything that a run may read and write.
struct Operands {
  const TensorView* x = nullptr;
  const TensorView* where = nullptr;
  const MutableTensorView* first = nullptr;
  const MutableTensorView* second = nullptr;
  // For select_above, whose outputs are lists of any one length: receives how
  // many elements are above the threshold. Those that fit are written.
  int64_t* count = nullptr;
};

// Immutable and cheap to copy; any number of threads may run one at once.
//
//   auto plan = ReducePlan::Create({ReduceOp::kMean, {2, 3}}, x.spec());
//   const ResultSpecs& results = plan->results();
//   auto out = Tensor::Create(results.dtypes[0], results.shape);
//   Status status = plan->Run(x, out->view());
class AXISFOLD_API ReducePlan {
 public:
  static StatusOr<ReducePlan> Create(const ReduceDescriptor& descriptor,
                                     const TensorSpec& x,
                                     const TensorSpec* where = nullptr);

  const ReduceDescriptor& descriptor() const;
  const ResultSpecs& results() const;
  // The most that a run reserves in its workspace.
  int64_t workspace_bytes() const;
  // The schedule in one line, for a log or a bug report: the loop, the kernel's
  // tier, any packing, the tiles and the tasks. The wording may change.
  StatusOr<std::string> Describe() const;

  // The inputs must have the planned types and shapes; other strides cost a
  // fresh, unstored plan. Outputs must match results() and overlap nothing. A
  // failed run writes nothing. A run allocates nothing once its workspace has
  // grown. On one thread, only topk needs a workspace.
  Status Run(const Operands& operands, const RunContext& context = {}) const;

  Status Run(const TensorView& x, const MutableTensorView& out,
             const RunContext& context = {}) const {
    return Run(Operands{&x, nullptr, &out}, context);
  }
  Status Run(const TensorView& x, const MutableTensorView& first,
             const MutableTensorView& second,
             const RunContext& context = {}) const {
    return Run(Operands{&x, nullptr, &first, &second}, context);
  }

 private:
  struct AXISFOLD_PRIVATE Stored;

  explicit ReducePlan(std::shared_ptr<const Stored> stored)
      : stored_(std::move(stored)) {}

  std::shared_ptr<const Stored> stored_;
};

}  // namespace axisfold

#endif  // AXISFOLD_REDUCE_PLAN_H_
