#include "axisfold/accumulator.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "function/api/accumulator_state.h"
#include "function/api/operands.h"
#include "function/api/pending_output.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/result_writer.h"
#include "function/cpu/run/workspace_loan.h"
#include "function/problem/validate.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

using internal::Job;
using internal::Piece;
using internal::Problem;
using internal::Purpose;
using internal::Schedule;
using internal::States;

// Puts a batch's states in the results' order, whatever its strides were.
class StateWriter final : public internal::BlockSink {
 public:
  StateWriter(const Job& job, States target) : job_(job), target_(target) {}

  void Write(const Piece& block, const States& states,
             internal::TileScratch* scratch) const override {
    const internal::Kernel& kernel = job_.schedule.kernel();
    for (int i = 0; i < kernel.fields; ++i) {
      ScatterBlock(job_, block, kernel.field_size, states.field<std::byte>(i),
                   target_.field<std::byte>(i));
    }
    const std::byte* counts = states.field<std::byte>(kernel.fields);
    if (job_.schedule.choice.counter == nullptr) {
      counts = scratch->values;
      std::fill_n(reinterpret_cast<int64_t*>(scratch->values), block.size,
                  job_.problem.extent);
    }
    ScatterBlock(job_, block, sizeof(int64_t), counts,
                 target_.field<std::byte>(kernel.fields));
  }

 private:
  const Job& job_;
  const States target_;
};

// The problem's x, dense, with reduced extents of 1.
TensorSpec SampleOf(const Problem& problem) {
  Dims shape = problem.inputs[internal::kX].spec->shape;
  for (int i = 0; i < shape.size(); ++i) {
    if ((problem.reduced_axes >> i & 1) != 0) shape[i] = 1;
  }
  return {problem.dtype(), shape};
}

Status CheckFits(const Accumulator::State& state, const TensorSpec& sample) {
  if (sample.dtype != state.sample.dtype) {
    return Error(StatusCode::kInvalidType, "the data is ", sample.dtype,
                 " but earlier batches were ", state.sample.dtype);
  }
  // Batches of any rank make one data set if they are reduced to one number.
  const bool scalar =
      state.descriptor.axes.is_all() && !state.descriptor.keep_dims;
  if (scalar || sample.shape == state.sample.shape) return {};
  return InvalidArgument("the data reduces to shape ", sample.shape,
                         " but earlier batches reduced to ",
                         state.sample.shape);
}

Status NoBatchYet() {
  return InvalidArgument("the accumulator has not been given any data");
}

}  // namespace

__attribute__((noinline)) Status Accumulator::State::Start(
    const TensorSpec& batch) {
  Problem given(descriptor, batch, nullptr, Purpose::kBatch);
  AXISFOLD_RETURN_IF_ERROR(Validate(&given));
  if (given.num_results > int64_t{1} << 52) return OutOfMemory();
  sample = SampleOf(given);
  AXISFOLD_RETURN_IF_ERROR(
      Pose(&problem.emplace(descriptor, sample, nullptr, Purpose::kBatch)));
  const Schedule finishing = PlanFinishing(*problem);
  AXISFOLD_RETURN_IF_ERROR(totals.Reserve(finishing.states.bytes));
  schedule.emplace(finishing);
  return {};
}

Accumulator::Accumulator(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
Accumulator::Accumulator(Accumulator&&) noexcept = default;
Accumulator& Accumulator::operator=(Accumulator&&) noexcept = default;
Accumulator::~Accumulator() = default;

StatusOr<Accumulator> Accumulator::Create(const ReduceDescriptor& descriptor) {
  AXISFOLD_RETURN_IF_ERROR(internal::CheckParameters(descriptor));
  if (!InfoOf(descriptor.op).has(kAccumulates)) {
    return InvalidArgument(NameOf(descriptor.op),
                           " cannot be accumulated over batches");
  }
  if (descriptor.axes.list().overflowed()) {
    return Error(StatusCode::kInvalidAxis, "more than ", kMaxRank, " axes");
  }
  if (descriptor.backend == Backend::kEigen) {
    return Error(StatusCode::kUnsupported,
                 "the eigen back end cannot accumulate");
  }
  return CatchOutOfMemory([&]() -> StatusOr<Accumulator> {
    auto state = std::make_unique<State>();
    // Only what is saved, so that equal accumulators have equal descriptors.
    state->descriptor = {descriptor.op,           descriptor.axes,
                         descriptor.keep_dims,    descriptor.out_dtype,
                         DType::kInt64,           descriptor.skip_nan,
                         descriptor.quantization, descriptor.out_quantization};
    ForEachParameter([&](const auto& parameter) {
      if (!parameter.ops.has(descriptor.op)) return;
      state->descriptor.*parameter.member = descriptor.*parameter.member;
    });
    return Accumulator(std::move(state));
  });
}

const ReduceDescriptor& Accumulator::descriptor() const {
  return state_->descriptor;
}

Status Accumulator::Update(const TensorView& batch, const TensorView* where,
                           Executor* executor) {
  State& state = *state_;
  Problem problem(state.descriptor, batch.spec(),
                  where ? &where->spec() : nullptr, Purpose::kBatch);
  AXISFOLD_RETURN_IF_ERROR(Pose(&problem));
  const bool is_first = !state.started();
  if (!is_first) AXISFOLD_RETURN_IF_ERROR(CheckFits(state, SampleOf(problem)));
  const Schedule schedule = PlanSchedule(problem);
  Job job{problem, schedule, {}};
  AXISFOLD_RETURN_IF_ERROR(BindInputs(batch, where, &job));
  // Everything that can fail comes before the first change.
  internal::WorkspaceLoan loan(nullptr);
  Workspace& workspace = loan.get();
  if (executor != nullptr) {
    AXISFOLD_RETURN_IF_ERROR(
        workspace.Reserve(schedule.sharing.workspace_bytes));
  }
  AXISFOLD_RETURN_IF_ERROR(
      is_first ? state.Start(batch.spec())
               : state.batch_totals.Reserve(state.schedule->states.bytes));

  state.saw_elements |= problem.extent > 0;
  if (!problem.has_work()) return {};
  const States target =
      state.StatesIn(is_first ? state.totals : state.batch_totals);
  AXISFOLD_RETURN_IF_ERROR(
      RunKernel(job, StateWriter(job, target), {&workspace, executor}));
  if (!is_first) {
    MergeStates(*state.schedule, state.states(), target, problem.num_results);
  }
  return {};
}

Status Accumulator::Merge(const Accumulator& other) {
  State& state = *state_;
  const State& more = *other.state_;
  if (state.descriptor != more.descriptor) {
    return InvalidArgument(
        "accumulators with different ops, axes or options cannot be merged");
  }
  if (!more.started()) return {};
  const int64_t bytes = more.schedule->states.bytes;
  if (state.started()) {
    AXISFOLD_RETURN_IF_ERROR(CheckFits(state, more.sample));
    // Through a copy, since `other` may be this accumulator.
    AXISFOLD_RETURN_IF_ERROR(state.batch_totals.Reserve(bytes));
    std::memcpy(state.batch_totals.data(), more.totals.data(), bytes);
    MergeStates(*state.schedule, state.states(),
                state.StatesIn(state.batch_totals), state.problem->num_results);
  } else {
    AXISFOLD_RETURN_IF_ERROR(state.Start(more.sample));
    std::memcpy(state.totals.data(), more.totals.data(), bytes);
  }
  state.saw_elements |= more.saw_elements;
  return {};
}

StatusOr<ResultSpecs> Accumulator::results() const {
  if (!state_->started()) return NoBatchYet();
  return state_->problem->results;
}

Status Accumulator::Finish(Output first, Output second) const {
  if (!state_->started()) return NoBatchYet();
  const Problem& problem = *state_->problem;
  if (!state_->saw_elements && problem.op.has(kNeedsElement)) {
    return InvalidArgument(
        problem.op.name, " of no elements is undefined: every batch was empty");
  }
  const ResultSpecs& results = problem.results;
  internal::PendingResults outputs(first, second);
  AXISFOLD_RETURN_IF_ERROR(outputs.Prepare(results.dtypes, results.shape));
  Job job{problem, *state_->schedule, {}};
  AXISFOLD_RETURN_IF_ERROR(BindOutputs(outputs.view(0), outputs.view(1), &job));

  const internal::ResultWriter writer(job);
  internal::ScratchOnStack scratch;
  const internal::Partition& blocks = job.schedule.blocks;
  for (int64_t i = 0; problem.has_work() && i < blocks.num_pieces(); ++i) {
    const Piece block = blocks.piece(i);
    writer.Write(block, state_->states().From(block.first), &scratch);
  }
  outputs.Commit();
  return {};
}

}  // namespace axisfold
