// The rows of a workload file, and the data that they are timed on.

#ifndef AXISFOLD_TOOLS_BENCHMARKS_WORKLOAD_H_
#define AXISFOLD_TOOLS_BENCHMARKS_WORKLOAD_H_

#include <array>
#include <string>
#include <vector>

#include "axisfold/reduce_descriptor.h"
#include "axisfold/tensor.h"
#include "tools/reduce_tool/notation.h"

namespace axisfold::bench {

struct Workload {
  std::string name;
  ReduceDescriptor descriptor;
  TensorSpec whole;
  std::vector<tool::Subscript> view;
};

// A header line, then rows of name, op (topk:K), dtype, shape, view (a NumPy
// slice, or "-") and axes.
StatusOr<std::vector<Workload>> ReadWorkloads(const std::string& path);

struct Problem {
  ReduceDescriptor descriptor;
  Tensor whole;
  TensorView x;
  ResultSpecs specs;
  std::array<Tensor, 2> results;
};

// Seeded random elements. For all and any they are such that no contender can
// stop early.
StatusOr<Problem> MakeProblem(const Workload& workload);

}  // namespace axisfold::bench

#endif  // AXISFOLD_TOOLS_BENCHMARKS_WORKLOAD_H_
