/* The C interface: C99 or C++11, with tensors as DLPack's DLTensor.
 *
 *   axisfold_descriptor pooling = axisfold_describe("mean");
 *   pooling.axes = axes;
 *   pooling.num_axes = 2;
 *   axisfold_plan* plan;
 *   if (axisfold_plan_create(&pooling, &x, NULL, &plan) != AXISFOLD_OK) {
 *     puts(axisfold_last_error());
 *   }
 *
 * Tensors are in CPU memory. Their strides count elements and may be negative
 * or zero; null strides mean dense, in C order. bool is type code 6,
 * float8_e4m3fn 10 and float8_e5m2 12, each with 8 bits.
 *
 * A compiled host keeps working as this interface grows. New parameters go at
 * the end of axisfold_descriptor, which knows its size, and new tensors get an
 * axisfold_role. No other struct changes. */

#ifndef AXISFOLD_C_API_H_
#define AXISFOLD_C_API_H_

#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#include "axisfold/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum axisfold_status {
  AXISFOLD_OK = 0,
  AXISFOLD_INVALID_ARGUMENT = 1,
  AXISFOLD_INVALID_AXIS = 2,
  AXISFOLD_INVALID_TYPE = 3,
  AXISFOLD_UNSUPPORTED = 4,
  AXISFOLD_OUT_OF_MEMORY = 5
} axisfold_status;

/* Why this thread's last failed call failed. Valid until its next failure. */
AXISFOLD_API const char* axisfold_last_error(void);

/* The ops, by number from 0. Null past the last. */
AXISFOLD_API const char* axisfold_op_name(int index);

/* An int8 or uint8 `q` stands for (q - zero_point) * scale. */
typedef struct axisfold_quantization {
  float scale;
  int32_t zero_point;
} axisfold_quantization;

/* As num_axes: reduce nothing, and still apply the op to each element. */
#define AXISFOLD_NO_AXES (-1)

/* What to compute. An op ignores the parameters of other ops. The pointers need
 * to last only until the plan is made. */
typedef struct axisfold_descriptor {
  size_t size; /* Of this struct as the host knows it. Later fields default. */
  const char* op; /* Such as "sum" or "max_with_index". */
  const int64_t* axes;
  int num_axes; /* 0 means all axes. */
  int keep_dims;
  DLDataType out_dtype;   /* With 0 bits, the op's own. */
  DLDataType index_dtype; /* int64, int32 or uint8. */
  int skip_nan;
  const axisfold_quantization* quantization;     /* Of the input, or null. */
  const axisfold_quantization* out_quantization; /* Of the result, or null. */
  double ddof;                                   /* var, std and mean_std. */
  int p;                                         /* normalize: 1 or 2. */
  double eps;                                    /* normalize. */
  int64_t k;                                     /* topk. */
  int largest;                                   /* topk. */
  double threshold;                              /* select_above. */
} axisfold_descriptor;

/* axisfold_describe, for hosts that do not compile this header. Writes no more
 * than `size` bytes. */
AXISFOLD_API void axisfold_descriptor_init(axisfold_descriptor* descriptor,
                                           size_t size, const char* op);

/* A descriptor of `op` with every default. Start from this, not from zeros.
 * It is inline so that the size is the one that the host was compiled with. */
static inline axisfold_descriptor axisfold_describe(const char* op) {
  axisfold_descriptor descriptor;
  axisfold_descriptor_init(&descriptor, sizeof(descriptor), op);
  return descriptor;
}

/* What a tensor is to an op. */
typedef enum axisfold_role {
  AXISFOLD_X = 0,
  AXISFOLD_WHERE = 1, /* A bool or integer mask that broadcasts to x. */
  AXISFOLD_FIRST = 2, /* Results are dense, and overlap nothing. */
  AXISFOLD_SECOND = 3
} axisfold_role;

/* A list of these names a call's tensors, in any order, each role at most once.
 * A null tensor counts as not listed. */
typedef struct axisfold_argument {
  int role; /* An axisfold_role. */
  const DLTensor* tensor;
} axisfold_argument;

/* Immutable: any number of threads may run one at once. */
typedef struct axisfold_plan axisfold_plan;

/* Reads no data, and makes no use of any results in the list. On failure *plan
 * is null. */
AXISFOLD_API axisfold_status axisfold_plan_create_with(
    const axisfold_descriptor* descriptor, const axisfold_argument* arguments,
    int num_arguments, axisfold_plan** plan);
/* The same for x and a mask, which may be null. */
AXISFOLD_API axisfold_status
axisfold_plan_create(const axisfold_descriptor* descriptor, const DLTensor* x,
                     const DLTensor* where, axisfold_plan** plan);
/* Accepts null. */
AXISFOLD_API void axisfold_plan_destroy(axisfold_plan* plan);

/* It depends on the op alone. */
AXISFOLD_API int axisfold_plan_num_results(const axisfold_plan* plan);

/* Describes result `index` in `*result`, which then lacks only its `data`, and
 * gives the size of that in `*bytes` unless it is null. The shape belongs to
 * the plan. For select_above it is the longest that the list can be. */
AXISFOLD_API axisfold_status axisfold_plan_result(const axisfold_plan* plan,
                                                  int index, DLTensor* result,
                                                  int64_t* bytes);

typedef void (*axisfold_task)(const void* state, int64_t index);

/* The host's own threads. `parallel_for` calls task(state, 0) ... task(state,
 * count - 1), in any order and on any threads, and returns when all have. The
 * results have the same bits with any executor, or none. */
typedef struct axisfold_executor {
  void (*parallel_for)(void* host, int64_t count, axisfold_task task,
                       const void* state);
  void* host;
} axisfold_executor;

/* An executor for hosts that have no threads of their own. `num_threads`
 * includes the caller; 0 means the available cores, within OMP_NUM_THREADS and
 * the cgroup's CPU quota. Null if out of memory. */
AXISFOLD_API axisfold_executor* axisfold_thread_pool_create(int num_threads);
/* Accepts null. */
AXISFOLD_API void axisfold_thread_pool_destroy(axisfold_executor* pool);

/* The inputs have the planned types and shapes. With a null `executor`, the
 * calling thread works alone. A failed run writes nothing.
 *
 * `count` is for select_above, whose results are lists of any one length. It
 * receives how many elements are above the threshold. Those that fit are
 * written. */
AXISFOLD_API axisfold_status axisfold_plan_run_with(
    const axisfold_plan* plan, const axisfold_argument* arguments,
    int num_arguments, int64_t* count, const axisfold_executor* executor);

/* The same for these four roles. What the plan does not use is null. */
typedef struct axisfold_operands {
  const DLTensor* x;
  const DLTensor* where;
  const DLTensor* first;
  const DLTensor* second;
  int64_t* count;
} axisfold_operands;
AXISFOLD_API axisfold_status
axisfold_plan_run(const axisfold_plan* plan, const axisfold_operands* operands,
                  const axisfold_executor* executor);

#ifdef __cplusplus
}
#endif

#endif /* AXISFOLD_C_API_H_ */
