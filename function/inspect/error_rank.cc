#include "function/inspect/error_rank.h"

#include <algorithm>

#include "sdk/error.h"

namespace axisfold::internal {
namespace {

// For each task of a walk, so that all of them keep 32 MiB at most.
constexpr size_t kMaxKept = 1 << 14;
// How far a bracket reaches, in standard deviations of a rank in the sample.
constexpr double kReach = 3;

double Ranked(std::vector<double>& values, int64_t rank) {
  std::nth_element(values.begin(), values.begin() + rank, values.end(),
                   std::greater());
  return values[rank];
}

void KeepOneOf(int64_t every, std::vector<double>& values) {
  size_t count = 0;
  for (size_t i = 0; i < values.size(); i += every) values[count++] = values[i];
  values.resize(count);
}

}  // namespace

Bracket Bracket::Around(double share, std::vector<double>& sample) {
  const double size = sample.size();
  const double rank = share * size;
  const double margin = kReach * std::sqrt(rank * (1 - share)) + 2;
  const size_t needed = std::min(rank + margin + 1, size);
  std::partial_sort(sample.begin(), sample.begin() + needed, sample.end(),
                    std::greater());
  Bracket bracket;
  if (rank - margin >= 0) bracket.high = sample[rank - margin];
  if (rank + margin < size) bracket.low = sample[needed - 1];
  return bracket;
}

void ErrorTally::Add(const double* errors, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    if (errors[i] >= bracket_.high) {
      ++(errors[i] > bracket_.high ? above_ : at_high_);
    } else if (errors[i] == bracket_.low) {
      ++at_low_;
    } else if ((inside_++ & (spacing_ - 1)) == 0) {
      kept_.push_back(errors[i]);
      if (kept_.size() < kMaxKept) continue;
      KeepOneOf(2, kept_);
      spacing_ *= 2;
    }
  }
}

void ErrorTally::Merge(const ErrorTally& other) {
  above_ += other.above_;
  at_high_ += other.at_high_;
  inside_ += other.inside_;
  at_low_ += other.at_low_;
  if (other.spacing_ > spacing_) {
    KeepOneOf(other.spacing_ / spacing_, kept_);
    spacing_ = other.spacing_;
  }
  for (size_t i = 0; i < other.kept_.size(); i += spacing_ / other.spacing_) {
    kept_.push_back(other.kept_[i]);
  }
}

StatusOr<double> ErrorTally::Find(int64_t rank, const Pass& pass) {
  for (Bracket known;;) {
    const int64_t rank_inside = rank - above_ - at_high_;
    Bracket next;
    if (rank < above_) {
      known.low = bracket_.high;
    } else if (rank_inside < 0) {
      return bracket_.high;
    } else if (rank_inside < inside_) {
      if (spacing_ == 1) return Ranked(kept_, rank_inside);
      known = bracket_;
      next = Bracket::Around(static_cast<double>(rank_inside) / inside_, kept_);
    } else if (rank_inside < inside_ + at_low_ || bracket_.low == 0) {
      return bracket_.low;
    } else {
      known.high = bracket_.low;
    }
    // Each round narrows what is known, unless someone writes to the input.
    if (known.low >= known.high) {
      return InvalidArgument("the input changed while it was being read");
    }
    StatusOr<ErrorTally> tally =
        pass({std::max(next.low, known.low), std::min(next.high, known.high)});
    if (!tally.ok()) return tally.status();
    *this = *std::move(tally);
  }
}

}  // namespace axisfold::internal
