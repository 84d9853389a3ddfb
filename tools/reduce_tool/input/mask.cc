#include "tools/reduce_tool/input/mask.h"

#include "axisfold/inspect.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/destination.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

bool Broadcasts(const TensorView& mask, const Dims& shape) {
  return InferResults({ReduceOp::kAny}, {DType::kBool, shape}, &mask.spec())
      .ok();
}

}  // namespace

StatusOr<std::unique_ptr<Mask>> Mask::Load(
    const std::optional<std::string>& path, const InputOptions& options,
    Executor& executor) {
  if (!path) return std::unique_ptr<Mask>();
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile file,
                            TensorFile::Open(*path, options));
  AXISFOLD_ASSIGN_OR_RETURN(const Member* member, file.OnlySelected());
  AXISFOLD_ASSIGN_OR_RETURN(Array array, file.Load(*member, executor));
  // Any mask fits its own shape, so this checks its type.
  const TensorSpec& spec = array.view.spec();
  AXISFOLD_RETURN_IF_ERROR(
      About(file.Describe(*member),
            InferResults({ReduceOp::kAny}, spec, &spec).status()));
  return std::make_unique<Mask>(std::move(array));
}

std::optional<TensorView> Mask::FittedTo(const Dims& shape) const {
  Dims padded = view().shape();
  while (padded.size() < shape.size()) padded.push_back(1);
  const std::optional<TensorView> from_left = MatchShape(view(), padded);
  const bool fits_from_left = from_left && Broadcasts(*from_left, shape);
  if (!Broadcasts(view(), shape)) {
    return fits_from_left ? from_left : MatchShape(view(), shape);
  }
  // A trailing extent of 1 shows that the mask was shaped for NumPy.
  const int rank = view().rank();
  if (fits_from_left && rank > 0 && rank < shape.size() &&
      view().shape()[rank - 1] > 1) {
    was_ambiguous_ = true;
  }
  return view();
}

Status Mask::Finish() const {
  if (was_ambiguous_) {
    PrintNote(
        "the mask of shape " + FormatDims(view().shape(), Format::kText) +
        " fits both the first and the last axes of a tensor. It goes with the "
        "last, "
        "by NumPy's rule; for the first, save it with trailing extents of 1");
  }
  return array_.CheckUnchanged();
}

}  // namespace axisfold::tool
