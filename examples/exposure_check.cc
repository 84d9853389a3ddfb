// Checks the exposure of each channel of a camera frame with a reducer of our
// own: the share of pixels that are neither nearly black nor nearly white.

#include <axisfold/reducer.h>

#include <cstdint>
#include <cstdio>
#include <vector>

namespace {

struct ShareWithin {
  using State = int32_t;
  State Identity() const { return 0; }
  State Step(State count, uint8_t x) const {
    return count + ((x > low) & (x < high));
  }
  State Merge(State a, State b) const { return a + b; }
  float Finish(State count, int64_t pixels) const {
    return static_cast<float>(count) / static_cast<float>(pixels);
  }

  uint8_t low;
  uint8_t high;
};

}  // namespace

int main() {
  // An RGB frame whose red channel is blown out in its upper quarter.
  constexpr int64_t kHeight = 480;
  constexpr int64_t kWidth = 640;
  std::vector<uint8_t> pixels(kHeight * kWidth * 3, 128);
  for (int64_t i = 0; i < kHeight / 4 * kWidth; ++i) pixels[3 * i] = 255;

  axisfold::Tensor shares;
  const axisfold::Status status = axisfold::function::ReduceWith<uint8_t>(
      ShareWithin{5, 250}, {pixels.data(), {kHeight, kWidth, 3}}, &shares,
      {0, 1});
  if (!status.ok()) {
    std::fprintf(stderr, "%s\n", status.message());
    return 1;
  }
  const float* share = shares.data<float>();
  std::printf("well exposed: red %.2f, green %.2f, blue %.2f\n", share[0],
              share[1], share[2]);
}
