#include "tools/reduce_tool/compare/layer_check.h"

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/flags.h"

namespace axisfold::tool {
namespace {

LayerResult::Side SideOf(const TensorView& view) {
  return {view.dtype(), {view.shape().begin(), view.shape().end()}};
}

void GiveShapeIfFlatDump(const Dims& shape, Array& array) {
  const TensorSpec spec(array.view.dtype(), shape);
  if (array.is_flat_dump && spec.num_elements() == array.view.num_elements()) {
    array.view = {array.view.data(), spec};
  }
}

// The shape that `order` turns into `shape`.
Dims Untransposed(const Dims& shape, const Dims& order) {
  Dims original = shape;
  for (int i = 0; i < order.size(); ++i) {
    original[(order[i] + order.size()) % order.size()] = shape[i];
  }
  return original;
}

// Nothing, if they are numbers or cannot be told apart.
std::optional<Verdict> JudgeOpaque(const std::optional<Opaque>& a,
                                   const std::optional<Opaque>& b) {
  if (a && b && a->layout == b->layout && a->bytes == b->bytes) {
    return Verdict::kMatch;
  }
  if ((a && a->is_text) || (b && b->is_text)) return Verdict::kDiffers;
  return std::nullopt;
}

}  // namespace

const char* NameOf(Verdict verdict) {
  constexpr const char* kNames[] = {"match",         "differs",
                                    "shapes differ", "missing in A",
                                    "missing in B",  "unreadable"};
  return kNames[static_cast<int>(verdict)];
}

StatusOr<Operands> LayerCheck::Decode(const Pair& pair,
                                      Executor& executor) const {
  AXISFOLD_ASSIGN_OR_RETURN(Array a, a_.Decode(*pair.a, executor));
  AXISFOLD_ASSIGN_OR_RETURN(Array b, b_.Decode(*pair.b, executor));
  return Operands{std::move(a), std::move(b)};
}

StatusOr<bool> LayerCheck::Reconcile(Operands& operands,
                                     LayerResult& result) const {
  TensorView& a = operands.a.view;
  TensorView& b = operands.b.view;
  const auto permutes = [&](const TensorView& view) {
    return rules_.transposition && rules_.transposition->size() == view.rank();
  };
  GiveShapeIfFlatDump(
      permutes(b) ? Untransposed(b.shape(), *rules_.transposition) : b.shape(),
      operands.a);
  const Dims stored_shape = a.shape();
  if (permutes(a)) {
    NoteEffect("transpose");
    AXISFOLD_ASSIGN_OR_RETURN(a, a.Transposed(*rules_.transposition));
  }
  GiveShapeIfFlatDump(a.shape(), operands.b);
  const std::optional<Dims> transposition =
      FindTransposition(stored_shape, b.shape());

  // A slice must mean the same on both sides.
  if (a_.is_sliced()) a = MatchShape(a, b.shape()).value_or(a);
  AXISFOLD_ASSIGN_OR_RETURN(a, a_.Sliced(*result.pair.a, operands.a));
  AXISFOLD_ASSIGN_OR_RETURN(b, b_.Sliced(*result.pair.b, operands.b));
  result.a = SideOf(a);
  result.b = SideOf(b);

  // Among layers, integers on both sides are indices or shapes.
  const bool is_integer = !IsFloat(a.dtype()) && a.dtype() != DType::kBool;
  const bool among_layers = a_.is_archive() && b_.is_archive();
  if (rules_.quantization && is_integer &&
      (IsFloat(b.dtype()) || !among_layers)) {
    NoteEffect("scale");
    operands.quantization = rules_.quantization;
  }
  if (mask_ != nullptr) operands.where = mask_->FittedTo(b.shape());
  if (operands.where) NoteEffect("where");

  const std::optional<TensorView> matched = MatchShape(a, b.shape());
  if (matched) {
    a = *matched;
    return true;
  }
  if (transposition) {
    result.transposition.assign(transposition->begin(), transposition->end());
  }
  NoteEffect("axes");  // It is the shapes that are at fault.
  return false;
}

Status LayerCheck::Measure(const Operands& operands, Executor& executor,
                           LayerResult& result) const {
  const TensorView& a = operands.a.view;
  const TensorView& b = operands.b.view;
  AXISFOLD_ASSIGN_OR_RETURN(
      const Comparison found,
      Compare(a, b, rules_.tolerance, &executor, operands.options()));
  result.found = found;
  result.is_masked = operands.where.has_value();
  result.verdict =
      Matches(found, rules_.thresholds) ? Verdict::kMatch : Verdict::kDiffers;
  if (!rules_.class_axes) return {};
  const StatusOr<ClassAgreement> classes =
      CompareClasses(a, b, *rules_.class_axes, &executor, operands.options());
  if (classes.status().code() == StatusCode::kInvalidAxis) return {};
  NoteEffect("axes");
  AXISFOLD_ASSIGN_OR_RETURN(result.classes, classes);
  return {};
}

StatusOr<LayerResult> LayerCheck::Run(const Pair& pair,
                                      Executor& executor) const {
  if (pair.a == nullptr) return LayerResult{pair, Verdict::kMissingInA};
  if (pair.b == nullptr) return LayerResult{pair, Verdict::kMissingInB};
  LayerResult result{pair, Verdict::kShapesDiffer};
  AXISFOLD_ASSIGN_OR_RETURN(Operands operands, Decode(pair, executor));
  if (const auto verdict = JudgeOpaque(operands.a.opaque, operands.b.opaque)) {
    result.verdict = *verdict;
  } else {
    AXISFOLD_ASSIGN_OR_RETURN(const bool shapes_agree,
                              Reconcile(operands, result));
    if (shapes_agree) {
      AXISFOLD_RETURN_IF_ERROR(
          About(a_.Describe(*pair.a), Measure(operands, executor, result)));
    }
  }
  AXISFOLD_RETURN_IF_ERROR(operands.a.CheckUnchanged());
  AXISFOLD_RETURN_IF_ERROR(operands.b.CheckUnchanged());
  return result;
}

StatusOr<Operands> LayerCheck::Load(const Pair& pair,
                                    Executor& executor) const {
  AXISFOLD_ASSIGN_OR_RETURN(Operands operands, Decode(pair, executor));
  LayerResult unused{pair};
  AXISFOLD_RETURN_IF_ERROR(Reconcile(operands, unused).status());
  return operands;
}

}  // namespace axisfold::tool
