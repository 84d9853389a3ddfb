#include "function/cpu/run/box.h"

#include <cstdlib>
#include <utility>

namespace axisfold::internal {
namespace {

constexpr int kNoSide = -1;
constexpr Stepping kOnce{1, 0, 0};

}  // namespace

void Box::Add(const Stepping& side) {
  if (side.extent == 1) return;
  if (rank_ > 0) {
    Stepping& last = sides_[rank_ - 1];
    if (side.source_stride == last.source_stride * last.extent &&
        side.target_stride == last.target_stride * last.extent) {
      last.extent *= side.extent;
      return;
    }
  }
  sides_[rank_++] = side;
}

void Box::Add(const Partition& space, const Piece& piece, Operand operand,
              int64_t scale, int64_t stride) {
  for (int i = 0; i <= space.cut(); ++i) {
    const int64_t extent = space.extent(piece, i);
    Add({extent, space.axis(i).stride[operand] * scale, stride});
    stride *= extent;
  }
}

void Box::Reverse() {
  for (int i = 0; i < rank_; ++i) {
    std::swap(sides_[i].source_stride, sides_[i].target_stride);
  }
}

template <typename Body>
void Box::ForEachOuter(int a, int b, const std::byte* source, std::byte* target,
                       const Body& body) const {
  struct Counter {
    const Stepping* side;
    int64_t done;
  } outer[kMaxRank + 2];
  int depth = 0;
  for (int i = 0; i < rank_; ++i) {
    if (i != a && i != b) outer[depth++] = {&sides_[i], 0};
  }
  for (;;) {
    body(source, target);
    int i = 0;
    for (; i < depth && outer[i].done + 1 == outer[i].side->extent; ++i) {
      source -= outer[i].done * outer[i].side->source_stride;
      target -= outer[i].done * outer[i].side->target_stride;
      outer[i].done = 0;
    }
    if (i == depth) return;
    ++outer[i].done;
    source += outer[i].side->source_stride;
    target += outer[i].side->target_stride;
  }
}

int Box::LongestSide(int except) const {
  int longest = kNoSide;
  for (int i = 0; i < rank_; ++i) {
    if (i != except &&
        (longest == kNoSide || sides_[i].extent > sides_[longest].extent)) {
      longest = i;
    }
  }
  return longest;
}

int Box::NextSide(int inner) const {
  int next = LongestSide(inner);
  for (int i = 0; i < rank_; ++i) {
    if (i != inner && sides_[i].extent * sides_[inner].extent >= 64 &&
        std::abs(sides_[i].source_stride) <
            std::abs(sides_[next].source_stride)) {
      next = i;
    }
  }
  return next;
}

void Box::Copy(int size, const std::byte* source, const std::byte* source_end,
               std::byte* target) const {
  // A short, dense line moves as one wide element.
  if (rank_ > 1 && sides_[0].source_stride == size &&
      sides_[0].target_stride == size) {
    if (const int64_t bytes = sides_[0].extent * size;
        bytes == 2 || bytes == 4 || bytes == 8) {
      Box lines;
      for (int i = 1; i < rank_; ++i) lines.Add(sides_[i]);
      return lines.Copy(static_cast<int>(bytes), source, source_end, target);
    }
  }
  int dense_in_source = kNoSide;
  int dense_in_target = kNoSide;
  for (int i = 0; i < rank_; ++i) {
    if (sides_[i].source_stride == size) dense_in_source = i;
    if (sides_[i].target_stride == size) dense_in_target = i;
  }
  const auto side_at = [&](int i) { return i == kNoSide ? kOnce : sides_[i]; };

  // A mover takes two sides. It does best with the dense ones, unless they are
  // so short that the calls would cost more than the moving.
  int inner = dense_in_target;
  int outer = dense_in_source;
  if (inner == kNoSide ||
      (inner != outer && (sides_[inner].extent * side_at(outer).extent < 32 ||
                          (outer == kNoSide && sides_[inner].extent < 8)))) {
    inner = LongestSide(kNoSide);
    outer = kNoSide;
  }
  if (outer == kNoSide || outer == inner) outer = NextSide(inner);

  const Move move{side_at(inner), side_at(outer), size, source_end};
  const Mover mover = FindMover(move);
  ForEachOuter(
      inner, outer, source, target,
      [&](const std::byte* from, std::byte* to) { mover(move, from, to); });
}

void Box::ConvertLines(Converter convert, const std::byte* source,
                       std::byte* target) const {
  ForEachOuter(0, kNoSide, source, target,
               [&](const std::byte* from, std::byte* to) {
                 convert(from, to, sides_[0].extent);
               });
}

}  // namespace axisfold::internal
