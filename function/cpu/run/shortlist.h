// The best k keys seen so far, with their indices. A key is looked at only if
// it reaches a floor, which rises as the list fills.

#ifndef AXISFOLD_FUNCTION_CPU_RUN_SHORTLIST_H_
#define AXISFOLD_FUNCTION_CPU_RUN_SHORTLIST_H_

#include <algorithm>
#include <cstdint>
#include <limits>

#include "function/cpu/ops/rank.h"

namespace axisfold::internal {

// Lists this short are ordered by counting, which has no branch to mispredict.
inline constexpr int64_t kMaxCountedList = 128;

template <typename Key>
class Shortlist {
 public:
  static constexpr Key kBottom = std::numeric_limits<Key>::min();
  static constexpr Key kTop = std::numeric_limits<Key>::max();

  // The storage has room for 2k candidates and a tile's, or for a whole row's.
  Shortlist(const Ranking<Key>& ranking, int64_t k, Candidate* storage)
      : ranking_(ranking), k_(k), candidates_(storage) {}

  // Raises the floor from keys that may come later. Left-out keys are kBottom.
  void Preview(const Key* keys, int64_t count) {
    floor_ = std::max(floor_, ranking_.lower_bound(keys, count, k_));
  }

  // Lists the positions of the keys that may get in, and returns how many. They
  // are the largest, and among equals they ascend. `included` may be null.
  int64_t Sift(const Key* keys, const uint8_t* included, int64_t count,
               uint16_t* positions) {
    const int64_t usual = 4 * k_ + 32;
    const auto find = [&](Key least, Key most, int64_t enough, int64_t known) {
      return ranking_.find_between(keys, count, least, most, enough,
                                   positions + known);
    };
    if (floor_ != kBottom) {
      if (const int64_t found = find(floor_, kTop, usual, 0); found <= usual)
        return found;
    }
    Preview(keys, count);
    if (const int64_t found = find(floor_, kTop, usual, 0); found <= usual)
      return found;
    // Many keys may tie on the floor, and only the first k of those can count.
    const int64_t above = floor_ == kTop ? 0 : find(floor_ + 1, kTop, count, 0);
    const bool all_included = included == nullptr || floor_ != kBottom;
    const int64_t ties = find(floor_, floor_, all_included ? k_ : count, above);
    return above + (all_included ? std::min(ties, k_) : ties);
  }

  // `index_of(position)` must ascend, also from call to call.
  template <typename IndexOf>
  void Add(const Key* keys, const uint8_t* included, int64_t count,
           const IndexOf& index_of) {
    uint16_t positions[kMaxRankingElements + kMaxLanes];
    const int64_t found = Sift(keys, included, count, positions);
    Candidate* next = candidates_ + size_;
    for (int64_t i = 0; i < found; ++i) {
      const int64_t at = positions[i];
      if (included == nullptr || included[at] != 0)
        *next++ = {keys[at], index_of(at)};
    }
    size_ = next - candidates_;
  }

  // Makes room for another Add. Returns false if no later key can get in.
  bool Prune() {
    if (size_ < 2 * k_) return true;
    KeepBest();
    const auto worst = static_cast<Key>(candidates_[k_ - 1].key);
    if (worst == kTop) return false;
    floor_ = std::max<Key>(floor_, worst + 1);
    return true;
  }

  // Leaves the best k, or all there are, in order. Returns how many.
  int64_t Sort() {
    if (size_ <= kMaxCountedList && !pruned_) {
      SortByCounting();
    } else {
      KeepBest();
      std::sort(candidates_, candidates_ + size_);
    }
    return std::min(size_, k_);
  }

 private:
  void KeepBest() {
    if (size_ <= k_) return;
    std::nth_element(candidates_, candidates_ + k_ - 1, candidates_ + size_);
    size_ = k_;
    pruned_ = true;
  }

  // Stable, so it needs equal keys in the order that they came.
  void SortByCounting() {
    Candidate unsorted[kMaxCountedList];
    Key keys[kMaxCountedList + kMaxLanes];
    Key ranks[kMaxCountedList + kMaxLanes];
    for (int64_t i = 0; i < size_; ++i) {
      unsorted[i] = candidates_[i];
      keys[i] = static_cast<Key>(candidates_[i].key);
    }
    ranking_.count_ranks(keys, size_, ranks);
    for (int64_t i = 0; i < size_; ++i) candidates_[ranks[i]] = unsorted[i];
  }

  const Ranking<Key>& ranking_;
  const int64_t k_;
  Candidate* const candidates_;
  int64_t size_ = 0;
  Key floor_ = kBottom;
  bool pruned_ = false;
};

}  // namespace axisfold::internal

#endif  // AXISFOLD_FUNCTION_CPU_RUN_SHORTLIST_H_
