// Tiles that kernels read in the caller's memory.

#include <algorithm>
#include <cstdlib>

#include "function/cpu/plan/tiler.h"

namespace axisfold::internal {
namespace {

// A column tile's lines and planes share the table.
constexpr int64_t kMaxListed = kMaxOffsets / 2;

class DirectTiler : public Tiler {
 public:
  using Tiler::Tiler;

  bool Try() {
    const bool readable = !problem_.leaves_out() && !loops_.needs_packing &&
                          schedule_.choice.tile_dtype == problem_.dtype() &&
                          (!maps_ || schedule_.choice.finishes_result_types);
    return readable &&
           (TryRowsAsColumns() || TryRecords() || TryRows() || TryColumns());
  }

 private:
  // Short rows that each output has many of are better read down the outer
  // reduced axes first, which leaves one row's worth of states to merge.
  bool TryRowsAsColumns() {
    const Axis& row = parts_.axis(0);
    const Axis& next = blocks_.axis(0);
    if (parts_.rank() == 1 || bytes_ < tuning::kSmallTileBytes || maps_ ||
        problem_.op.has_index() || !HasMovableStates() || !IsLine(row) ||
        row.extent * size_ > tuning::kMaxRowAsColumnsBytes ||
        parts_.size() / row.extent < std::max<int64_t>(2 * row.extent, 8) ||
        (next.extent > 1 && next.stride[kX] != row.extent * size_) ||
        next.extent * row.extent < loops_.lanes) {
      return false;
    }
    joins_.columns_per_output = row.extent;
    parts_.DropInnermost();
    PlanColumns(LinesPerStrip());
    return true;
  }

  // Merging an output's columns transposes their states, as words.
  bool HasMovableStates() const {
    const int size = schedule_.kernel().field_size;
    return size <= 8 && (size & (size - 1)) == 0;
  }

  bool TryRecords() {
    const Axis& record = parts_.axis(0);
    const Axis& next = blocks_.axis(0);
    const bool interleaved =
        record.extent <= 4 && next.stride[kX] == record.extent * size_;
    const bool transposed = size_ >= 4 && record.extent * size_ >= 16;
    if (record.extent > loops_.max_record_length || maps_ || !IsLine(record) ||
        next.extent < loops_.lanes || !(interleaved || transposed) ||
        (parts_.rank() > 1 && PlainTilesAreUnder(tuning::kSmallTileBytes))) {
      return false;
    }
    cut_.layout = Layout::kRecords;
    parts_.CutInnermost(record.extent, 1);
    CutPlanes(MaxOutputs(), MaxOutputs());
    ListPlanes();
    return true;
  }

  bool TryRows() {
    const Axis& row = parts_.axis(0);
    // A few short rows do not repay transposing.
    const int shortest = blocks_.size() < 2 * loops_.lanes
                             ? loops_.lanes
                             : loops_.min_row_length;
    if (!IsLine(row) || row.extent < shortest) return false;
    const bool joins = !maps_ && blocks_.rank() > 1 &&
                       (parts_.rank() == 1 ||
                        row.extent * size_ >= tuning::kMinListedRowBytes) &&
                       PlainTilesAreUnder(tuning::kSmallTileBytes);
    if (!joins && PlainTilesAreUnder(tuning::kTinyTileBytes)) return false;

    // Whole rows let a map op finish while it still has them in cache.
    const int64_t longest = maps_ && row.extent <= loops_.max_row_length
                                ? loops_.max_row_length
                                : std::min<int64_t>(loops_.max_row_length,
                                                    Shift(TileBytes(), size_));
    parts_.CutInnermost(longest, kMaxLanes);
    const int64_t row_bytes = parts_.max_piece_size() * size_;
    const int64_t tile_bytes = TileBytes();
    int64_t rows = MaxOutputs();
    if (std::min(rows, blocks_.size()) * row_bytes > tile_bytes) {
      rows = std::clamp<int64_t>(tile_bytes / row_bytes, 1, rows);
    }
    if (joins) {
      blocks_.Cut(std::min(rows, kMaxOffsets));
      joins_.num_line_offsets = ListOffsets(blocks_, 0);
    } else {
      blocks_.CutInnermost(rows, rows >= 32 ? 8 : rows >= 8 ? 4 : 1);
    }
    return true;
  }

  bool TryColumns() {
    const Axis& line = blocks_.axis(0);
    if (!IsLine(line)) return false;
    const int64_t lines = LinesPerStrip();
    // Planes of just a few vectors are faster packed.
    const bool joins =
        !maps_ && lines == 1 && line.extent * parts_.size() >= 4 * loops_.lanes;
    if (line.extent * lines < loops_.lanes ||
        (!joins && PlainTilesAreUnder(tuning::kTinyTileBytes))) {
      return false;
    }
    PlanColumns(lines);
    return true;
  }

  void PlanColumns(int64_t lines_per_strip) {
    cut_.layout = Layout::kColumns;
    joins_.lines_per_strip = lines_per_strip;
    // Maps and strips take neither planes nor listed lines.
    const bool may_join = !maps_ && lines_per_strip == 1;
    CutAcrossColumns(may_join);
    CutDownColumns(may_join);
    ListPlanes();
  }

  // As with rows, so that a map op finishes while it has them in cache.
  bool TakesWholeColumns() const {
    return maps_ && parts_.axis(0).extent <= loops_.max_column_length;
  }

  void CutAcrossColumns(bool may_join) {
    int64_t line_bytes =
        loops_.rereads ? tuning::kLineBytes / 4 : tuning::kLineBytes;
    if (TakesWholeColumns()) {
      line_bytes = std::clamp(tuning::kRereadTileBytes / parts_.axis(0).extent,
                              2 * kMaxLanes * size_, line_bytes);
    }
    const int64_t columns = joins_.columns_per_output;
    const int64_t outputs = std::max<int64_t>(
        std::min(MaxOutputs(), Shift(line_bytes, size_)) / columns, 1);
    if (!may_join) return CutLine(outputs);
    const bool planes_within_lines =
        blocks_.rank() > 1 &&
        blocks_.axis(1).spacing() < parts_.axis(0).spacing();
    CutPlanes(outputs, planes_within_lines
                           ? outputs
                           : TileBytes() / size_ / columns / parts_.size());
  }

  void CutDownColumns(bool may_join) {
    const Axis& down = parts_.axis(0);
    const int64_t lines = joins_.lines_per_strip;
    const int64_t strip_bytes =
        blocks_.max_piece_size() * joins_.columns_per_output * lines * size_;
    cut_.is_band = IsBand(blocks_.axis(0).extent * joins_.columns_per_output) &&
                   blocks_.max_piece_size() >= blocks_.axis(0).extent;

    // Each tile of strips ends with many small merges.
    const int64_t tile_bytes = (lines > 1 ? 2 : 1) * TileBytes();
    int64_t length = std::max(
        tile_bytes / strip_bytes,
        loops_.rereads ? tuning::kLinesInPlace / 4 : tuning::kLinesInPlace);
    if (TakesWholeColumns()) length = down.extent;
    length = std::min<int64_t>(length, loops_.max_column_length);

    if (may_join && parts_.rank() > 1 &&
        2 * down.extent <= std::min(length, kMaxListed)) {
      parts_.Cut(std::min(length, kMaxListed));
      joins_.num_line_offsets = ListOffsets(parts_, 0);
    } else {
      parts_.CutInnermost(length * lines, lines > 1 ? lines : 8);
    }
  }

  bool IsBand(int64_t width) const {
    const Axis& down = parts_.axis(0);
    return !maps_ && width <= loops_.max_band_width &&
           down.stride[kX] == width * size_ &&
           down.extent >= tuning::kMinBandLines;
  }

  // Narrow lines that follow each other in memory are read several at a time,
  // if there are enough of them to pay for merging the strip afterwards.
  int64_t LinesPerStrip() const {
    const Axis& down = parts_.axis(0);
    const int64_t width = blocks_.axis(0).extent * joins_.columns_per_output;
    if (maps_ || down.stride[kX] != width * size_) return 1;
    const int64_t state_bytes = StateBytes();
    const int fields = schedule_.kernel().fields;
    const auto repays_doubling = [&](int64_t lines) {
      // The wider a strip is already, the less it gains.
      const int64_t strip = lines * width;
      const int64_t per_field =
          strip * size_ < 2 * tuning::kMinStreamBytes ? 32 : 512;
      return down.extent >=
             lines * (strip < loops_.lanes ? 16 : per_field * fields);
    };
    int64_t lines = 1;
    const auto has_room = [&](int64_t lines) {
      return !IsBand(width) || 2 * lines * width <= loops_.max_band_width;
    };
    while (has_room(lines) && lines * width * size_ < tuning::kMinStripBytes &&
           lines * width * state_bytes < tuning::kMinStripStateBytes &&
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
        limit - CeilDiv(loops_.lanes, joins_.columns_per_output);
    // A transposed block's planes are over half of kCoveringElements wide.
    const int64_t listable =
        std::min(in_planes, kMaxListed * kCoveringElements / 2);
    if (joins_.columns_per_output == 1 &&
        TryCutForTransposing(listable, loops_.lanes)) {
      return;
    }
    const int64_t width = blocks_.axis(0).extent;
    const int64_t most =
        std::min({in_planes, wanted, std::min(width, limit) * kMaxListed});
    blocks_.rank() > 1 && width <= most / 2 ? blocks_.Cut(most)
                                            : CutLine(limit);
  }

  void CutLine(int64_t limit) {
    const int64_t columns = joins_.columns_per_output;
    blocks_.CutInnermost(
        limit, columns > 1 ? CeilDiv(loops_.lanes, columns) : kMaxLanes);
  }

  // Planes that follow each other in memory are one.
  void ListPlanes() {
    if (!blocks_.PiecesHaveStride(kX, blocks_.axis(0).stride[kX]))
      joins_.num_plane_offsets = ListOffsets(blocks_, 1);
  }

  // Notes where the positions of a piece's axes from `first_axis` on lie, and
  // returns how many they are: none, if the piece is within one axis.
  int64_t ListOffsets(const Partition& space, int first_axis) {
    if (space.cut() == 0) return 0;
    int64_t* const first = schedule_.offsets + joins_.num_line_offsets;
    int64_t* next = first;
    space.ForEachPosition(
        space.piece(0), [&](const Offsets& offset) { *next++ = offset[kX]; },
        first_axis);
    return next - first;
  }

  int64_t TileBytes() const {
    if (loops_.rereads) return tuning::kRereadTileBytes;
    return std::clamp(bytes_ / tuning::kLargeTiles, tuning::kUsualTileBytes,
                      tuning::kMaxTileBytes);
  }

  bool IsLine(const Axis& axis) const {
    return axis.stride[kX] == size_ && (!maps_ || axis.stride[kOut] == 1);
  }

  // Whether a tile of each space's innermost axis alone is under `bytes`, and
  // not the only one.
  bool PlainTilesAreUnder(int64_t bytes) const {
    return blocks_.rank() + parts_.rank() > 2 &&
           blocks_.axis(0).extent * parts_.axis(0).extent * size_ < bytes;
  }

  Joins& joins_ = schedule_.joins;
  const int64_t bytes_ = Elements(problem_) * size_;
};

}  // namespace

bool TryDirectTiles(const Problem& problem, Schedule* schedule, Cut* cut) {
  return DirectTiler(problem, schedule, cut).Try();
}

}  // namespace axisfold::internal
