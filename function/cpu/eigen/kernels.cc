// The functors' reductions, on the walk's tiles. The walk widens every type to
// one of a few while it packs, which keeps the instantiations few and gives
// Eigen aligned, dense memory.

#include "function/cpu/eigen/kernels.h"

#include <array>
#include <type_traits>

#include "axisfold/detail/eigen_reductions.h"

namespace axisfold::internal {
namespace {

template <int kAxis>
using FixedAxis = Eigen::IndexList<Eigen::type2index<kAxis>>;

template <ReduceOp kOp, typename T>
class EigenKernel final : public Kernel {
 public:
  // For input of any type that T holds.
  static const Kernel* For(DType dtype) {
    static const auto kernels = [] {
      std::array<EigenKernel, kNumDTypes> all;
      for (int i = 0; i < kNumDTypes; ++i) all[i].Describe(kDTypes[i].dtype);
      return all;
    }();
    return &kernels[static_cast<int>(dtype)];
  }

  void Reduce(const Tile& tile, const States& states) const override {
    // A bool may be any byte.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, uint8_t, T>;
    const Eigen::TensorMap<const Eigen::Tensor<Stored, 2, Eigen::RowMajor>> x(
        reinterpret_cast<const Stored*>(tile.data), tile.lines(), tile.width());
    Eigen::TensorMap<Eigen::Tensor<State, 1, Eigen::RowMajor>> y(
        states.field<State>(0), tile.outputs);
    if (tile.layout() == Layout::kRows) {
      y = Reduction::Fold(x, FixedAxis<1>());
    } else if constexpr (kRounds) {
      // Eigen's vectorised columns round in another order than those left over,
      // so equal columns would differ. A run-time axis keeps to one order.
      y = Reduction::Fold(x, Eigen::array<int, 1>{0});
    } else {
      y = Reduction::Fold(x, FixedAxis<0>());
    }
  }

  void Merge(const States& into, const States& from,
             int64_t outputs) const override {
    auto* total = into.field<State>(0);
    const auto* more = from.field<State>(0);
    for (int64_t i = 0; i < outputs; ++i) {
      total[i] = Reduction::Merge(total[i], more[i]);
    }
  }

  void Finish(const States& states, const Finishing& finishing) const override {
    for (int64_t i = 0; i < finishing.outputs; ++i) {
      WriteElement(
          Reduction::Finish(states.field<State>(0)[i], finishing.count(i)),
          finishing.results[0], i);
    }
  }

 private:
  using Reduction = detail::EigenReduction<kOp, T>;
  using State = typename Reduction::State;
  static constexpr bool kRounds = kIsFloat<T> && !std::is_same_v<State, bool> &&
                                  !InfoOf(kOp).has(kNeedsElement);

  void Describe(DType dtype) {
    input = kDTypeOf<T>;
    results[0] = kDTypeOf<decltype(Reduction::Finish(State(), 0))>;
    // The input type's own, as it is the result where no element is left.
    VisitComputedType(dtype, [&](auto zero) {
      using Narrow = detail::EigenReduction<kOp, decltype(zero)>;
      WriteElement(Cast<T>(Narrow::kNeutral), &neutral);
    });
    field_size = sizeof(State);
    loops.needs_packing = true;
    loops.lanes = 4;
    loops.min_row_length = 8;
    cost = 4;
  }
};

template <ReduceOp kOp>
const Kernel* KernelFor(DType dtype) {
  constexpr ResultRule kRule = InfoOf(kOp).results[0].rule;
  // Floats stay floats, in which skip_nan looks for NaN.
  if (IsFloat(dtype) && dtype != DType::kFloat64) {
    return EigenKernel<kOp, float>::For(dtype);
  }
  if constexpr (kRule == ResultRule::kTruth) {
    if (!IsFloat(dtype)) return EigenKernel<kOp, bool>::For(dtype);
  } else if constexpr (kRule == ResultRule::kReal) {
    // A float64 would lose their low bits.
    if (dtype == DType::kInt64) return EigenKernel<kOp, int64_t>::For(dtype);
    if (dtype == DType::kUInt64) return EigenKernel<kOp, uint64_t>::For(dtype);
  } else {
    if (KindOf(dtype) == DTypeKind::kUnsigned) {
      return EigenKernel<kOp, uint64_t>::For(dtype);
    }
    if (!IsFloat(dtype)) return EigenKernel<kOp, int64_t>::For(dtype);
  }
  return EigenKernel<kOp, double>::For(dtype);
}

template <int kRow = 0>
const Kernel* Find(ReduceOp op, DType dtype) {
  if constexpr (kRow == kNumOps) {
    return nullptr;
  } else {
    if constexpr (kOps[kRow].has(kHasFunctor)) {
      if (op == kOps[kRow].op) return KernelFor<kOps[kRow].op>(dtype);
    }
    return Find<kRow + 1>(op, dtype);
  }
}

}  // namespace

const Kernel* FindEigenKernel(ReduceOp op, DType dtype) {
  return Find(op, dtype);
}

}  // namespace axisfold::internal
