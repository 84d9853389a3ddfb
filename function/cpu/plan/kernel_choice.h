// The planner's first step: which kernel, and how its results reach the output.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_KERNEL_CHOICE_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_KERNEL_CHOICE_H_

#include "function/cpu/plan/schedule.h"

namespace axisfold::internal {

// With `masked`, tiles come with flags.
void ChooseKernel(const Problem& problem, bool masked, KernelChoice* choice);
void ChooseHostKernel(const Problem& problem, const Kernel& kernel,
                      KernelChoice* choice);

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_KERNEL_CHOICE_H_
