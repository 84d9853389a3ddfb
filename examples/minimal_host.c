/* The mean of each row of a matrix, in C99 or C++11.
 *
 *   cc minimal_host.c $(pkg-config --cflags --libs axisfold) */

#include <stdio.h>

#include "axisfold/c_api.h"

int main(void) {
  float values[] = {1, 2, 3, 4, 5, 6};
  int64_t shape[] = {2, 3};
  const DLTensor x = {values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1},
                      shape,  NULL,        0};

  const int64_t axis = 1;
  axisfold_descriptor descriptor = axisfold_describe("mean");
  descriptor.axes = &axis;
  descriptor.num_axes = 1;

  float means[2];
  DLTensor result;
  axisfold_plan* plan;
  axisfold_status status = axisfold_plan_create(&descriptor, &x, NULL, &plan);
  if (status == AXISFOLD_OK) {
    status = axisfold_plan_result(plan, 0, &result, NULL);
  }
  if (status == AXISFOLD_OK) {
    const axisfold_operands operands = {&x, NULL, &result, NULL, NULL};
    result.data = means;
    status = axisfold_plan_run(plan, &operands, NULL);
  }
  axisfold_plan_destroy(plan);

  if (status != AXISFOLD_OK) {
    fprintf(stderr, "%s\n", axisfold_last_error());
    return 1;
  }
  printf("%g %g\n", means[0], means[1]);
  return means[0] == 2 && means[1] == 5 ? 0 : 1;
}
