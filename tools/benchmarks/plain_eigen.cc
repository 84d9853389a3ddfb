// The baseline: Eigen Tensor's own reductions with run-time axes, on one
// thread, as inference SDKs call them. Every instantiation is slow to compile,
// so neighbouring axes are merged first, which can only help Eigen, and it has
// just the pairs of op and type that the project's workloads need.

#include <unsupported/Eigen/CXX11/Tensor>

#include "tools/benchmarks/contenders.h"

namespace axisfold::bench {
namespace {

Status Unsupported() { return {StatusCode::kUnsupported, "not instantiated"}; }

struct Merged {
  Dims shape;
  Dims axes;
  Dims kept_shape;
};

Merged MergeNeighbours(const Problem& problem) {
  Merged merged;
  bool last_reduced = false;
  const int rank = problem.x.rank();
  for (int i = 0; i < rank; ++i) {
    bool reduced = false;
    for (const int64_t axis : problem.descriptor.axes.list()) {
      reduced |= axis == i || axis == i - rank;
    }
    if (i == 0 || reduced != last_reduced) {
      if (reduced) merged.axes.push_back(merged.shape.size());
      if (!reduced) merged.kept_shape.push_back(1);
      merged.shape.push_back(1);
    }
    merged.shape[merged.shape.size() - 1] *= problem.x.shape()[i];
    if (!reduced)
      merged.kept_shape[merged.kept_shape.size() - 1] *= problem.x.shape()[i];
    last_reduced = reduced;
  }
  return merged;
}

template <int kLength>
Eigen::array<Eigen::Index, kLength> ToArray(const Dims& dims) {
  Eigen::array<Eigen::Index, kLength> array;
  for (int i = 0; i < kLength; ++i) array[i] = dims[i];
  return array;
}

// Integers are cast to the result's type, without which they would wrap.
template <ReduceOp kOp, typename In, typename Out, int kRank, int kReduced>
Status Run(Problem& problem, const Merged& merged, benchmark::State& state) {
  const Eigen::TensorMap<const Eigen::Tensor<In, kRank, Eigen::RowMajor>> map(
      static_cast<const In*>(problem.x.data()), ToArray<kRank>(merged.shape));
  Eigen::TensorMap<Eigen::Tensor<Out, kRank - kReduced, Eigen::RowMajor>> y(
      static_cast<Out*>(problem.results[0].data()),
      ToArray<kRank - kReduced>(merged.kept_shape));
  const auto axes = ToArray<kReduced>(merged.axes);
  const auto x = map.template cast<Out>();
  return Time(state, [&] {
    if constexpr (kOp == ReduceOp::kMax) y = x.maximum(axes);
    if constexpr (kOp == ReduceOp::kMin) y = x.minimum(axes);
    if constexpr (kOp == ReduceOp::kSum) y = x.sum(axes);
    if constexpr (kOp == ReduceOp::kMean) y = x.mean(axes);
    if constexpr (kOp == ReduceOp::kProd) y = x.prod(axes);
    if constexpr (kOp == ReduceOp::kAll) y = x.all(axes);
    if constexpr (kOp == ReduceOp::kAny) y = x.any(axes);
    return Status();
  });
}

template <ReduceOp kOp, typename In, typename Out = In>
Status RunAtRank(Problem& problem, benchmark::State& state) {
  const Merged merged = MergeNeighbours(problem);
  const auto is = [&](int rank, int reduced) {
    return merged.shape.size() == rank && merged.axes.size() == reduced;
  };
  if (is(2, 1)) return Run<kOp, In, Out, 2, 1>(problem, merged, state);
  if (is(3, 1)) return Run<kOp, In, Out, 3, 1>(problem, merged, state);
  if constexpr (kOp == ReduceOp::kSum && std::is_same_v<In, float>) {
    if (is(1, 1)) return Run<kOp, In, Out, 1, 1>(problem, merged, state);
    if (is(3, 2)) return Run<kOp, In, Out, 3, 2>(problem, merged, state);
    if (is(6, 3)) return Run<kOp, In, Out, 6, 3>(problem, merged, state);
  }
  return Unsupported();
}

struct Instantiation {
  ReduceOp op;
  DType dtype;
  Status (*run)(Problem&, benchmark::State&);
};

template <ReduceOp kOp, typename In, typename Out = In>
constexpr Instantiation kFor = {kOp, kDTypeOf<In>, RunAtRank<kOp, In, Out>};

constexpr Instantiation kInstantiations[] = {
    kFor<ReduceOp::kMax, float>,
    kFor<ReduceOp::kMax, uint8_t>,
    kFor<ReduceOp::kMax, int16_t>,
    kFor<ReduceOp::kMin, float>,
    kFor<ReduceOp::kSum, float>,
    kFor<ReduceOp::kSum, double>,
    kFor<ReduceOp::kSum, bool, int64_t>,
    kFor<ReduceOp::kSum, int8_t, int64_t>,
    kFor<ReduceOp::kSum, int64_t>,
    kFor<ReduceOp::kMean, float>,
    kFor<ReduceOp::kMean, uint8_t, double>,
    {ReduceOp::kMean, DType::kFloat16, RunAtRank<ReduceOp::kMean, Eigen::half>},
    kFor<ReduceOp::kProd, float>,
    kFor<ReduceOp::kAll, bool>,
    kFor<ReduceOp::kAny, bool>,
};

}  // namespace

Status PlainEigen(Problem& problem, ThreadPool* /*pool*/,
                  benchmark::State& state) {
  for (const Instantiation& candidate : kInstantiations) {
    if (candidate.op == problem.descriptor.op &&
        candidate.dtype == problem.x.dtype() && problem.x.spec().is_dense()) {
      return candidate.run(problem, state);
    }
  }
  return Unsupported();
}

}  // namespace axisfold::bench
