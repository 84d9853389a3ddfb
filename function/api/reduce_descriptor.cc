#include "axisfold/reduce_descriptor.h"

#include <tuple>

#include "function/problem/validate.h"

namespace axisfold {

bool operator==(const ReduceDescriptor& a, const ReduceDescriptor& b) {
  const auto fields = [](const ReduceDescriptor& d) {
    return std::tie(d.op, d.axes, d.keep_dims, d.out_dtype, d.index_dtype,
                    d.skip_nan, d.quantization, d.out_quantization, d.backend);
  };
  const auto agree_on = [&](const auto&... parameter) {
    return ((a.*parameter.member == b.*parameter.member) && ...);
  };
  return fields(a) == fields(b) && std::apply(agree_on, kParameters);
}

StatusOr<ResultSpecs> InferResults(const ReduceDescriptor& descriptor,
                                   const TensorSpec& x,
                                   const TensorSpec* where) {
  internal::Problem problem(descriptor, x, where);
  AXISFOLD_RETURN_IF_ERROR(internal::Validate(&problem));
  return problem.results;
}

}  // namespace axisfold
