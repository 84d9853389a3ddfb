#include "function/tiling.h"

#include <algorithm>

#include "function/simd/rank.h"

namespace axisfold::internal {
namespace {

// Below this, the calls around a tile cost more than packing it with others.
constexpr int64_t kMinDirectTileBytes = 1024;
// Large enough to hide those calls, small enough to share between threads.
constexpr int64_t kDirectTileBytes = 64 << 10;
// A large input gets larger tiles, whose streams last longer.
constexpr int64_t kMaxDirectTileBytes = 1 << 20;
// Column tiles read this much from each line, which keeps the prefetchers busy,
// and join lines that are far shorter.
constexpr int64_t kLineBytes = 16 << 10;
constexpr int64_t kMinStripBytes = 384;
// Enough lines that merging a column tile's states costs little beside it.
constexpr int64_t kDirectLines = 128;
constexpr int64_t kPackedLines = 16;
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
        maps_(program->op().form == OpForm::kMap) {}

  void Plan() {
    const bool readable = !program_.masked && !kernel_.needs_packing &&
                          kernel_.input == program_.x->dtype &&
                          (!maps_ || program_.finishes_in_place);
    if (!readable || !(TryRecords() || TryDirectRows() || TryDirectColumns())) {
      PlanPacked();
    }
    program_.finishes_in_place &= kept_.PiecesAreDenseInOutput() || maps_;
    SizeStates(StatesFor(kept_.max_piece_size(), program_.lines_per_strip),
               &program_);

    program_.tiles_span_extent = reduced_.num_pieces() == 1 &&
                                 program_.lines_per_strip == 1 &&
                                 !program_.is_batch;
    program_.is_one_tile =
        program_.tiles_span_extent && kept_.num_pieces() == 1 && !maps_;
    program_.cost =
        Elements(program_.spaces) * size_ *
        (kernel_.cost + (program_.packed ? 1 : 0) + (program_.masked ? 2 : 0));
    if (reduced_.num_pieces() > 1 && kept_.num_pieces() < kWantedTasks) {
      const int64_t tasks =
          std::min(kWantedTasks, program_.cost / kDirectTileBytes);
      program_.splits = std::clamp<int64_t>(tasks / kept_.num_pieces(), 1,
                                            reduced_.num_pieces());
    }
  }

 private:
  // As many as the states, and the results on their way out, have room for.
  int64_t MaxOutputs() const {
    if (kept_.size() <= kMaxLanes) return 2 * kMaxLanes;
    int64_t bytes = kernel_.fields * kernel_.field_size;
    if (program_.masked) bytes += sizeof(int64_t);
    if (!program_.finishes_in_place || program_.is_batch || kept_.rank() > 1 ||
        kept_.run(0).stride.out != 1) {
      bytes = std::max<int64_t>(bytes, program_.op().num_results() * 8);
    }
    return kTileBytes / bytes / kMaxLanes * kMaxLanes;
  }

  int64_t DirectTileBytes() const {
    const int64_t most =
        kernel_.rereads ? kDirectTileBytes : kMaxDirectTileBytes;
    return std::clamp(Elements(program_.spaces) * size_ / 32, kDirectTileBytes,
                      most);
  }

  bool IsLine(const Run& run) const {
    return run.stride.x == size_ && (!maps_ || run.stride.out == 1);
  }

  bool TilesWouldBeTooSmall() const {
    return kept_.rank() + reduced_.rank() > 2 &&
           kept_.run(0).extent * reduced_.run(0).extent * size_ <
               kMinDirectTileBytes;
  }

  bool TryRecords() {
    const Run& record = reduced_.run(0);
    const Run& next = kept_.run(0);
    if (!kernel_.takes_records || maps_ || !IsLine(record) ||
        record.extent > 4 || next.stride.x != record.extent * size_ ||
        next.extent < kernel_.lanes || TilesWouldBeTooSmall()) {
      return false;
    }
    program_.layout = Layout::kRecords;
    reduced_.CutInnermost(record.extent, 1);
    kept_.CutInnermost(MaxOutputs(), kMaxLanes);
    return true;
  }

  bool TryDirectRows() {
    const Run& row = reduced_.run(0);
    // A few short rows do not repay transposing.
    const int shortest = kept_.size() < 2 * kernel_.lanes
                             ? kernel_.lanes
                             : kernel_.min_row_length;
    if (!IsLine(row) || row.extent < shortest || TilesWouldBeTooSmall()) {
      return false;
    }
    // Whole rows let a map op finish while it still has them in cache.
    const int64_t longest =
        maps_ && row.extent <= kernel_.max_row_length
            ? kernel_.max_row_length
            : std::min(kernel_.max_row_length, Shift(DirectTileBytes(), size_));
    reduced_.CutInnermost(longest, kMaxLanes);
    const int64_t row_bytes = reduced_.max_piece_size() * size_;
    const int64_t tile_bytes = kernel_.rereads ? kTileBytes : DirectTileBytes();
    int64_t rows = MaxOutputs();
    if (std::min(rows, kept_.size()) * row_bytes > tile_bytes) {
      rows = std::clamp<int64_t>(tile_bytes / row_bytes, 1, rows);
    }
    kept_.CutInnermost(rows, rows >= 32 ? 8 : 1);
    return true;
  }

  bool TryDirectColumns() {
    const Run& line = kept_.run(0);
    const Run& down = reduced_.run(0);
    if (!IsLine(line) || TilesWouldBeTooSmall()) return false;
    const int64_t lines = LinesPerStrip(line.extent * size_, down);
    if (line.extent * lines < kernel_.lanes) return false;

    program_.layout = Layout::kColumns;
    program_.lines_per_strip = lines;
    int64_t line_bytes = kernel_.rereads ? kLineBytes / 4 : kLineBytes;
    // Shorter tiles, if that is what it takes to have some for each thread.
    const bool few_tiles =
        Elements(program_.spaces) * size_ < 16 * kDirectLines * kLineBytes;
    int64_t length = kDirectLines / (kernel_.rereads ? 4 : few_tiles ? 2 : 1);
    if (maps_ && down.extent <= kernel_.max_column_length) {
      length = down.extent;
      line_bytes = std::clamp(kDirectTileBytes / 2 / length,
                              2 * kMaxLanes * size_, line_bytes);
    }
    kept_.CutInnermost(std::min(MaxOutputs(), Shift(line_bytes, size_)),
                       kMaxLanes);
    length = std::min(length, kernel_.max_column_length);
    if (down.extent > length) {
      const int64_t strip_bytes = kept_.max_piece_size() * lines * size_;
      length = std::clamp(DirectTileBytes() / strip_bytes, length,
                          kernel_.max_column_length);
    }
    reduced_.CutInnermost(length * lines, lines > 1 ? lines : 8);
    return true;
  }

  // Narrow lines that follow each other in memory are read several at a time,
  // if there are enough of them to pay for merging the strip afterwards.
  int64_t LinesPerStrip(int64_t line_bytes, const Run& down) const {
    if (maps_ || down.stride.x != line_bytes) return 1;
    const int64_t width = kept_.run(0).extent;
    const int64_t state_bytes = kernel_.fields * kernel_.field_size;
    int64_t lines = 1;
    while (lines * line_bytes < kMinStripBytes &&
           StatesFor(width, 2 * lines) * state_bytes <= kTileBytes &&
           down.extent >= lines * (lines * width < kernel_.lanes ? 16 : 64)) {
      lines *= 2;
    }
    return lines;
  }

  // The layout that memory has already, if that gives whole vectors.
  Layout PackedLayout() const {
    const auto choose = [](bool rows) {
      return rows ? Layout::kRows : Layout::kColumns;
    };
    const bool long_rows = reduced_.run(0).extent >= kernel_.min_row_length;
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
    reduced_.Cut(length);
    // A map op's lines are padded to whole vectors.
    const int64_t per_output =
        std::max(reduced_.max_piece_size(), rows && maps_ ? lanes : 1);
    int64_t outputs = MaxOutputs();
    if (outputs * per_output > capacity) outputs = capacity / per_output;
    kept_.Cut(outputs);
    if (reduced_.num_pieces() > 1) {
      reduced_.Cut(std::min(longest, capacity / kept_.max_piece_size()));
    }
  }

  Program& program_;
  const Kernel& kernel_;
  Space& kept_;
  Space& reduced_;
  const int64_t size_;
  const bool maps_;
};

}  // namespace

void SizeStates(int64_t outputs, Program* program) {
  const int64_t padded = RoundUp(outputs, kMaxLanes);
  // The extra line keeps fields from sharing cache sets.
  program->state_pitch = padded * program->kernel->field_size + 64;
  program->state_bytes = program->state_pitch * program->kernel->fields +
                         (program->masked ? padded * 8 : 0);
}

void PlanKernelTiles(Program* program) { Tiler(program).Plan(); }

void PlanRankingTiles(Program* program) {
  Space& kept = program->spaces.kept;
  Space& reduced = program->spaces.reduced;
  const int size = SizeOf(program->x->dtype);
  program->tile_dtype = program->x->dtype;
  // Short rows are ranked a vector of them at a time.
  if (program->op().form == OpForm::kTopK && !program->masked &&
      kept.size() >= 4 &&
      reduced.size() <=
          (program->descriptor->k <= 8 ? 4 : 1) * kMaxColumnRanks) {
    program->layout = Layout::kColumns;
  }
  program->packed = program->layout == Layout::kColumns || program->masked ||
                    reduced.run(0).stride.x != size ||
                    (reduced.rank() > 1 && reduced.run(0).extent < 256);
  if (program->packed) {
    reduced.Cut(kMaxRankingElements);
  } else {
    reduced.CutInnermost(kMaxRankingElements, kMaxLanes);
  }
  // A tile is whole rows, or a part of one.
  const int64_t rows =
      reduced.num_pieces() > 1 ? 1 : kMaxRankingElements / reduced.size();
  program->packed ? kept.Cut(rows) : kept.CutInnermost(rows, 1);
  program->cost = Elements(program->spaces) * 12;
}

}  // namespace axisfold::internal
