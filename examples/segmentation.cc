// From [classes, height, width] logits to a label and a probability per pixel,
// with no transpose. The plans are made once; a frame allocates nothing.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "axisfold/reduce_plan.h"
#include "axisfold/thread_pool.h"
#include "model_output.h"

constexpr int64_t kClasses = 19;
constexpr int64_t kHeight = 128;
constexpr int64_t kWidth = 256;
constexpr int64_t kPixels = kHeight * kWidth;

axisfold::Status Segment(const float* frame, uint8_t* labels, float* scores) {
  using axisfold::ReduceOp;
  using axisfold::ReducePlan;
  const axisfold::TensorView logits(frame, {kClasses, kHeight, kWidth});
  const axisfold::Dims image = {kHeight, kWidth};

  // Once, at start-up.
  axisfold::ReduceDescriptor best_class{ReduceOp::kMaxWithIndex, {0}};
  best_class.index_dtype = axisfold::DType::kUInt8;
  const auto best = ReducePlan::Create(best_class, logits.spec());
  if (!best.ok()) return best.status();
  const auto total =
      ReducePlan::Create({ReduceOp::kLogSumExp, {0}}, logits.spec());
  if (!total.ok()) return total.status();
  std::vector<float> log_totals(kPixels);
  axisfold::Workspace workspace;
  axisfold::ThreadPool pool;
  const axisfold::RunContext context{&workspace, &pool};

  // For each frame.
  AXISFOLD_RETURN_IF_ERROR(
      best->Run(logits, {scores, image}, {labels, image}, context));
  AXISFOLD_RETURN_IF_ERROR(
      total->Run(logits, {log_totals.data(), image}, context));
  for (int64_t i = 0; i < kPixels; ++i) {
    scores[i] = std::exp(scores[i] - log_totals[i]);
  }
  return {};
}

bool MatchesNaiveLoop(const float* pixel, uint8_t label, float score) {
  int64_t best = 0;
  double total = 0;
  for (int64_t c = 0; c < kClasses; ++c) {
    if (pixel[c * kPixels] > pixel[best * kPixels]) best = c;
    total += std::exp(pixel[c * kPixels]);
  }
  const double probability = std::exp(pixel[best * kPixels]) / total;
  return label == best && std::abs(score - probability) < 1e-5;
}

int main() {
  const std::vector<float> logits = ModelOutput(kClasses * kPixels);
  std::vector<uint8_t> labels(kPixels);
  std::vector<float> scores(kPixels);
  const auto status = Segment(logits.data(), labels.data(), scores.data());
  if (!status.ok()) {
    std::fprintf(stderr, "%s\n", status.message());
    return 1;
  }
  int wrong = 0;
  for (int64_t i = 0; i < kPixels; ++i) {
    wrong += !MatchesNaiveLoop(&logits[i], labels[i], scores[i]);
  }
  std::printf("%zu pixels, %d unlike the naive loop\n", labels.size(), wrong);
  return wrong == 0 ? 0 : 1;
}
