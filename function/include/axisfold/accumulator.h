#ifndef AXISFOLD_ACCUMULATOR_H_
#define AXISFOLD_ACCUMULATOR_H_

#include <memory>
#include <string>
#include <string_view>

#include "axisfold/executor.h"
#include "axisfold/export.h"
#include "axisfold/output.h"
#include "axisfold/reduce_descriptor.h"
#include "axisfold/status.h"

namespace axisfold {

// One reduction over a data set that arrives in batches. It keeps the kernels'
// own wide state, so the accuracy bounds hold for the whole set, in memory
// proportional to the result. A failed call changes nothing.
//
//   auto stats = Accumulator::Create({ReduceOp::kMeanStd, {0, 1}});
//   for (const TensorView& image : images) status = stats->Update(image);
//   status = stats->Finish(&mean, &std);
class AXISFOLD_API Accumulator {
 public:
  // For the ops whose row in kOps has kAccumulates.
  static StatusOr<Accumulator> Create(const ReduceDescriptor& descriptor);

  Accumulator(Accumulator&&) noexcept;
  Accumulator& operator=(Accumulator&&) noexcept;
  ~Accumulator();

  const ReduceDescriptor& descriptor() const;

  // The first batch fixes the element type and the result's shape. The reduced
  // extents may differ from batch to batch, and may be empty.
  Status Update(const TensorView& batch, const TensorView* where = nullptr,
                Executor* executor = nullptr);

  // Takes in what `other` has seen. The two must have equal descriptors.
  Status Merge(const Accumulator& other);

  // These need at least one batch. Updates may go on afterwards.
  StatusOr<ResultSpecs> results() const;
  Status Finish(Output first, Output second = {}) const;

  // A versioned form that is the same on every machine.
  StatusOr<std::string> Serialize() const;
  static StatusOr<Accumulator> Deserialize(std::string_view bytes);

  struct AXISFOLD_PRIVATE State;

 private:
  explicit Accumulator(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace axisfold

#endif  // AXISFOLD_ACCUMULATOR_H_
