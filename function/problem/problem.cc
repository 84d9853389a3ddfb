#include "function/problem/problem.h"

#include "function/problem/validate.h"

namespace axisfold::internal {
namespace {

constexpr OpInfo kScan = {{}, "scan", OpForm::kMap, {}, 0, ""};

const ReduceDescriptor& NoParameters() {
  static const ReduceDescriptor descriptor;
  return descriptor;
}

// Along an axis of x, counted from the end. It is zero where `input` repeats.
int64_t BroadcastStride(const TensorSpec* input, int axes_from_end) {
  if (input == nullptr || axes_from_end > input->rank()) return 0;
  const int axis = input->rank() - axes_from_end;
  return input->shape[axis] == 1 ? 0 : input->byte_strides[axis];
}

// The axis with the shortest steps through memory, as a set of one or none.
uint32_t DensestAxis(const TensorSpec& spec) {
  uint32_t set = 0;
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < spec.rank(); ++i) {
    const uint64_t spacing = Axis{0, {{spec.byte_strides[i]}}}.spacing();
    if (spec.shape[i] > 1 && spacing < least) {
      set = 1U << i;
      least = spacing;
    }
  }
  return set;
}

void MergeAxes(Problem& problem) {
  const TensorSpec& x = *problem.inputs[kX].spec;
  const OpForm form = problem.op.form;
  AxisList kept;
  AxisList reduced;
  int64_t out_stride = 1;
  for (int i = x.rank() - 1; i >= 0; --i) {
    const bool is_reduced = (problem.reduced_axes >> i & 1) != 0;
    Axis axis{x.shape[i],
              {{x.byte_strides[i],
                BroadcastStride(problem.inputs[kY].spec, x.rank() - i),
                BroadcastStride(problem.inputs[kWhere].spec, x.rank() - i),
                out_stride}}};
    if (!is_reduced || form == OpForm::kMap) {
      out_stride *= axis.extent;
    } else if (form == OpForm::kTopK) {
      out_stride *= problem.descriptor.k;
    } else {
      axis.stride[kOut] = 0;
    }
    // An empty input has no memory to step through.
    if (problem.extent == 0) axis.stride = {{0, 0, 0, axis.stride[kOut]}};

    if (axis.extent <= 1) continue;
    if (!is_reduced) {
      kept.AddSorted(axis, &problem.origin);
    } else if (problem.extent == 0) {
      continue;
    } else if (problem.op.has_index()) {
      reduced.Add(axis);
    } else {
      reduced.AddSorted(axis, &problem.origin);
    }
  }
  if (form == OpForm::kMap) {
    const int64_t covered = kept.CoverFor(reduced);
    kept.FavourOutput(reduced.CoverFor(kept));
    reduced.FavourOutput(covered);
  } else {
    kept.FavourOutput(1);
  }
  kept.MergeInto(&problem.kept);
  reduced.MergeInto(&problem.reduced);
}

__attribute__((flatten)) void Canonicalize(Problem& problem) {
  for (Input& input : problem.inputs) {
    if (input.spec != nullptr) input.bytes = FootprintOf(*input.spec);
  }
  if (problem.has_work()) MergeAxes(problem);
}

}  // namespace

Status Pose(Problem* problem) {
  AXISFOLD_RETURN_IF_ERROR(Validate(problem));
  Canonicalize(*problem);
  return {};
}

Scan::Scan(const TensorSpec& x, const TensorSpec* y, const TensorSpec* where)
    : Problem(kScan, NoParameters(), x, where) {
  inputs[kY].spec = y;
  num_results = x.num_elements();
  extent = 1;
  // If x and y are dense along different axes, y's goes into the second space.
  // A tile then reaches along both.
  if (y != nullptr) reduced_axes = DensestAxis(*y) & ~DensestAxis(x);
  Canonicalize(*this);
}

}  // namespace axisfold::internal
