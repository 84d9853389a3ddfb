#include "function/inspect/huge_values.h"

#include <algorithm>
#include <cmath>

namespace axisfold::internal {
namespace {

// 8192, below the smallest fill value in common use: -10000 in bfloat16.
constexpr int kFirstExponent = 13;
constexpr double kLeastHuge = 1 << kFirstExponent;
constexpr int kLastBand = 63;
constexpr double kLeastGap = 16;
// A negative fill value is added to scores, or is the lowest of its type, and
// those of bfloat16 and float32 are this close. A positive one must be equal.
constexpr double kAgreement = 0x1p-7;

int BandOf(double magnitude) {
  const int exponent =
      static_cast<int>(BitsAs<uint64_t>(magnitude) >> 52) - 1023;
  return std::min((exponent - kFirstExponent) / 2, kLastBand);
}

double StartOf(int band) { return std::ldexp(kLeastHuge, 2 * band); }

int Highest(uint64_t bands) { return kLastBand - __builtin_clzll(bands); }

}  // namespace

void MagnitudeSurvey::Add(const Pairs& pairs, int64_t count, double largest) {
  if (largest < kLeastHuge) {
    largest_ordinary_ = std::max(largest_ordinary_, largest);
    return;
  }
  MagnitudeSurvey tile;
  for (const double* values : {pairs.x, pairs.reference}) {
    for (int64_t i = 0; i < count; ++i) {
      const double magnitude = std::abs(values[i]);
      if (magnitude < kLeastHuge) {
        tile.largest_ordinary_ = std::max(tile.largest_ordinary_, magnitude);
      } else {
        tile.bands_ |= uint64_t{1} << BandOf(magnitude);
      }
    }
  }
  Merge(tile);
}

void MagnitudeSurvey::Merge(const MagnitudeSurvey& other) {
  largest_ordinary_ = std::max(largest_ordinary_, other.largest_ordinary_);
  bands_ |= other.bands_;
}

// From the top down, since masks that are added give several levels.
std::optional<double> MagnitudeSurvey::FindCutoff() const {
  std::optional<double> cutoff;
  for (uint64_t rest = bands_; rest != 0;) {
    int band = Highest(rest);
    // A level may lie across the edge of two bands.
    if (band > 0 && (rest >> (band - 1) & 1) != 0) --band;
    rest &= (uint64_t{1} << band) - 1;
    const double below =
        rest != 0 ? StartOf(Highest(rest) + 1) : largest_ordinary_;
    if (below == 0 || below * kLeastGap > StartOf(band)) break;
    cutoff = StartOf(band);
  }
  return cutoff;
}

void LeaveOutHugePairs(double cutoff, Pairs& pairs, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const double a = pairs.x[i];
    const double b = pairs.reference[i];
    const bool huge =
        std::abs(b) >= cutoff && (a == b || std::abs(a - b) <= kAgreement * -b);
    pairs.x[i] = huge ? NAN : a;
    pairs.reference[i] = huge ? NAN : b;
  }
}

}  // namespace axisfold::internal
