// normalize: a kernel that sums magnitudes or squares, and then divides.

// Highway's guard: included once for each target.
#if defined(AXISFOLD_FUNCTION_CPU_OPS_NORMALIZE_INL_H_) == \
    defined(HWY_TARGET_TOGGLE)
#ifdef AXISFOLD_FUNCTION_CPU_OPS_NORMALIZE_INL_H_
#undef AXISFOLD_FUNCTION_CPU_OPS_NORMALIZE_INL_H_
#else
#define AXISFOLD_FUNCTION_CPU_OPS_NORMALIZE_INL_H_
#endif

#include "function/cpu/loops/map-inl.h"
#include "function/cpu/ops/fold_kernel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace axisfold::internal::HWY_NAMESPACE {

// T is float or double, and SumKernel adds up its kTerm.
template <typename T, Term kTerm, typename SumKernel>
class NormalizeKernel : public SumKernel {
 public:
  constexpr NormalizeKernel() : SumKernel(kDTypeOf<T>, Outcome::kTotal) {
    this->results[0] = kDTypeOf<T>;
    this->finishes_float32 = false;
    this->cost = 3;
    LoopSet& loops = this->loops;
    loops.max_column_length = std::min(loops.max_column_length, 1024);
    loops.rereads = true;
  }

  void Map(const Tile& tile, const States& states,
           const ReduceDescriptor& descriptor,
           MapTarget target) const override {
    // Where a norm is too extreme to have a reciprocal, the factor is instead
    // minus a power of two that brings it into range.
    T factors[kMaxOutputs];
    T divisors[kMaxOutputs];
    const auto total = SumKernel::Values(states);
    const auto unit = SumKernel::Units(states);
    // With an eps of 0, a zero vector still stays zero.
    const double least =
        std::max<double>(descriptor.eps, std::numeric_limits<T>::denorm_min());
    const auto scaled_norm = [=](int64_t i, double scale) HWY_ATTR {
      const double in_units =
          kTerm == Term::kSquare ? std::sqrt(total(i)) : total(i);
      return std::max(in_units * (unit(i) * scale), least * scale);
    };
    Generate<T>(divisors, tile.outputs,
                [=](int64_t i) HWY_ATTR { return scaled_norm(i, 1); });
    hwy::MakeSigned<T> extremes = 0;
    for (int64_t i = 0; i < tile.outputs; ++i) {
      factors[i] = 1 / divisors[i];
      extremes += IsExtreme(divisors[i]);
    }
    if (extremes == 0) {
      return MapElements(tile, factors, divisors, target,
                         [](auto x, auto reciprocal, auto divisor) HWY_ATTR {
                           return Quotient(x, divisor, reciprocal);
                         });
    }
    for (int64_t i = 0; i < tile.outputs; ++i) {
      if (!IsExtreme(divisors[i])) continue;
      const double scale = divisors[i] > 1 ? 0x1p-64 : 0x1p64;
      factors[i] = static_cast<T>(-scale);
      divisors[i] = static_cast<T>(scaled_norm(i, scale));
    }
    MapElements(tile, factors, divisors, target,
                [](auto x, auto factor, auto divisor) HWY_ATTR {
                  return hn::IfThenElse(
                      hn::Lt(factor, hn::Zero(Tag<T>())),
                      hn::Div(hn::Mul(x, hn::Neg(factor)), divisor),
                      Quotient(x, divisor, factor));
                });
  }

 private:
  static constexpr int64_t kMaxOutputs = MaxOutputsFor(sizeof(T) == 8 ? 24 : 8);

  static bool IsExtreme(T norm) {
    return (norm > T{0x1p100F}) | (norm < T{0x1p-100F});
  }
};

}  // namespace axisfold::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // AXISFOLD_FUNCTION_CPU_OPS_NORMALIZE_INL_H_
