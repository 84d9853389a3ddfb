#include "tools/reduce_tool/compare/overview.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>

#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

using Layers = std::vector<LayerResult>;

// A drop is measured from the lowest of this many layers with an error. A graph
// has side branches of high SQNR, such as the variance within a layer norm, and
// coming back from one is no drop.
constexpr size_t kLayersLookedBack = 8;
// A drop from exact layers is infinite, and the first rounding error would
// always be the largest. So it counts from an ordinary SQNR for 8 bits, and at
// least as twice the noise.
constexpr double kExactDb = 40;
constexpr double kLeastFirstDropDb = 3;
constexpr size_t kMaxShapeHints = 4;

template <typename Predicate>
int64_t CountOf(const Layers& layers, const Predicate& holds) {
  return std::count_if(layers.begin(), layers.end(), holds);
}

int64_t CountOf(const Layers& layers, Verdict verdict) {
  return CountOf(layers, [&](const LayerResult& layer) {
    return layer.verdict == verdict;
  });
}

std::string Counted(int64_t count, const char* one, const char* several) {
  return std::to_string(count) + " " + (count == 1 ? one : several);
}

std::string NameOf(const LayerResult& layer) {
  return Printable(*layer.pair.name);
}

std::string Decibels(const LayerResult& layer) {
  return FormatBrief(layer.sqnr_db(), "%.1f dB");
}

// A sentence for each permutation that would help, and one for the rest.
void AddShapeHints(const Layers& layers, std::vector<std::string>& sentences) {
  std::map<std::vector<int64_t>, int64_t> counts;
  std::vector<const LayerResult*> examples;
  for (const LayerResult& layer : layers) {
    if (layer.verdict == Verdict::kShapesDiffer &&
        counts[layer.transposition]++ == 0) {
      examples.push_back(&layer);
    }
  }
  examples.resize(std::min(examples.size(), kMaxShapeHints));
  for (const LayerResult* layer : examples) {
    std::string text = NameOf(*layer) + " has shape " +
                       FormatDims(layer->a->shape, Format::kText) +
                       " in A and " +
                       FormatDims(layer->b->shape, Format::kText) + " in B";
    std::vector<std::string> axes;
    for (const int64_t axis : layer->transposition) {
      axes.push_back(std::to_string(axis));
    }
    if (!axes.empty()) {
      text += ", a permutation: try --transpose=" + Join(axes, ",");
    }
    if (const int64_t more = counts[layer->transposition] - 1; more > 0) {
      text += " (and " + std::to_string(more) + " more like it)";
    }
    sentences.push_back(text);
  }
}

std::string Tally(const Layers& layers, int64_t num_skipped) {
  const int64_t matching = CountOf(layers, Verdict::kMatch);
  std::string text = std::to_string(matching) + " of " +
                     Counted(layers.size(), "tensor matches", "tensors match");
  if (matching == static_cast<int64_t>(layers.size()) && num_skipped == 0) {
    return text;
  }

  const int64_t differing = CountOf(layers, Verdict::kDiffers) +
                            CountOf(layers, Verdict::kShapesDiffer);
  text += ", " + Counted(differing, "differs", "differ");
  if (const int64_t unreadable = CountOf(layers, Verdict::kUnreadable);
      unreadable > 0) {
    text += ", " + Counted(unreadable, "is unreadable", "are unreadable");
  }
  if (num_skipped > 0) {
    return text + "; " +
           Counted(num_skipped, "unpaired is skipped", "unpaired are skipped");
  }
  const int64_t only_a = CountOf(layers, Verdict::kMissingInB);
  const int64_t only_b = CountOf(layers, Verdict::kMissingInA);
  text += ", " + Counted(only_a + only_b, "is unpaired", "are unpaired");
  if (only_a + only_b == 0) return text;
  return text + " (" + std::to_string(only_a) + " only in A, " +
         std::to_string(only_b) +
         " only in B), which is a failure without --skip_unpaired";
}

std::string WhyItFails(const LayerResult& layer) {
  if (!layer.found) return NameOf(layer.verdict);
  if (const int64_t count = layer.found->nonfinite_mismatch_count; count > 0) {
    return Counted(count, "NaN or infinity", "NaNs or infinities");
  }
  return "cosine " + FormatBrief(layer.found->cosine, "%.6f") + ", SQNR " +
         Decibels(layer);
}

}  // namespace

Overview::Overview(const Layers& layers, std::string order, int64_t num_skipped)
    : layers(layers), order(std::move(order)), num_skipped(num_skipped) {
  const auto is_lower = [](const LayerResult* a, const LayerResult* b) {
    return a->sqnr_db() < b->sqnr_db();
  };
  std::deque<const LayerResult*> recent;
  bool follows_exact = false;
  double largest = 0;
  for (const LayerResult& layer : layers) {
    if (first_failure == nullptr && layer.fails()) first_failure = &layer;
    follows_exact |= layer.sqnr_db() == HUGE_VAL;
    if (!std::isfinite(layer.sqnr_db())) continue;
    const LayerResult* lowest = nullptr;
    double drop = layer.fails() ? kLeastFirstDropDb : 0;
    if (!recent.empty()) {
      lowest = *std::min_element(recent.begin(), recent.end(), is_lower);
      drop = lowest->sqnr_db() - layer.sqnr_db();
    } else if (follows_exact) {
      drop = std::max(kExactDb - layer.sqnr_db(), kLeastFirstDropDb);
    }
    if (drop > largest) {
      largest = drop;
      after_drop = &layer;
      before_drop = lowest;
    }
    recent.push_back(&layer);
    if (recent.size() > kLayersLookedBack) recent.pop_front();
  }
}

std::vector<std::string> Overview::Sentences() const {
  std::vector<std::string> sentences;
  AddShapeHints(layers, sentences);
  const int64_t with_huge = CountOf(layers, [](const LayerResult& layer) {
    return layer.found && layer.found->huge_count > 0;
  });
  if (with_huge > 0) {
    sentences.push_back("In " + Counted(with_huge, "tensor", "tensors") +
                        ", cosine and SQNR leave out huge values that both "
                        "sides share, such as a mask's");
  }
  if (layers.size() + num_skipped == 1) return sentences;

  if (const int64_t masked =
          CountOf(layers, std::mem_fn(&LayerResult::is_masked));
      masked > 0) {
    sentences.push_back("The mask fits " +
                        Counted(masked, "tensor", "tensors") +
                        "; any others are compared whole");
  }
  sentences.push_back("Layers are ordered " + order);
  sentences.push_back(Tally(layers, num_skipped));
  if (first_failure != nullptr) {
    sentences.push_back("First to fail: " + NameOf(*first_failure) + " (" +
                        WhyItFails(*first_failure) + ")");
  }
  if (after_drop != nullptr) {
    sentences.push_back(
        "Largest drop: " + NameOf(*after_drop) + " (SQNR " +
        Decibels(*after_drop) + ", after " +
        (before_drop != nullptr ? Decibels(*before_drop) : "no error") + ")");
  }
  return sentences;
}

}  // namespace axisfold::tool
