/* A host that was compiled when the descriptor ended at `skip_nan`. It has that
 * header's declarations in place of today's. */

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  size_t size;
  const char* op;
  const int64_t* axes;
  int num_axes, keep_dims;
  DLDataType out_dtype, index_dtype;
  int skip_nan;
} Descriptor;

typedef struct {
  const DLTensor *x, *where, *first, *second;
  int64_t* count;
} Operands;

typedef struct Plan Plan;

void axisfold_descriptor_init(Descriptor*, size_t, const char*);
int axisfold_plan_create(const Descriptor*, const DLTensor*, const DLTensor*,
                         Plan**);
int axisfold_plan_run(const Plan*, const Operands*, const void*);
void axisfold_plan_destroy(Plan*);

/* Returns the status, or -1 if the library wrote past the descriptor. */
int older_host_normalize(float x[2]) {
  struct {
    Descriptor descriptor;
    unsigned char beyond[256];
  } memory;
  memset(&memory, 0xFF, sizeof(memory));
  axisfold_descriptor_init(&memory.descriptor, sizeof(Descriptor), "normalize");
  for (size_t i = 0; i < sizeof(memory.beyond); ++i) {
    if (memory.beyond[i] != 0xFF) return -1;
  }

  float copy[2] = {x[0], x[1]};
  int64_t shape[] = {2};
  const DLTensor in = {copy, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, shape, NULL, 0};
  DLTensor out = in;
  out.data = x;
  const Operands operands = {&in, NULL, &out, NULL, NULL};
  Plan* plan;
  int status = axisfold_plan_create(&memory.descriptor, &in, NULL, &plan);
  if (status == 0) status = axisfold_plan_run(plan, &operands, NULL);
  axisfold_plan_destroy(plan);
  return status;
}
