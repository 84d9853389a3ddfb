// A space, cut into pieces. A piece of the kept space is a block, one of the
// reduced space is a part, and a tile is one of each.

#ifndef AXISFOLD_FUNCTION_CPU_PLAN_PARTITION_H_
#define AXISFOLD_FUNCTION_CPU_PLAN_PARTITION_H_

#include <cstdint>

#include "function/problem/space.h"

namespace axisfold::internal {

// Positions of a space that form a box. They are consecutive, unless an axis is
// narrowed.
struct Piece {
  Offsets offset;
  int64_t first;   // The first position.
  int64_t size;    // How many positions.
  int64_t extent;  // How far it reaches along the axis that is cut.
  int64_t width;   // And along the one that is narrowed, if any.
};

class Partition {
 public:
  // The space outlives the partition, which must be cut before it has pieces.
  explicit Partition(const Space& space)
      : axes_(&space.axis(0)), rank_(space.rank()), size_(space.size()) {}

  // Leaves out the innermost of several axes.
  void DropInnermost() {
    size_ /= axes_++->extent;
    --rank_;
  }

  // Cuts pieces of at most `limit` positions, from any number of axes.
  void Cut(int64_t limit);
  // Cuts pieces of at most `limit` from the innermost axis alone. Each starts
  // at a multiple of `unit`, and has at least `unit` positions if the axis has.
  void CutInnermost(int64_t limit, int64_t unit);
  // Cuts `axis` in that way, to at most `width`, so that pieces of at most
  // `limit` positions have room for at least two steps of the next axis.
  void CutNarrowed(int64_t limit, int axis, int64_t width, int64_t unit);

  int64_t size() const { return size_; }
  int rank() const { return rank_; }
  const Axis& axis(int i) const { return axes_[i]; }

  Piece piece(int64_t index) const;
  // The only piece, if there is just one.
  Piece whole() const { return {{}, 0, size_, step_, widths_.longest}; }
  int64_t num_pieces() const { return num_pieces_; }
  int64_t max_piece_size() const { return max_piece_size_; }
  // Unless an axis is narrowed, pieces have one of two sizes: the usual one,
  // and that of the last along the cut axis.
  int64_t usual_piece_size() const { return step_ * inner_size_; }
  int64_t last_piece_size() const {
    return (axes_[cut_].extent - (steps_ - 1) * step_) * inner_size_;
  }
  bool is_narrowed() const { return narrowed_ >= 0; }

  // A piece spans axes 0 to cut() - 1, and a stretch of axis cut().
  int cut() const { return cut_; }
  int64_t extent(const Piece& piece, int axis) const {
    if (axis == cut_) return piece.extent;
    return axis == narrowed_ ? piece.width : axes_[axis].extent;
  }
  // Calls `visit(offset)` for each of a piece's positions, in order. Axes
  // inside `first_axis` stay at their start.
  template <typename Visit>
  void ForEachPosition(const Piece& piece, const Visit& visit,
                       int first_axis = 0) const;

  // Whether each piece's positions lie `stride` apart in the operand, in order.
  bool PiecesHaveStride(Operand operand, int64_t stride) const;

 private:
  // An axis, cut into `count` stretches. Only the last has another extent.
  struct Stretches {
    int64_t step = 1;
    int64_t count = 1;
    int64_t longest = 1;
  };
  static Stretches EvenStretches(int64_t extent, int64_t limit, int64_t unit);
  void CutAxes(int64_t limit);

  const Axis* axes_;
  int rank_;
  int narrowed_ = -1;
  int cut_ = 0;
  Stretches widths_;
  int64_t size_;
  int64_t inner_size_ = 1;  // Positions per step along the cut axis.
  int64_t step_ = 1;        // The extent of all but the last piece along it.
  int64_t steps_ = 1;       // Pieces along it.
  int64_t num_pieces_ = 1;
  int64_t max_piece_size_ = 1;
};

template <typename Visit>
void Partition::ForEachPosition(const Piece& piece, const Visit& visit,
                                int first_axis) const {
  int64_t done[kMaxRank] = {};
  Offsets offset = piece.offset;
  for (;;) {
    visit(offset);
    if (first_axis > cut_) return;
    int i = first_axis;
    for (; ++done[i] == extent(piece, i); ++i) {
      if (i == cut_) return;
      offset.Add(axes_[i].stride, 1 - done[i]);
      done[i] = 0;
    }
    offset.Add(axes_[i].stride, 1);
  }
}

inline Piece Partition::piece(int64_t index) const {
  Piece piece{};
  int64_t inner_size = inner_size_;
  if (narrowed_ >= 0) {
    const int64_t stretch = index % widths_.count;
    const int64_t start = stretch * widths_.step;
    index /= widths_.count;
    piece.offset.Add(axes_[narrowed_].stride, start);
    piece.width = stretch + 1 == widths_.count ? axes_[narrowed_].extent - start
                                               : widths_.step;
    inner_size = inner_size / widths_.longest * piece.width;
  }
  int64_t outer = 0;
  if (index >= steps_) {
    outer = index / steps_;
    index %= steps_;
  }
  const Axis& axis = axes_[cut_];
  const int64_t start = index * step_;
  piece.offset.Add(axis.stride, start);
  piece.first = (outer * axis.extent + start) * inner_size;
  piece.extent = index + 1 == steps_ ? axis.extent - start : step_;
  piece.size = piece.extent * inner_size;
  for (int i = cut_ + 1; outer > 0; ++i) {
    piece.offset.Add(axes_[i].stride, outer % axes_[i].extent);
    outer /= axes_[i].extent;
  }
  return piece;
}

inline bool Partition::PiecesHaveStride(Operand operand, int64_t stride) const {
  if (narrowed_ >= 0) return false;
  for (int i = 0; i <= cut_ && max_piece_size_ > 1; ++i) {
    if (axes_[i].stride[operand] != stride) return false;
    stride *= axes_[i].extent;
  }
  return true;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_PLAN_PARTITION_H_
