// Greedy CTC decoding of an OCR model's [steps, symbols] output. Each row is
// read once, for both its best symbol and that symbol's score.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <utility>
#include <vector>

#include "axisfold/reduce.h"
#include "model_output.h"

constexpr int64_t kSteps = 40;
constexpr int64_t kSymbols = 6625;
constexpr int64_t kBlank = 0;

using Text = std::vector<std::pair<int64_t, float>>;  // Symbol, score.

// Drops repeats, then blanks.
Text Collapse(const int64_t* symbols, const float* scores) {
  Text text;
  for (int64_t t = 0; t < kSteps; ++t) {
    if (symbols[t] != kBlank && (t == 0 || symbols[t] != symbols[t - 1])) {
      text.emplace_back(symbols[t], scores[t]);
    }
  }
  return text;
}

axisfold::StatusOr<Text> Decode(const float* output) {
  float scores[kSteps];
  int64_t symbols[kSteps];
  AXISFOLD_RETURN_IF_ERROR(axisfold::function::MaxWithIndex(
      {output, {kSteps, kSymbols}},
      axisfold::MutableTensorView(scores, {kSteps}),
      axisfold::MutableTensorView(symbols, {kSteps}), {-1}));
  return Collapse(symbols, scores);
}

Text DecodeNaively(const float* output) {
  float scores[kSteps];
  int64_t symbols[kSteps];
  for (int64_t t = 0; t < kSteps; ++t) {
    const float* row = output + t * kSymbols;
    symbols[t] = std::max_element(row, row + kSymbols) - row;
    scores[t] = row[symbols[t]];
  }
  return Collapse(symbols, scores);
}

int main() {
  const std::vector<float> output = ModelOutput(kSteps * kSymbols);
  const axisfold::StatusOr<Text> text = Decode(output.data());
  if (!text.ok()) {
    std::fprintf(stderr, "%s\n", text.status().message());
    return 1;
  }
  const bool same = *text == DecodeNaively(output.data());
  std::printf("%zu symbols, %s the naive loop\n", text->size(),
              same ? "as in" : "UNLIKE");
  return same ? 0 : 1;
}
