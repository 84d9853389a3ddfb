// Turns a reduction into a program's defines and its kernels' Config. It is
// pure, and calls no OpenCL.

#ifndef AXISFOLD_FUNCTION_OPENCL_RECIPE_H_
#define AXISFOLD_FUNCTION_OPENCL_RECIPE_H_

#include <cstdint>
#include <string>

#include "axisfold/reduce_descriptor.h"
#include "function/opencl/kernels/config.h"
#include "function/problem/space.h"

namespace axisfold::opencl {

struct Recipe {
  ResultSpecs results;
  std::string defines;
  int64_t partial_bytes = 0;  // One work item's state and count.
  internal::Offsets origin{};
  Config config{};
};

// Everything but the division of work.
StatusOr<Recipe> MakeRecipe(const ReduceDescriptor& descriptor,
                            const TensorSpec& x, const TensorSpec* where);

// Shapes work groups of `group_size` items, a power of two, and splits the
// reduced space if that leaves the device short of groups.
void DivideWork(int64_t group_size, int64_t compute_units, Config* config);

}  // namespace axisfold::opencl

#endif  // AXISFOLD_FUNCTION_OPENCL_RECIPE_H_
