// A host's own reduction. The host's compiler vectorises Step; the library
// brings axes, strides, type conversion, masks and threads, and the same bits
// at any thread count. docs/reducer.md has the rules.
//
//   struct CountWithin {
//     using State = int32_t;
//     State Identity() const { return 0; }
//     State Step(State state, float x) const {
//       return state + ((x > low) & (x < high));
//     }
//     State Merge(State a, State b) const { return a + b; }
//     int32_t Finish(State state, int64_t count) const { return state; }
//     float low, high;
//   };
//   Status status = function::ReduceWith<float>(CountWithin{0.1F, 0.9F}, x,
//                                               &out, {1});

#ifndef AXISFOLD_REDUCER_H_
#define AXISFOLD_REDUCER_H_

#include "axisfold/detail/reducer_loops.h"
#include "axisfold/reduce.h"

namespace axisfold::function {
namespace detail {

AXISFOLD_API Status ReduceWithLoops(const axisfold::detail::HostLoops& loops,
                                    const ReduceDescriptor& descriptor,
                                    const TensorView& x, Output out,
                                    const TensorView* where,
                                    Executor* executor);

}  // namespace detail

// Reads x as T, converting it as Cast does. Merge must be associative and
// commutative, and Identity its neutral state. Finish is told how many elements
// were included, and its type is the result's unless out_dtype is set. The
// reducer may be called from several threads at once, and must not throw.
template <typename T, typename Reducer>
Status ReduceWith(const Reducer& reducer, const TensorView& x, Output out,
                  const Axes& axes = {}, Strict<bool> keep_dims = false,
                  const ReduceOptions& options = {}) {
  return detail::ReduceWithLoops(
      axisfold::detail::ReducerLoops<T, Reducer>::Of(reducer),
      detail::Call(ReduceOp{}, axes, keep_dims, options), x, out, options.where,
      options.executor);
}

}  // namespace axisfold::function

#endif  // AXISFOLD_REDUCER_H_
