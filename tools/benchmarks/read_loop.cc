// The ceiling: a loop that reads the bytes that the input spans, with the
// widest vectors that the CPU has, and computes nothing.

#include <cstdint>
#include <cstring>

#include "sdk/geometry.h"
#include "tools/benchmarks/contenders.h"

#if defined(__x86_64__)
#define AXISFOLD_FOR_EACH_WIDTH \
  __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define AXISFOLD_FOR_EACH_WIDTH
#endif

namespace axisfold::bench {
namespace {

constexpr int64_t kChunkBytes = 128 << 10;

// The compiler turns each pass of the inner loop into a few whole vectors.
AXISFOLD_FOR_EACH_WIDTH uint64_t OrOfBytes(const char* bytes, int64_t size) {
  constexpr int kWords = 16;
  uint64_t seen[kWords] = {};
  int64_t at = 0;
  for (; at + kWords * 8 <= size; at += kWords * 8) {
#pragma GCC unroll 16
    for (int i = 0; i < kWords; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, bytes + at + 8 * i, 8);
      seen[i] |= word;
    }
  }
  uint64_t all = 0;
  for (; at < size; ++at) all |= bytes[at];
  for (const uint64_t word : seen) all |= word;
  return all;
}

}  // namespace

Status ReadLoop(Problem& problem, ThreadPool* pool, benchmark::State& state) {
  const internal::Footprint footprint = internal::FootprintOf(problem.x.spec());
  const char* bytes =
      static_cast<const char*>(problem.x.data()) + footprint.begin;
  const int64_t size = footprint.end - footprint.begin;
  const auto read_chunk = [&](int64_t chunk) {
    const int64_t at = chunk * kChunkBytes;
    benchmark::DoNotOptimize(
        OrOfBytes(bytes + at, std::min(kChunkBytes, size - at)));
  };
  return Time(state, [&] {
    if (pool != nullptr && pool->IsWorthSharing(size)) {
      pool->ParallelFor(internal::CeilDiv(size, kChunkBytes),
                        Task::Of(read_chunk));
    } else {
      benchmark::DoNotOptimize(OrOfBytes(bytes, size));
    }
    return Status();
  });
}

}  // namespace axisfold::bench
