#include "axisfold/accumulator.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "function/api/accumulator_state.h"
#include "function/api/pending_output.h"
#include "function/cpu/plan/planner.h"
#include "function/cpu/run/fold_walk.h"
#include "function/cpu/run/result_writer.h"
#include "function/cpu/run/workspace_loan.h"
#include "sdk/error.h"

namespace axisfold {
namespace {

using internal::Piece;
using internal::Program;
using internal::States;

// Results are finished this many at a time, which fits a TileScratch.
constexpr int64_t kFinishedAtOnce = 1024;

// Puts a batch's states in the results' order, whatever its strides were.
class StateWriter final : public internal::BlockSink {
 public:
  StateWriter(const Program& program, States target)
      : program_(program), target_(target) {}

  void Write(const Piece& block, const States& states,
             internal::TileScratch* scratch) const override {
    const internal::Kernel& kernel = *program_.kernel;
    for (int i = 0; i < kernel.fields; ++i) {
      ScatterBlock(program_, block, kernel.field_size,
                   states.field<std::byte>(i), target_.field<std::byte>(i));
    }
    const std::byte* counts = states.field<std::byte>(kernel.fields);
    if (!program_.masked) {
      counts = scratch->values.data();
      std::fill_n(reinterpret_cast<int64_t*>(scratch->values.data()),
                  block.size, program_.signature.extent);
    }
    ScatterBlock(program_, block, sizeof(int64_t), counts,
                 target_.field<std::byte>(kernel.fields));
  }

 private:
  const Program& program_;
  const States target_;
};

// `batch` with reduced extents of 1.
StatusOr<TensorSpec> SampleOf(const ReduceDescriptor& descriptor,
                              const TensorSpec& batch) {
  AXISFOLD_RETURN_IF_ERROR(batch.Validate());
  uint32_t axes = ~0U;
  if (!descriptor.axes.is_all()) {
    AXISFOLD_RETURN_IF_ERROR(
        internal::ResolveAxes(descriptor.axes.list(), batch.rank(), &axes));
  }
  Dims shape = batch.shape;
  for (int i = 0; i < shape.size(); ++i) {
    if ((axes >> i & 1) != 0) shape[i] = 1;
  }
  return TensorSpec(batch.dtype, shape);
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

Status Accumulator::State::Start(const TensorSpec& batch) {
  const StatusOr<TensorSpec> reduced = SampleOf(descriptor, batch);
  if (!reduced.ok()) return reduced.status();
  sample = *reduced;
  Program fresh;
  fresh.is_batch = true;
  AXISFOLD_RETURN_IF_ERROR(Compile(descriptor, sample, nullptr, &fresh));
  fresh.masked = true;
  ChooseKernel(&fresh);
  if (fresh.num_results > int64_t{1} << 52) return OutOfMemory();
  SizeStates(fresh.num_results, &fresh);
  fresh.x_bytes = {};
  fresh.spaces = {};
  fresh.spaces.kept.Append({fresh.num_results, {0, 0, 1}});
  fresh.spaces.kept.Cut(kFinishedAtOnce);
  AXISFOLD_RETURN_IF_ERROR(totals.Reserve(fresh.state_bytes));
  program = fresh;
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
    state->descriptor.ddof = descriptor.ddof;
    return Accumulator(std::move(state));
  });
}

const ReduceDescriptor& Accumulator::descriptor() const {
  return state_->descriptor;
}

Status Accumulator::Update(const TensorView& batch, const TensorView* where,
                           Executor* executor) {
  State& state = *state_;
  const StatusOr<TensorSpec> sample = SampleOf(state.descriptor, batch.spec());
  if (!sample.ok()) return sample.status();
  if (state.started()) AXISFOLD_RETURN_IF_ERROR(CheckFits(state, *sample));
  Program program;
  program.is_batch = true;
  AXISFOLD_RETURN_IF_ERROR(Compile(state.descriptor, batch.spec(),
                                   where ? &where->spec() : nullptr, &program));
  internal::Addresses addresses;
  AXISFOLD_RETURN_IF_ERROR(BindInputs(program, batch, where, &addresses));
  // Everything that can fail comes before the first change.
  internal::WorkspaceLoan loan(nullptr);
  Workspace& workspace = loan.get();
  if (executor != nullptr || program.blocks_in_turn > 1) {
    AXISFOLD_RETURN_IF_ERROR(workspace.Reserve(WorkspaceBytes(program)));
  }
  const bool is_first = !state.started();
  AXISFOLD_RETURN_IF_ERROR(
      is_first ? state.Start(*sample)
               : state.batch_totals.Reserve(state.program.state_bytes));

  state.saw_elements |= program.signature.extent > 0;
  if (!program.has_work()) return {};
  const States target{(is_first ? state.totals : state.batch_totals).data(),
                      state.program.state_pitch};
  AXISFOLD_RETURN_IF_ERROR(RunKernel(program, addresses,
                                     StateWriter(program, target),
                                     {&workspace, executor}));
  if (!is_first)
    MergeStates(state.program, state.states(), target, program.num_results);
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
  const int64_t bytes = more.program.state_bytes;
  if (state.started()) {
    AXISFOLD_RETURN_IF_ERROR(CheckFits(state, more.sample));
    // Through a copy, since `other` may be this accumulator.
    AXISFOLD_RETURN_IF_ERROR(state.batch_totals.Reserve(bytes));
    std::memcpy(state.batch_totals.data(), more.totals.data(), bytes);
    MergeStates(state.program, state.states(),
                {state.batch_totals.data(), state.program.state_pitch},
                state.program.num_results);
  } else {
    AXISFOLD_RETURN_IF_ERROR(state.Start(more.sample));
    std::memcpy(state.totals.data(), more.totals.data(), bytes);
  }
  state.saw_elements |= more.saw_elements;
  return {};
}

StatusOr<ResultSpecs> Accumulator::results() const {
  if (!state_->started()) return NoBatchYet();
  return state_->program.signature.results;
}

Status Accumulator::Finish(Output first, Output second) const {
  if (!state_->started()) return NoBatchYet();
  const Program& program = state_->program;
  if (!state_->saw_elements && program.op().has(kNeedsElement)) {
    return InvalidArgument(
        program.op().name,
        " of no elements is undefined: every batch was empty");
  }
  const ResultSpecs& results = program.signature.results;
  internal::PendingResults outputs(first, second);
  AXISFOLD_RETURN_IF_ERROR(outputs.Prepare(results.dtypes, results.shape));
  internal::Addresses addresses;
  AXISFOLD_RETURN_IF_ERROR(
      BindOutputs(program, {nullptr, nullptr, outputs.view(0), outputs.view(1)},
                  &addresses));

  const internal::ResultWriter writer(program, addresses);
  internal::TileScratch scratch;
  const internal::Space& kept = program.spaces.kept;
  for (int64_t i = 0; program.has_work() && i < kept.num_pieces(); ++i) {
    const Piece block = kept.piece(i);
    writer.Write(block, state_->states().From(block.first), &scratch);
  }
  outputs.Commit();
  return {};
}

}  // namespace axisfold
