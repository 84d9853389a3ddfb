// YOLOv8's output is [84, 8400]: for each anchor a box, then 80 class scores.
// This finds the confident anchors and their classes, without copying a score.

#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

#include "axisfold/reduce.h"
#include "model_output.h"

constexpr int64_t kRows = 84;
constexpr int64_t kAnchors = 8400;
constexpr float kThreshold = 3.5F;

using Detections = std::vector<std::pair<int64_t, int64_t>>;  // Anchor, class.

axisfold::Status Decode(const float* output, Detections* detections) {
  namespace function = axisfold::function;
  const auto scores =
      axisfold::TensorView(output, {kRows, kAnchors}).Sliced(0, {4});  // [4:]
  if (!scores.ok()) return scores.status();

  // Keep these between frames, and they keep their buffers.
  axisfold::Tensor best, classes, confident, anchors;
  AXISFOLD_RETURN_IF_ERROR(
      function::MaxWithIndex(*scores, &best, &classes, {0}));
  AXISFOLD_RETURN_IF_ERROR(
      function::SelectAbove(best, &confident, &anchors, kThreshold));

  for (int64_t i = 0; i < anchors.num_elements(); ++i) {
    const int64_t anchor = anchors.data<int64_t>()[i];
    detections->emplace_back(anchor, classes.data<int64_t>()[anchor]);
  }
  return {};
}

Detections DecodeNaively(const float* output) {
  Detections detections;
  for (int64_t anchor = 0; anchor < kAnchors; ++anchor) {
    const auto score = [&](int64_t c) {
      return output[(4 + c) * kAnchors + anchor];
    };
    int64_t best = 0;
    for (int64_t c = 1; c < kRows - 4; ++c) {
      if (score(c) > score(best)) best = c;
    }
    if (score(best) > kThreshold) detections.emplace_back(anchor, best);
  }
  return detections;
}

int main() {
  const std::vector<float> output = ModelOutput(kRows * kAnchors);
  Detections detections;
  if (const auto status = Decode(output.data(), &detections); !status.ok()) {
    std::fprintf(stderr, "%s\n", status.message());
    return 1;
  }
  const bool same = detections == DecodeNaively(output.data());
  std::printf("%zu detections, %s the naive loop\n", detections.size(),
              same ? "as in" : "UNLIKE");
  return same && !detections.empty() ? 0 : 1;
}
