// A tensor's axes, simplified into two index spaces, the kept and the reduced,
// and each space cut into pieces. A tile is one piece of each.

#ifndef AXISFOLD_FUNCTION_PROBLEM_SPACE_H_
#define AXISFOLD_FUNCTION_PROBLEM_SPACE_H_

#include <cstdint>

#include "axisfold/reduce_descriptor.h"
#include "function/problem/validate.h"

namespace axisfold::internal {

// A stride or an offset in each operand.
struct Offsets {
  void Add(const Offsets& stride, int64_t steps) {
    x += stride.x * steps;
    where += stride.where * steps;
    out += stride.out * steps;
  }

  int64_t x;      // In bytes.
  int64_t where;  // In bytes.
  int64_t out;    // In elements, since two results may differ in type.
};

// One or more axes that act as one.
struct Run {
  int64_t extent;
  Offsets stride;
};

// Positions of a space that form a box. They are consecutive, unless the space
// is narrowed.
struct Piece {
  Offsets offset;
  int64_t first;   // The first position.
  int64_t size;    // How many positions.
  int64_t extent;  // How far it reaches along the run that is cut.
  int64_t width;   // And along the one that is narrowed, if any.
};

class Space {
 public:
  // Adds a run outside the others, as part of the last one if it continues it.
  void Append(const Run& run);

  // Takes out the innermost of several runs.
  void DropInnermost();

  // Cuts pieces of at most `limit` positions, from any number of runs.
  void Cut(int64_t limit);
  // Cuts pieces of at most `limit` from the innermost run alone. Each starts at
  // a multiple of `unit`, and has at least `unit` positions if the run has.
  void CutInnermost(int64_t limit, int64_t unit);
  // Cuts `run` in that way, to at most `width`, so that pieces of at most
  // `limit` positions have room for at least two steps of the next run.
  void CutNarrowed(int64_t limit, int run, int64_t width, int64_t unit);

  Piece piece(int64_t index) const;
  // The only piece, if there is just one.
  Piece whole() const { return {{}, 0, size_, step_, widths_.longest}; }
  int64_t num_pieces() const { return num_pieces_; }
  int64_t max_piece_size() const { return max_piece_size_; }
  // A piece spans runs 0 to cut() - 1, and a part of run cut().
  int cut() const { return cut_; }
  int64_t extent(const Piece& piece, int run) const {
    if (run == cut_) return piece.extent;
    return run == narrowed_ ? piece.width : runs_[run].extent;
  }
  // Calls `visit(offset)` for each of a piece's positions, in order. Runs
  // inside `first_run` stay at their start.
  template <typename Visit>
  void ForEachPosition(const Piece& piece, const Visit& visit,
                       int first_run = 0) const;
  // Whether each piece's results are adjacent, and in order.
  bool PiecesAreDenseInOutput() const;
  // Whether one stride leads through each piece's elements.
  bool PiecesAreEvenInMemory() const;

  int64_t size() const { return size_; }
  int rank() const { return rank_; }
  // Innermost first. Even a space of no axes has run 0, of extent 1.
  const Run& run(int i) const { return runs_[i]; }

  Space() { runs_[0] = {1, {}}; }

 private:
  // A run, cut into `count` parts. The last is the only one of another extent.
  struct Parts {
    int64_t step = 1;
    int64_t count = 1;
    int64_t longest = 1;
  };
  static Parts EvenParts(int64_t extent, int64_t limit, int64_t unit);
  void CutRuns(int64_t limit);

  int rank_ = 1;
  int narrowed_ = -1;
  Parts widths_;
  int cut_ = 0;
  int64_t size_ = 1;
  int64_t inner_size_ = 1;  // Positions per step along the cut run.
  int64_t step_ = 1;        // The extent of all but the last piece along it.
  int64_t steps_ = 1;       // Pieces along it.
  int64_t num_pieces_ = 1;
  int64_t max_piece_size_ = 1;
  Run runs_[kMaxRank];
};

// This many adjacent elements are read at about full speed, in any type.
inline constexpr int64_t kCoveringElements = 64;

struct Spaces {
  Space kept;
  Space reduced;
  Offsets origin{};  // Of position 0: axes may have been turned round.
};

// Drops extents of 1, orders axes by stride and merges neighbours. If the op
// has an index, the reduced axes stay in C order, so that a position is an
// index. Empty reduced axes are dropped too.
void Simplify(const ReduceDescriptor& descriptor, const Signature& signature,
              const TensorSpec& x, const TensorSpec* where, Spaces* spaces);

// How far apart a run's elements lie. A broadcast run counts as the farthest,
// as nothing is gained by walking it first.
inline uint64_t Spacing(const Run& run) {
  return static_cast<uint64_t>(run.stride.x < 0 ? -run.stride.x
                                                : run.stride.x) -
         1;
}

template <typename Visit>
void Space::ForEachPosition(const Piece& piece, const Visit& visit,
                            int first_run) const {
  int64_t done[kMaxRank] = {};
  Offsets offset = piece.offset;
  for (;;) {
    visit(offset);
    if (first_run > cut_) return;
    int i = first_run;
    for (; ++done[i] == extent(piece, i); ++i) {
      if (i == cut_) return;
      offset.Add(runs_[i].stride, 1 - done[i]);
      done[i] = 0;
    }
    offset.Add(runs_[i].stride, 1);
  }
}

inline Piece Space::piece(int64_t index) const {
  Piece piece{};
  int64_t inner_size = inner_size_;
  if (narrowed_ >= 0) {
    const int64_t part = index % widths_.count;
    const int64_t start = part * widths_.step;
    index /= widths_.count;
    piece.offset.Add(runs_[narrowed_].stride, start);
    piece.width = part + 1 == widths_.count ? runs_[narrowed_].extent - start
                                            : widths_.step;
    inner_size = inner_size / widths_.longest * piece.width;
  }
  int64_t outer = 0;
  if (index >= steps_) {
    outer = index / steps_;
    index %= steps_;
  }
  const Run& run = runs_[cut_];
  const int64_t start = index * step_;
  piece.offset.Add(run.stride, start);
  piece.first = (outer * run.extent + start) * inner_size;
  piece.extent = index + 1 == steps_ ? run.extent - start : step_;
  piece.size = piece.extent * inner_size;
  for (int i = cut_ + 1; outer > 0; ++i) {
    piece.offset.Add(runs_[i].stride, outer % runs_[i].extent);
    outer /= runs_[i].extent;
  }
  return piece;
}

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_PROBLEM_SPACE_H_
