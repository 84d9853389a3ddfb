// Every threshold of the planner, with its reason. They affect speed and the
// last bits of float results, and nothing else. They go by cache sizes and
// vector widths, never by a CPU's model; what a kernel knows about its own
// loops is in its LoopSet.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_TUNING_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_TUNING_H_

#include <cstdint>

#include "function/cpu/tile.h"

namespace axisfold::internal::tuning {

// Caches.

// An input up to this size is likely to be in L1 still.
inline constexpr int64_t kFirstCacheBytes = 2 * kTileBytes;
// One up to this size is likely to be in a share of L3.
inline constexpr int64_t kOuterCacheBytes = 12 << 20;

// The size of tiles that are read in place.

// Below this, the calls around a tile cost more than packing it with others.
inline constexpr int64_t kTinyTileBytes = 1024;
// Below this, they cost more than a table of offsets that joins it to others.
inline constexpr int64_t kSmallTileBytes = 16 << 10;
// Large enough to hide those calls, and small enough to share between threads.
inline constexpr int64_t kUsualTileBytes = 256 << 10;
// A large input gets about this many larger tiles, whose streams last longer.
inline constexpr int64_t kLargeTiles = 16;
inline constexpr int64_t kMaxTileBytes = 1 << 20;
// A kernel that reads a tile twice should find it in L2.
inline constexpr int64_t kRereadTileBytes = 64 << 10;

// Rows.

// Memory serves several streams faster than one. Rows this long are each read
// as several streams, and shorter ones are read side by side.
inline constexpr int64_t kMinPartedRowBytes = 40 << 10;
// It takes this many rows in a tile to read them side by side.
inline constexpr int64_t kMinRowsAbreast = 4;
// Rows that give an output only a part of its elements are worth listing in one
// tile from this length on.
inline constexpr int64_t kMinListedRowBytes = 128;
// Rows up to this long may become columns, if each output has many of them.
inline constexpr int64_t kMaxRowAsColumnsBytes = 256;

// Columns.

// A tile reads this much from each line, which keeps the prefetchers busy.
inline constexpr int64_t kLineBytes = 16 << 10;
// Enough lines that merging a tile's states costs little beside reading it.
inline constexpr int64_t kLinesInPlace = 128;
// The same, beside packing it.
inline constexpr int64_t kPackedLines = 16;
// Narrow lines are joined into a strip until it is this wide, or until its
// states, which have to be merged afterwards, take this much.
inline constexpr int64_t kMinStripBytes = 1024;
inline constexpr int64_t kMinStripStateBytes = 4096;
// Caches serve four lines at a time best, and memory eight. Lines shorter than
// this are too little for a sweep of only four.
inline constexpr int64_t kMinStreamBytes = 192;
// Lines this far apart are prefetched well enough to go two at a time.
inline constexpr int64_t kMinTwoLineSweepStride = 4096;
// Fewer lines than this do not repay the start of a band, or of line pairs.
inline constexpr int64_t kMinBandLines = 8;
// Line pairs go down 32 lines at a time, which evict each other from L1 if they
// lie farther apart than this.
inline constexpr int64_t kMaxLinePairStride = 2048;

// Transposed inputs.

// Results are worth transposing while each takes at most this much input.
inline constexpr int64_t kMaxBytesPerTransposedResult = 128;
// How many adjacent results a transposed block aims for.
inline constexpr int64_t kTransposedLine = 16;
// How far a scan's tile reaches along an axis that only y is dense in.
inline constexpr int64_t kScanCrossExtent = 32;

// Tasks. A cost counts bytes that could be read from cache in the same time.

// Tasks to aim for, by splitting the reduced space if outputs are few.
inline constexpr int64_t kWantedTasks = 64;
inline constexpr int64_t kMaxTasks = 256;
// The least work that repays handing out a task.
inline constexpr int64_t kMinTaskCost = 48 << 10;
// The least work that repays merging another split's states.
inline constexpr int64_t kMinSplitCost = 64 << 10;
// A scan's tasks each allocate their own partial result.
inline constexpr int64_t kMinScanTaskCost = 512 << 10;

// topk and select_above.

// Making and sifting a key costs as much as reading this many bytes.
inline constexpr int64_t kCostPerKey = 12;
// Ranking the best chunks of a row costs about this much.
inline constexpr int64_t kCostPerChunkedWinner = 2048;
// Each task of topk has a list in the workspace.
inline constexpr int64_t kMaxRankingTasks = 32;
// Sharing a row repays joining the lists from this many elements a task on.
inline constexpr int64_t kMinElementsPerRankingSplit = 64 << 10;
// select_above's tasks read this many tiles at the least.
inline constexpr int64_t kMinTilesPerSelectingTask = 8;
// Columns are ranked by insertion up to this k.
inline constexpr int64_t kMaxInsertedRanks = 16;
// Ranking by chunks pays from this many vectors on, or from the second number
// where ranking by quads is the alternative.
inline constexpr int64_t kMinChunkedVectors = 96;
inline constexpr int64_t kMinChunkedVectorsOverQuads = 128;
inline constexpr int64_t kMaxChunkLength = 256;
// Shorter stretches of a row are faster packed together.
inline constexpr int64_t kMinRankedStretch = 256;

}  // namespace axisfold::internal::tuning

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_TUNING_H_
