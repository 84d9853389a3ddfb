// Tiles that kernels read in the caller's memory.

#include <algorithm>
#include <cstdlib>

#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

// Below this, the calls around a tile cost more than packing it with others.
constexpr int64_t kTinyTileBytes = 1024;
// Below this, they cost more than a table of offsets that joins it to others.
constexpr int64_t kSmallTileBytes = 16 << 10;
// Large enough to hide those calls, small enough to share between threads.
constexpr int64_t kUsualTileBytes = 256 << 10;
// A large input gets larger tiles, whose streams last longer.
constexpr int64_t kMaxTileBytes = 1 << 20;
// A kernel that reads a tile twice should find it in L2.
constexpr int64_t kRereadTileBytes = 64 << 10;
// Rows up to this long may become columns, if each output has many of them.
constexpr int64_t kMaxRowAsColumnsBytes = 256;
// Column tiles read this much from each line, which keeps the prefetchers busy,
// and join lines that are far shorter.
constexpr int64_t kLineBytes = 16 << 10;
constexpr int64_t kMinStripBytes = 1024;
// Or until their states, which have to be merged, take this much.
constexpr int64_t kMinStripStateBytes = 4096;
// Shorter lines than this are too little for a sweep of only four.
constexpr int64_t kMinStreamBytes = 192;
// Fewer adjacent lines than this are no stream.
constexpr int64_t kMinBandLines = 8;
// Enough lines that merging a column tile's states costs little beside it.
constexpr int64_t kLines = 128;
// A column tile's lines and planes share the table.
constexpr int64_t kMaxListed = kMaxOffsets / 2;

class DirectTiler : public Tiler {
 public:
  using Tiler::Tiler;

  bool Try() {
    const bool readable = !program_.masked && !kernel_.needs_packing &&
                          kernel_.input == program_.x->dtype &&
                          (!maps_ || program_.finishes_in_place);
    return readable &&
           (TryRowsAsColumns() || TryRecords() || TryRows() || TryColumns());
  }

 private:
  // Short rows that each output has many of are better read down the outer
  // reduced axes first, which leaves one row's worth of states to merge.
  bool TryRowsAsColumns() {
    const Run& row = reduced_.run(0);
    const Run& next = kept_.run(0);
    if (reduced_.rank() == 1 || bytes_ < kSmallTileBytes || maps_ ||
        program_.op().has_index() || !IsLine(row) ||
        row.extent * size_ > kMaxRowAsColumnsBytes ||
        reduced_.size() / row.extent < std::max<int64_t>(2 * row.extent, 8) ||
        (next.extent > 1 && next.stride.x != row.extent * size_) ||
        next.extent * row.extent < kernel_.lanes) {
      return false;
    }
    program_.columns_per_output = row.extent;
    reduced_.DropInnermost();
    PlanColumns(LinesPerStrip());
    return true;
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
    if (!joins && PlainTilesAreUnder(kTinyTileBytes)) return false;

    // Whole rows let a map op finish while it still has them in cache.
    const int64_t longest =
        maps_ && row.extent <= kernel_.max_row_length
            ? kernel_.max_row_length
            : std::min(kernel_.max_row_length, Shift(TileBytes(), size_));
    reduced_.CutInnermost(longest, kMaxLanes);
    const int64_t row_bytes = reduced_.max_piece_size() * size_;
    const int64_t tile_bytes = TileBytes();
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

  bool TryColumns() {
    const Run& line = kept_.run(0);
    if (!IsLine(line)) return false;
    const int64_t lines = LinesPerStrip();
    // Planes of just a few vectors are faster packed.
    const bool joins = !maps_ && lines == 1 &&
                       line.extent * reduced_.size() >= 4 * kernel_.lanes;
    if (line.extent * lines < kernel_.lanes ||
        (!joins && PlainTilesAreUnder(kTinyTileBytes))) {
      return false;
    }
    PlanColumns(lines);
    return true;
  }

  void PlanColumns(int64_t lines_per_strip) {
    program_.layout = Layout::kColumns;
    program_.lines_per_strip = lines_per_strip;
    // Maps and strips take neither planes nor listed lines.
    const bool may_join = !maps_ && lines_per_strip == 1;
    CutAcrossColumns(may_join);
    CutDownColumns(may_join);
    ListPlanes();
  }

  // As with rows, so that a map op finishes while it has them in cache.
  bool TakesWholeColumns() const {
    return maps_ && reduced_.run(0).extent <= kernel_.max_column_length;
  }

  void CutAcrossColumns(bool may_join) {
    int64_t line_bytes = kernel_.rereads ? kLineBytes / 4 : kLineBytes;
    if (TakesWholeColumns()) {
      line_bytes = std::clamp(kRereadTileBytes / reduced_.run(0).extent,
                              2 * kMaxLanes * size_, line_bytes);
    }
    const int64_t columns = program_.columns_per_output;
    const int64_t outputs = std::max<int64_t>(
        std::min(MaxOutputs(), Shift(line_bytes, size_)) / columns, 1);
    if (!may_join) return CutLine(outputs);
    const bool planes_within_lines =
        kept_.rank() > 1 && Spacing(kept_.run(1)) < Spacing(reduced_.run(0));
    CutPlanes(outputs, planes_within_lines
                           ? outputs
                           : TileBytes() / size_ / columns / reduced_.size());
  }

  void CutDownColumns(bool may_join) {
    const Run& down = reduced_.run(0);
    const int64_t lines = program_.lines_per_strip;
    const int64_t strip_bytes =
        kept_.max_piece_size() * program_.columns_per_output * lines * size_;
    const bool is_cached = LikelySource(program_) != Source::kMemory;
    program_.hints.streams_from_cache = is_cached &&
                                        strip_bytes >= kMinStreamBytes &&
                                        std::abs(down.stride.x) < kLineBytes;
    program_.hints.is_band =
        IsBand(kept_.run(0).extent * program_.columns_per_output) &&
        kept_.max_piece_size() >= kept_.run(0).extent;
    const bool cuts_lines =
        kept_.cut() == 0 && kept_.max_piece_size() < kept_.run(0).extent;

    // Each tile of strips ends with many small merges.
    const int64_t tile_bytes = (lines > 1 ? 2 : 1) * TileBytes();
    int64_t length = std::max(tile_bytes / strip_bytes,
                              kernel_.rereads ? kLines / 4 : kLines);
    if (TakesWholeColumns()) {
      length = down.extent;
    } else if (may_join && cuts_lines && !is_cached &&
               kept_.num_pieces() < kWantedTasks && down.extent >= kLines) {
      program_.blocks_in_turn = kMaxBlocksInTurn;
      length = kLines / 2;
    }
    length = std::min(length, kernel_.max_column_length);

    if (may_join && reduced_.rank() > 1 &&
        2 * down.extent <= std::min(length, kMaxListed)) {
      reduced_.Cut(std::min(length, kMaxListed));
      program_.num_line_offsets = ListOffsets(reduced_, 0);
    } else {
      reduced_.CutInnermost(length * lines, lines > 1 ? lines : 8);
    }
  }

  bool IsBand(int64_t width) const {
    const Run& down = reduced_.run(0);
    return !maps_ && width <= kernel_.max_band_width &&
           down.stride.x == width * size_ && down.extent >= kMinBandLines;
  }

  // Narrow lines that follow each other in memory are read several at a time,
  // if there are enough of them to pay for merging the strip afterwards.
  int64_t LinesPerStrip() const {
    const Run& down = reduced_.run(0);
    const int64_t width = kept_.run(0).extent * program_.columns_per_output;
    if (maps_ || down.stride.x != width * size_) return 1;
    const int64_t state_bytes = kernel_.fields * kernel_.field_size;
    const auto repays_doubling = [&](int64_t lines) {
      // The wider a strip is already, the less it gains.
      const int64_t strip = lines * width;
      const int64_t per_field = strip * size_ < 2 * kMinStreamBytes ? 32 : 512;
      return down.extent >=
             lines * (strip < kernel_.lanes ? 16 : per_field * kernel_.fields);
    };
    int64_t lines = 1;
    const auto has_room = [&](int64_t lines) {
      return !IsBand(width) || 2 * lines * width <= kernel_.max_band_width;
    };
    while (has_room(lines) && lines * width * size_ < kMinStripBytes &&
           lines * width * state_bytes < kMinStripStateBytes &&
           repays_doubling(lines) &&
           StatesFor(width, 2 * lines) * state_bytes <= kTileBytes) {
      lines *= 2;
    }
    return lines;
  }

  // For columns and records: at most `limit` outputs to a tile. Narrow lines
  // get several planes, up to `wanted` outputs.
  void CutPlanes(int64_t limit, int64_t wanted) {
    // The last plane's last vector of states may reach past the tile's outputs.
    const int64_t in_planes =
        limit - CeilDiv(kernel_.lanes, program_.columns_per_output);
    // A transposed block's planes are over half of kCoveringElements wide.
    const int64_t listable =
        std::min(in_planes, kMaxListed * kCoveringElements / 2);
    if (program_.columns_per_output == 1 &&
        TryCutForTransposing(listable, kernel_.lanes)) {
      return;
    }
    const int64_t width = kept_.run(0).extent;
    const int64_t most =
        std::min({in_planes, wanted, std::min(width, limit) * kMaxListed});
    kept_.rank() > 1 && width <= most / 2 ? kept_.Cut(most) : CutLine(limit);
  }

  void CutLine(int64_t limit) {
    const int64_t columns = program_.columns_per_output;
    kept_.CutInnermost(
        limit, columns > 1 ? CeilDiv(kernel_.lanes, columns) : kMaxLanes);
  }

  // Planes that follow each other in memory are one.
  void ListPlanes() {
    if (!kept_.PiecesAreEvenInMemory())
      program_.num_plane_offsets = ListOffsets(kept_, 1);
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

  int64_t TileBytes() const {
    if (kernel_.rereads) return kRereadTileBytes;
    return std::clamp(bytes_ / 16, kUsualTileBytes, kMaxTileBytes);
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

  const int64_t bytes_ = Elements(program_.spaces) * size_;
};

}  // namespace

bool TryDirectTiles(Program* program) { return DirectTiler(program).Try(); }

}  // namespace axisfold::internal
