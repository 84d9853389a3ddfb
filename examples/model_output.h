// Stands in for a model in these examples.

#ifndef AXISFOLD_EXAMPLES_MODEL_OUTPUT_H_
#define AXISFOLD_EXAMPLES_MODEL_OUTPUT_H_

#include <cstdint>
#include <random>
#include <vector>

// The same logits on every run.
inline std::vector<float> ModelOutput(int64_t size) {
  std::mt19937 random;
  std::normal_distribution<float> logit;
  std::vector<float> output(size);
  for (float& value : output) value = logit(random);
  return output;
}

#endif  // AXISFOLD_EXAMPLES_MODEL_OUTPUT_H_
