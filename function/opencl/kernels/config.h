// What a plan tells its kernels. The host and the device both compile this, and
// agree on its layout because every field is a 64-bit integer.

#ifndef AXISFOLD_FUNCTION_OPENCL_KERNELS_CONFIG_H_
#define AXISFOLD_FUNCTION_OPENCL_KERNELS_CONFIG_H_

#ifdef __OPENCL_VERSION__
typedef long Word;
#else
#include <cstdint>
namespace axisfold::opencl {
using Word = int64_t;
#endif

enum {
  kMaxRuns = 16,
  // A work item takes in this many elements at a time. A float32 sum of so few
  // rounds less than the bounds allow.
  kBatch = 8,
};

// One or more axes that act as one. Strides count bytes, but `out` elements.
struct AxisRun {
  Word extent, x, where, out;
};

// Innermost run first.
struct IndexSpace {
  Word size, rank;
  struct AxisRun runs[kMaxRuns];
};

enum Quantity {
  kNothing,
  kLargest,
  kSmallest,
  kPosition,
  kEveryIsTrue,
  kSomeIsTrue,
  kTotal,
  kTotalOfSquares,
  kAverage,
  kVariance,
  kDeviation,
};

enum Encoding { kAsBool, kAsSigned, kAsUnsigned, kAsFloat };

struct Result {
  Word quantity, encoding, size;
  Word digits;  // Of a float's significand.
};

// mantissa * 2^exponent.
struct Exact {
  Word mantissa, exponent;
};

struct Config {
  struct IndexSpace kept, reduced;
  Word out_origin;

  // A work group is `across` outputs by `along` items that share each output.
  // Neighbouring items differ in whichever is nearer in memory.
  Word across, along, along_is_nearer;
  // Groups that share an output, and the positions that each takes.
  Word splits, split_length;

  Word mask_size;  // 0 without a mask.
  Word skip_nan, seeks_smallest;
  Word quantized, zero_point, requantized, out_zero_point;
  struct Exact scale, out_scale, ddof;
  struct Result results[2];
};

#ifndef __OPENCL_VERSION__
}  // namespace axisfold::opencl
#endif

#endif  // AXISFOLD_FUNCTION_OPENCL_KERNELS_CONFIG_H_
