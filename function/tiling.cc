#include "function/tiling.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "function/simd/rank.h"

namespace axisfold::internal {
namespace {

// Below this, the calls around a tile cost more than packing it with others.
constexpr int64_t kMinDirectTileBytes = 1024;
// Below this, they cost more than a table of offsets that joins it to others.
constexpr int64_t kSmallTileBytes = 16 << 10;
// Large enough to hide those calls, small enough to share between threads.
constexpr int64_t kDirectTileBytes = 128 << 10;
// A large input gets larger tiles, whose streams last longer.
constexpr int64_t kMaxDirectTileBytes = 1 << 20;
// A kernel that reads a tile twice should find it in L2.
constexpr int64_t kRereadTileBytes = 64 << 10;
// Rows up to this long may become columns, if each output has many of them.
constexpr int64_t kMaxRowAsColumnsBytes = 256;
// Results are worth transposing while each takes at most this much input.
constexpr int64_t kMaxBytesPerTransposedResult = 128;
// Column tiles read this much from each line, which keeps the prefetchers busy,
// and join lines that are far shorter.
constexpr int64_t kLineBytes = 16 << 10;
constexpr int64_t kMinStripBytes = 384;
// Enough lines that merging a column tile's states costs little beside it.
constexpr int64_t kDirectLines = 128;
constexpr int64_t kPackedLines = 16;
// From here on, an input is expected to come from DRAM.
constexpr int64_t kUncachedBytes = 16 << 20;
// Tasks to aim for, by splitting the reduced space if outputs are few.
constexpr int64_t kWantedTasks = 64;

// `a / b` for a power of two, without the divider.
int64_t Shift(int64_t a, int64_t b) { return a >> __builtin_ctzll(b); }

// Capped, so that costs cannot overflow.
int64_t Elements(const Spaces& spaces) {
  return std::min(spaces.kept.size() * spaces.reduced.size(), int64_t{1} << 50);
}

// A strip's states must also hold a second set, for the lines left over.
int64_t StatesFor(int64_t outputs, int64_t lines_per_strip) {
  if (lines_per_strip == 1) return outputs;
  return std::max(RoundUp(outputs * lines_per_strip, kMaxLanes),
                  2 * RoundUp(outputs, kMaxLanes));
}

class Tiler {
 public:
  explicit Tiler(Program* program)
      : program_(*program),
        kernel_(*program->kernel),
        kept_(program->spaces.kept),
        reduced_(program->spaces.reduced),
        size_(SizeOf(kernel_.input)),
        bytes_(Elements(program->spaces) * size_),
        maps_(program->op().form == OpForm::kMap) {}

  void Plan() {
    const bool readable = !program_.masked && !kernel_.needs_packing &&
                          kernel_.input == program_.x->dtype &&
                          (!maps_ || program_.finishes_in_place);
    if (!readable ||
        !(TryRowsAsColumns() || TryRecords() || TryRows() || TryColumns())) {
      PlanPacked();
    }
    program_.hints.has_few_rows = kept_.max_piece_size() < 4;
    program_.finishes_in_place &= kept_.PiecesAreDenseInOutput() || maps_;
    SizeStates(StatesFor(kept_.max_piece_size() * program_.columns_per_output,
                         program_.lines_per_strip),
               &program_);

    program_.tiles_span_extent =
        reduced_.num_pieces() == 1 && program_.lines_per_strip == 1 &&
        program_.columns_per_output == 1 && !program_.is_batch;
    program_.is_one_tile =
        program_.tiles_span_extent && kept_.num_pieces() == 1 && !maps_;
    program_.cost = bytes_ * (kernel_.cost + (program_.packed ? 1 : 0) +
                              (program_.masked ? 2 : 0));
    if (reduced_.num_pieces() > 1 && kept_.num_pieces() < kWantedTasks) {
      const int64_t tasks =
          std::min(kWantedTasks, program_.cost / kRereadTileBytes);
      program_.splits = std::clamp<int64_t>(tasks / kept_.num_pieces(), 1,
                                            reduced_.num_pieces());
    }
  }

 private:
  // As many as the states, and the results on their way out, have room for.
  int64_t MaxOutputs() const {
    if (kept_.size() * program_.columns_per_output <= kMaxLanes)
      return 2 * kMaxLanes;
    int64_t bytes = kernel_.fields * kernel_.field_size;
    if (program_.counts_kept) bytes += sizeof(int64_t);
    if (!program_.finishes_in_place || program_.is_batch || kept_.rank() > 1 ||
        kept_.run(0).stride.out != 1) {
      bytes = std::max<int64_t>(bytes, program_.op().num_results() * 8);
    }
    return kTileBytes / bytes / kMaxLanes * kMaxLanes;
  }

  int64_t DirectTileBytes() const {
    if (kernel_.rereads) return kRereadTileBytes;
    return std::clamp(bytes_ / 16, kDirectTileBytes, kMaxDirectTileBytes);
  }

  bool IsLine(const Run& run) const {
    return run.stride.x == size_ && (!maps_ || run.stride.out == 1);
  }

  // Whether a tile of each space's innermost run alone is under `bytes`, and
  // not the only one.
  bool PlainTilesAreUnder(int64_t bytes) const {
    return kept_.rank() + reduced_.rank() > 2 &&
           kept_.run(0).extent * reduced_.run(0).extent * size_ < bytes;
  }

  // Notes where the positions of a piece's runs from `first_run` on lie, and
  // returns how many they are: none, if the piece is within one run.
  int64_t ListOffsets(const Space& space, int first_run) {
    if (space.cut() == 0) return 0;
    int64_t* const first = program_.offsets + program_.num_line_offsets;
    int64_t* next = first;
    space.ForEachPosition(
        space.piece(0), [&](const Offsets& offset) { *next++ = offset.x; },
        first_run);
    return next - first;
  }

  // Planes that follow each other in memory are one.
  void ListPlanes() {
    if (!kept_.PiecesAreEvenInMemory())
      program_.num_plane_offsets = ListOffsets(kept_, 1);
  }

  // If the output's innermost axes lie beyond a long run of the kept space,
  // cuts blocks that reach along both, so that results are written by lines.
  bool TryCutForTransposing(int64_t limit, int64_t unit) {
    if (reduced_.size() * size_ > kMaxBytesPerTransposedResult && !maps_)
      return false;
    int run = 0;
    int64_t inner = 1;
    while (run + 1 < kept_.rank() &&
           inner * kept_.run(run).extent < kCoveringElements) {
      inner *= kept_.run(run++).extent;
    }
    if (run + 1 == kept_.rank() || (run > 0 && !program_.packed) ||
        std::abs(kept_.run(run + 1).stride.out) >
            std::abs(kept_.run(run).stride.out)) {
      return false;
    }
    const int64_t extent = kept_.run(run).extent;
    const int64_t across =
        std::min<int64_t>(kept_.size() / (inner * extent), 16);
    const int64_t width = std::max(limit / across, kCoveringElements) / inner;
    if (width >= extent || width < 2 * unit || 2 * width * inner > limit)
      return false;
    kept_.CutNarrowed(limit, run, width, unit);
    return true;
  }

  // For columns and records. Narrow lines get several planes to a tile.
  void CutPlanes(int64_t limit, int64_t wanted) {
    const int64_t width = kept_.run(0).extent;
    const int64_t most = std::min({limit, wanted, width * (kMaxOffsets / 2)});
    if (program_.columns_per_output > 1 ||
        !TryCutForTransposing(
            std::min(limit, kCoveringElements * kMaxOffsets / 4),
            kernel_.lanes)) {
      if (2 * width <= most && kept_.rank() > 1) {
        kept_.Cut(most);
      } else {
        CutLine(limit);
      }
    }
  }

  void CutLine(int64_t limit) {
    const int64_t columns = program_.columns_per_output;
    kept_.CutInnermost(
        limit, columns > 1 ? CeilDiv(kernel_.lanes, columns) : kMaxLanes);
  }

  bool TryRecords() {
    const Run& record = reduced_.run(0);
    const Run& next = kept_.run(0);
    const bool interleaved =
        record.extent <= 4 && next.stride.x == record.extent * size_;
    const bool transposed = size_ >= 4 && record.extent * size_ >= 16;
    if (record.extent > kernel_.max_record_length || maps_ || !IsLine(record) ||
        next.extent < kernel_.lanes || !(interleaved || transposed) ||
        (reduced_.rank() > 1 && PlainTilesAreUnder(kSmallTileBytes))) {
      return false;
    }
    program_.layout = Layout::kRecords;
    reduced_.CutInnermost(record.extent, 1);
    CutPlanes(MaxOutputs(), MaxOutputs());
    ListPlanes();
    return true;
  }

  bool TryRows() {
    const Run& row = reduced_.run(0);
    // A few short rows do not repay transposing.
    const int shortest = kept_.size() < 2 * kernel_.lanes
                             ? kernel_.lanes
                             : kernel_.min_row_length;
    if (!IsLine(row) || row.extent < shortest) return false;
    const bool joins = !maps_ && kept_.rank() > 1 &&
                       (reduced_.rank() == 1 || row.extent * size_ >= 128) &&
                       PlainTilesAreUnder(kSmallTileBytes);
    if (!joins && PlainTilesAreUnder(kMinDirectTileBytes)) return false;

    // Whole rows let a map op finish while it still has them in cache.
    const int64_t longest =
        maps_ && row.extent <= kernel_.max_row_length
            ? kernel_.max_row_length
            : std::min(kernel_.max_row_length, Shift(DirectTileBytes(), size_));
    reduced_.CutInnermost(longest, kMaxLanes);
    const int64_t row_bytes = reduced_.max_piece_size() * size_;
    const int64_t tile_bytes = DirectTileBytes();
    int64_t rows = MaxOutputs();
    if (std::min(rows, kept_.size()) * row_bytes > tile_bytes) {
      rows = std::clamp<int64_t>(tile_bytes / row_bytes, 1, rows);
    }
    if (joins) {
      kept_.Cut(std::min(rows, kMaxOffsets));
      program_.num_line_offsets = ListOffsets(kept_, 0);
    } else {
      kept_.CutInnermost(rows, rows >= 32 ? 8 : rows >= 8 ? 4 : 1);
    }
    return true;
  }

  // Short rows that each output has many of are better read down the outer
  // reduced axes first, which leaves one row's worth of states to merge.
  bool TryRowsAsColumns() {
    const Run& row = reduced_.run(0);
    const Run& next = kept_.run(0);
    if (reduced_.rank() == 1 || bytes_ < kSmallTileBytes || maps_ ||
        program_.op().has_index() || !IsLine(row) ||
        row.extent * size_ > kMaxRowAsColumnsBytes ||
        reduced_.size() < std::max<int64_t>(2 * row.extent, 8) * row.extent ||
        (next.extent > 1 && next.stride.x != row.extent * size_) ||
        next.extent * row.extent < kernel_.lanes) {
      return false;
    }
    program_.columns_per_output = row.extent;
    reduced_.DropInnermost();
    PlanColumns(LinesPerStrip());
    return true;
  }

  bool TryColumns() {
    const Run& line = kept_.run(0);
    if (!IsLine(line)) return false;
    const int64_t lines = LinesPerStrip();
    // Planes of just a few vectors are faster packed.
    const bool joins = !maps_ && lines == 1 &&
                       line.extent * reduced_.size() >= 4 * kernel_.lanes;
    if (line.extent * lines < kernel_.lanes ||
        (!joins && PlainTilesAreUnder(kMinDirectTileBytes))) {
      return false;
    }
    PlanColumns(lines);
    return true;
  }

  void PlanColumns(int64_t lines_per_strip) {
    program_.layout = Layout::kColumns;
    program_.lines_per_strip = lines_per_strip;
    const int64_t columns = program_.columns_per_output;
    const int64_t down = reduced_.run(0).extent;
    const bool may_join = !maps_ && lines_per_strip == 1;

    int64_t line_bytes = kernel_.rereads ? kLineBytes / 4 : kLineBytes;
    if (maps_ && down <= kernel_.max_column_length) {
      // Whole columns, as for rows.
      line_bytes = std::clamp(kRereadTileBytes / down, 2 * kMaxLanes * size_,
                              line_bytes);
    }
    const int64_t outputs = std::max<int64_t>(
        std::min(MaxOutputs(), Shift(line_bytes, size_)) / columns, 1);
    if (may_join) {
      const bool planes_within_lines =
          kept_.rank() > 1 && Spacing(kept_.run(1)) < Spacing(reduced_.run(0));
      CutPlanes(outputs,
                planes_within_lines
                    ? outputs
                    : DirectTileBytes() / (reduced_.size() * columns * size_));
    } else {
      CutLine(outputs);
    }

    const int64_t strip_bytes =
        kept_.max_piece_size() * columns * lines_per_strip * size_;
    program_.hints.streams_from_cache =
        bytes_ < kUncachedBytes && strip_bytes >= kMinStripBytes / 2 &&
        std::abs(reduced_.run(0).stride.x) < kLineBytes;
    const int64_t least = maps_ && down <= kernel_.max_column_length ? down
                          : kernel_.rereads ? kDirectLines / 4
                                            : kDirectLines;
    int64_t length = std::min(std::max(DirectTileBytes() / strip_bytes, least),
                              kernel_.max_column_length);
    if (may_join && bytes_ >= kUncachedBytes && kept_.cut() == 0 &&
        kept_.run(0).extent > outputs && kept_.num_pieces() < kWantedTasks &&
        down >= kDirectLines) {
      program_.blocks_in_turn = kMaxBlocksInTurn;
      length = kDirectLines / 2;
    }
    if (may_join && reduced_.rank() > 1 &&
        2 * down <= std::min(length, kMaxOffsets / 2)) {
      reduced_.Cut(std::min(length, kMaxOffsets / 2));
      program_.num_line_offsets = ListOffsets(reduced_, 0);
    } else {
      reduced_.CutInnermost(length * lines_per_strip,
                            lines_per_strip > 1 ? lines_per_strip : 8);
    }
    ListPlanes();
  }

  // Narrow lines that follow each other in memory are read several at a time,
  // if there are enough of them to pay for merging the strip afterwards.
  int64_t LinesPerStrip() const {
    const Run& down = reduced_.run(0);
    const int64_t width = kept_.run(0).extent * program_.columns_per_output;
    if (maps_ || down.stride.x != width * size_) return 1;
    const int64_t state_bytes = kernel_.fields * kernel_.field_size;
    int64_t lines = 1;
    while (lines * width * size_ < kMinStripBytes &&
           StatesFor(width, 2 * lines) * state_bytes <= kTileBytes &&
           down.extent >=
               lines *
                   (lines * width < kernel_.lanes ? 16 : 32 * kernel_.fields)) {
      lines *= 2;
    }
    return lines;
  }

  // The layout that memory has already, if that gives whole vectors.
  Layout PackedLayout() const {
    const auto choose = [](bool rows) {
      return rows ? Layout::kRows : Layout::kColumns;
    };
    const Run& row = reduced_.run(0);
    // Lines of a few bytes still copy faster than they transpose.
    const bool long_rows = row.extent >= kernel_.min_row_length ||
                           (row.stride.x == SizeOf(program_.x->dtype) &&
                            row.extent * row.stride.x >= 8 &&
                            reduced_.size() >= 8 * kernel_.min_row_length);
    const bool wide_columns = kept_.run(0).extent >= kernel_.lanes;
    const bool enough_for_rows = reduced_.size() >= kernel_.min_row_length;
    const bool enough_for_columns = kept_.size() >= kernel_.lanes;
    if (enough_for_rows != enough_for_columns) return choose(enough_for_rows);
    if (long_rows != wide_columns) return choose(long_rows);
    return choose(Spacing(reduced_.run(0)) <= Spacing(kept_.run(0)));
  }

  // How many reduced positions lie among the `capacity` nearest in memory.
  int64_t NearbyLength(int64_t capacity) const {
    int64_t length = 1;
    int64_t room = capacity;
    for (int k = 0, r = 0; r < reduced_.rank() && room > 1;) {
      if (k < kept_.rank() &&
          Spacing(kept_.run(k)) < Spacing(reduced_.run(r))) {
        room /= kept_.run(k++).extent;
      } else {
        const int64_t taken = std::min(room, reduced_.run(r++).extent);
        length *= taken;
        room /= taken;
      }
    }
    return length;
  }

  int64_t PackedCapacity() const {
    int64_t widest = std::max<int64_t>(size_, SizeOf(program_.x->dtype));
    if (maps_) {
      widest = std::max<int64_t>(widest,
                                 SizeOf(program_.signature.results.dtypes[0]));
    }
    const int64_t capacity = Shift(kTileBytes, widest);
    if (!program_.masked) return capacity;
    const int64_t mask_size =
        program_.where ? SizeOf(program_.where->dtype) : 1;
    return std::min(
        {capacity, kMaxMaskedElements, Shift(kTileBytes, mask_size)});
  }

  void PlanPacked() {
    program_.packed = true;
    program_.layout = PackedLayout();
    const bool rows = program_.layout == Layout::kRows;
    const int64_t capacity = PackedCapacity();
    const int64_t lanes = kernel_.lanes;
    const int64_t longest =
        rows ? kernel_.max_row_length
             : std::min(kernel_.max_column_length, Shift(capacity, lanes));

    int64_t length = std::min(reduced_.size(), longest);
    if (length * kept_.size() > capacity) {
      // A map op gains more from one pass than it loses by narrow tiles.
      const int64_t columns_length = maps_ ? 8 * kPackedLines : kPackedLines;
      const int64_t least = rows ? 16 * kernel_.min_row_length : columns_length;
      length =
          std::min({length, std::max(NearbyLength(capacity), least), capacity});
    }
    if (maps_ && rows &&
        std::abs(kept_.run(0).stride.out) <
            std::abs(reduced_.run(0).stride.out)) {
      // Transposing the results takes several rows, even if that cuts them.
      length =
          std::min(length, capacity / std::min(kept_.size(), kPackedLines));
    }
    reduced_.Cut(length);
    // A map op's lines are padded to whole vectors.
    const int64_t per_output =
        std::max(reduced_.max_piece_size(), rows && maps_ ? lanes : 1);
    int64_t outputs = MaxOutputs();
    if (outputs * per_output > capacity) outputs = capacity / per_output;
    if (!TryCutForTransposing(outputs, 1)) kept_.Cut(outputs);
    if (reduced_.num_pieces() > 1) {
      reduced_.Cut(std::min(longest, capacity / kept_.max_piece_size()));
    }
  }

  Program& program_;
  const Kernel& kernel_;
  Space& kept_;
  Space& reduced_;
  const int64_t size_;
  const int64_t bytes_;
  const bool maps_;
};

// topk ranks a vector of outputs at a time if their rows are short, or if they
// are columns in memory and k is small.
bool TryRankingColumns(Program* program) {
  Space& kept = program->spaces.kept;
  Space& reduced = program->spaces.reduced;
  const int64_t k = program->descriptor->k;
  const bool short_rows = reduced.size() <= (k <= 8 ? 4 : 1) * kMaxColumnRanks;
  const bool columns = Spacing(kept.run(0)) < Spacing(reduced.run(0)) &&
                       kept.run(0).extent >= 4 && k <= 16 &&
                       reduced.size() <= std::numeric_limits<int32_t>::max();
  if (kept.size() < 4 || !(short_rows || columns)) return false;
  program->layout = Layout::kColumns;
  program->packed = true;
  kept.Cut(
      std::max(kMaxRankingElements / reduced.size(), columns ? kMaxLanes : 1));
  reduced.Cut(kMaxRankingElements / kept.max_piece_size());
  return true;
}

// topk finds each chunk's best element, and then reads about k chunks again.
// The length balances the two.
bool TryChunks(Program* program) {
  const ReduceDescriptor& descriptor = *program->descriptor;
  const int64_t extent = program->signature.extent;
  const int64_t k = descriptor.k;
  if (k == 0 || 2 * k + kMaxLanes > kMaxCountedRanks) return false;
  const Kernel* kernel =
      FindSimdKernel({descriptor.largest ? ReduceOp::kMax : ReduceOp::kMin,
                      program->x->dtype});
  int64_t length = std::max(kernel->lanes, 16);
  while (length < 256 && length * length * k <= 4 * extent) length *= 2;
  if (extent < (4 * k + 8) * length) return false;

  program->chunk_length = length;
  program->chunk_kernel = kernel;
  // Each winner costs about as much as reading 2 KB.
  program->cost = Elements(program->spaces) * SizeOf(program->x->dtype) +
                  program->num_results * 2048;
  Spaces& spaces = program->spaces;
  spaces.reduced.CutInnermost(length * kMaxRankingElements, length);
  spaces.kept.CutInnermost(spaces.reduced.num_pieces() > 1
                               ? 1
                               : CeilDiv(kMaxRankingElements * 8, extent),
                           1);
  return true;
}

}  // namespace

void SizeStates(int64_t outputs, Program* program) {
  const int64_t padded = RoundUp(outputs, kMaxLanes);
  // The extra line keeps fields from sharing cache sets.
  program->state_pitch = padded * program->kernel->field_size + 64;
  program->state_bytes = program->state_pitch * program->kernel->fields +
                         (program->counts_kept ? padded * 8 : 0);
}

__attribute__((flatten)) void PlanKernelTiles(Program* program) {
  Tiler(program).Plan();
}

void PlanRankingTiles(Program* program) {
  Space& kept = program->spaces.kept;
  Space& reduced = program->spaces.reduced;
  const bool ranks = program->op().form == OpForm::kTopK;
  program->tile_dtype = program->x->dtype;
  program->cost = Elements(program->spaces) * 12;
  if (ranks && TryRankingColumns(program)) return;
  program->packed = program->masked ||
                    reduced.run(0).stride.x != SizeOf(program->x->dtype) ||
                    (reduced.rank() > 1 && reduced.run(0).extent < 256);
  if (ranks && !program->packed && TryChunks(program)) return;
  if (program->packed) {
    reduced.Cut(kMaxRankingElements);
  } else {
    reduced.CutInnermost(kMaxRankingElements, kMaxLanes);
  }
  // A tile is whole rows, or a part of one.
  const int64_t rows =
      reduced.num_pieces() > 1 ? 1 : kMaxRankingElements / reduced.size();
  program->packed ? kept.Cut(rows) : kept.CutInnermost(rows, 1);
}

}  // namespace axisfold::internal
