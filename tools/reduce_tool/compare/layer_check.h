// One pair of tensors: brought to one shape, measured and judged.

#ifndef AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_LAYER_CHECK_H_
#define AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_LAYER_CHECK_H_

#include <optional>
#include <vector>

#include "axisfold/inspect.h"
#include "tools/reduce_tool/compare/pairing.h"
#include "tools/reduce_tool/compare/rules.h"
#include "tools/reduce_tool/input/mask.h"

namespace axisfold::tool {

enum class Verdict {
  kMatch,
  kDiffers,
  kShapesDiffer,
  kMissingInA,
  kMissingInB,
  kUnreadable
};

const char* NameOf(Verdict verdict);

struct LayerResult {
  struct Side {
    DType dtype;
    std::vector<int64_t> shape;
  };

  bool is_paired() const { return pair.is_whole(); }
  bool fails() const { return is_paired() && verdict != Verdict::kMatch; }
  // NaN if there is none.
  double sqnr_db() const { return found ? found->sqnr_db : NAN; }

  Pair pair;
  Verdict verdict = Verdict::kUnreadable;
  std::optional<Side> a = std::nullopt;  // Once transposed and sliced.
  std::optional<Side> b = std::nullopt;
  std::optional<Comparison> found =
      std::nullopt;  // Positions are in B's shape.
  std::optional<ClassAgreement> classes = std::nullopt;
  bool is_masked = false;
  // If the shapes differ, a --transpose that would make them agree.
  std::vector<int64_t> transposition = {};
};

// A pair, as the library takes it.
struct Operands {
  CompareOptions options() const {
    return {where ? &*where : nullptr, quantization};
  }

  Array a;
  Array b;
  std::optional<TensorView> where = std::nullopt;
  std::optional<Quantization> quantization = std::nullopt;
};

// Any thread may use it.
class LayerCheck {
 public:
  // These outlive it. `mask` may be null.
  LayerCheck(const TensorFile& a, const TensorFile& b,
             const ComparisonRules& rules, const Mask* mask)
      : a_(a), b_(b), rules_(rules), mask_(mask) {}

  StatusOr<LayerResult> Run(const Pair& pair, Executor& executor) const;

  // For a pair that Run has measured.
  StatusOr<Operands> Load(const Pair& pair, Executor& executor) const;

 private:
  StatusOr<Operands> Decode(const Pair& pair, Executor& executor) const;
  // Returns false, and says why in `result`, if the shapes differ.
  StatusOr<bool> Reconcile(Operands& operands, LayerResult& result) const;
  Status Measure(const Operands& operands, Executor& executor,
                 LayerResult& result) const;

  const TensorFile& a_;
  const TensorFile& b_;
  const ComparisonRules& rules_;
  const Mask* mask_;
};

}  // namespace axisfold::tool

#endif  // AXISFOLD_TOOLS_REDUCE_TOOL_COMPARE_LAYER_CHECK_H_
