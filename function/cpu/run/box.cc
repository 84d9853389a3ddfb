#include "function/cpu/run/box.h"

#include <cstdlib>
#include <utility>

namespace axisfold::internal {
namespace {

constexpr int kNoLoop = -1;
constexpr Loop kOnce{1, 0, 0};

}  // namespace

void Box::Add(const Loop& loop) {
  if (loop.extent == 1) return;
  if (rank_ > 0) {
    Loop& last = loops_[rank_ - 1];
    if (loop.source_stride == last.source_stride * last.extent &&
        loop.target_stride == last.target_stride * last.extent) {
      last.extent *= loop.extent;
      return;
    }
  }
  loops_[rank_++] = loop;
}

void Box::Add(const Space& space, const Piece& piece, int64_t Offsets::*operand,
              int64_t scale, int64_t stride) {
  for (int i = 0; i <= space.cut(); ++i) {
    const Run& run = space.run(i);
    const int64_t extent = space.extent(piece, i);
    Add({extent, run.stride.*operand * scale, stride});
    stride *= extent;
  }
}

void Box::Reverse() {
  for (int i = 0; i < rank_; ++i) {
    std::swap(loops_[i].source_stride, loops_[i].target_stride);
  }
}

template <typename Body>
void Box::ForEachOuter(int a, int b, const std::byte* source, std::byte* target,
                       const Body& body) const {
  struct Counter {
    const Loop* loop;
    int64_t done;
  } outer[kMaxRank + 2];
  int depth = 0;
  for (int i = 0; i < rank_; ++i) {
    if (i != a && i != b) outer[depth++] = {&loops_[i], 0};
  }
  for (;;) {
    body(source, target);
    int i = 0;
    for (; i < depth && outer[i].done + 1 == outer[i].loop->extent; ++i) {
      source -= outer[i].done * outer[i].loop->source_stride;
      target -= outer[i].done * outer[i].loop->target_stride;
      outer[i].done = 0;
    }
    if (i == depth) return;
    ++outer[i].done;
    source += outer[i].loop->source_stride;
    target += outer[i].loop->target_stride;
  }
}

int Box::LongestLoop(int except) const {
  int longest = kNoLoop;
  for (int i = 0; i < rank_; ++i) {
    if (i != except &&
        (longest == kNoLoop || loops_[i].extent > loops_[longest].extent)) {
      longest = i;
    }
  }
  return longest;
}

int Box::NextLoop(int inner) const {
  int next = LongestLoop(inner);
  for (int i = 0; i < rank_; ++i) {
    if (i != inner && loops_[i].extent * loops_[inner].extent >= 64 &&
        std::abs(loops_[i].source_stride) <
            std::abs(loops_[next].source_stride)) {
      next = i;
    }
  }
  return next;
}

void Box::Copy(int size, const std::byte* source, const std::byte* source_end,
               std::byte* target) const {
  // A short, dense line moves as one wide element.
  if (rank_ > 1 && loops_[0].source_stride == size &&
      loops_[0].target_stride == size) {
    if (const int64_t bytes = loops_[0].extent * size;
        bytes == 2 || bytes == 4 || bytes == 8) {
      Box lines;
      for (int i = 1; i < rank_; ++i) lines.Add(loops_[i]);
      return lines.Copy(static_cast<int>(bytes), source, source_end, target);
    }
  }
  int dense_in_source = kNoLoop;
  int dense_in_target = kNoLoop;
  for (int i = 0; i < rank_; ++i) {
    if (loops_[i].source_stride == size) dense_in_source = i;
    if (loops_[i].target_stride == size) dense_in_target = i;
  }
  const auto loop_at = [&](int i) { return i == kNoLoop ? kOnce : loops_[i]; };

  // A mover takes two loops. It does best with the dense ones, unless they are
  // so short that the calls would cost more than the moving.
  int inner = dense_in_target;
  int outer = dense_in_source;
  if (inner == kNoLoop ||
      (inner != outer && (loops_[inner].extent * loop_at(outer).extent < 32 ||
                          (outer == kNoLoop && loops_[inner].extent < 8)))) {
    inner = LongestLoop(kNoLoop);
    outer = kNoLoop;
  }
  if (outer == kNoLoop || outer == inner) outer = NextLoop(inner);

  const Move move{loop_at(inner), loop_at(outer), size, source_end};
  const Mover mover = FindMover(move);
  ForEachOuter(
      inner, outer, source, target,
      [&](const std::byte* from, std::byte* to) { mover(move, from, to); });
}

void Box::ConvertLines(Converter convert, const std::byte* source,
                       std::byte* target) const {
  ForEachOuter(0, kNoLoop, source, target,
               [&](const std::byte* from, std::byte* to) {
                 convert(from, to, loops_[0].extent);
               });
}

}  // namespace axisfold::internal
