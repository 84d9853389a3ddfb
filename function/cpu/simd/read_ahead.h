// How far the loops prefetch, in bytes. Like plan/tuning.h this affects speed
// alone, but it is compiled into the kernels.

#ifndef AXISFOLD_FUNCTION_CPU_SIMD_READ_AHEAD_H_
#define AXISFOLD_FUNCTION_CPU_SIMD_READ_AHEAD_H_

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "function/cpu/tile.h"

namespace axisfold::internal {

// For all of a loop's streams together. It covers the shared cache's latency.
inline constexpr int64_t kLead = 4096;

// Along a tile's rows of `bytes`, across any gaps between them. Zero if it
// would not pay. Long rows are left to the hardware, unless `leads_long_rows`.
inline int64_t LeadAlongRows(const Tile& tile, int64_t bytes,
                             bool leads_long_rows) {
  if (tile.route.source == Source::kFirstCache) return 0;
  if (bytes > kLead) return leads_long_rows ? kLead / 2 : 0;
  if (tile.line_offsets != nullptr) return 0;
  if (tile.stride >= bytes && tile.stride <= bytes + 64) return kLead;
  return tile.stride * (kLead >> (63 - __builtin_clzll(bytes)));
}

// Along each of a sweep's lines.
constexpr int64_t LeadInSweep(int lines) {
  return kLead * 3 / 4 / std::max(lines, 3);
}

// In each stream of records, of which a vector takes `vector_bytes` of memory.
constexpr int64_t LeadOverRecords(int streams, int64_t vector_bytes) {
  return (streams == 1 ? 5 : 2) * vector_bytes;
}

// While lines of `bytes` are packed. The next tile continues lines that lie far
// apart, and follows the others.
inline int64_t LeadWhileCopying(int64_t bytes, int64_t stride) {
  return std::abs(stride) > std::max(2 * bytes, kLead / 4) ? bytes : kLead;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_SIMD_READ_AHEAD_H_
