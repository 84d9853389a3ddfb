// reduce_tool OP FILE, and OP --combine FILE...

#include <glog/logging.h>

#include <string>
#include <utility>

#include "axisfold/accumulator.h"
#include "axisfold/reduce.h"
#include "axisfold/reduce_plan.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/mask.h"
#include "tools/reduce_tool/opencl/module.h"
#include "tools/reduce_tool/output/results.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

// A mask that fits neither way is passed as it is, for the library to explain.
std::optional<TensorView> MaskFor(const Mask* mask, const TensorView& x) {
  if (mask == nullptr) return std::nullopt;
  return mask->FittedTo(x.shape()).value_or(mask->view());
}

// Calls reduce(x, where) on one member.
template <typename Reducer>
Status ReduceMember(const TensorFile& file, const Member& member,
                    const Mask* mask, Executor& executor,
                    const Reducer& reduce) {
  AXISFOLD_ASSIGN_OR_RETURN(const Array x, file.Load(member, executor));
  const std::optional<TensorView> where = MaskFor(mask, x.view);
  AXISFOLD_RETURN_IF_ERROR(
      About(file.Describe(member), reduce(x.view, where ? &*where : nullptr)));
  return x.CheckUnchanged();
}

Output SecondOf(Results& results) {
  return results.size() > 1 ? Output(&results[1].tensor) : Output();
}

// A call that cannot be planned fails by itself afterwards.
void LogSchedule(const ReduceDescriptor& descriptor, const TensorView& x,
                 const TensorView* where) {
  const StatusOr<ReducePlan> plan = ReducePlan::Create(
      descriptor, x.spec(), where ? &where->spec() : nullptr);
  if (!plan.ok()) return;
  const StatusOr<std::string> line = plan->Describe();
  if (line.ok()) VLOG(1) << *line;
}

// The one place where a back end is called.
Status Reduce(const Request& request, const TensorView& x,
              const TensorView* where, Executor& executor, Results& results) {
  if (request.on_opencl) {
    return ReduceWithOpenCl({request.descriptor, x, where, &results[0].tensor,
                             SecondOf(results).tensor()});
  }
  if (request.verbose) LogSchedule(request.descriptor, x, where);
  return function::Reduce(request.descriptor, x, &results[0].tensor,
                          SecondOf(results), where, &executor);
}

Status ReduceOneFile(const Request& request, const Mask* mask,
                     Executor& executor, Results& results) {
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile file,
                            TensorFile::Open(request.files[0], request.input));
  AXISFOLD_ASSIGN_OR_RETURN(const Member* member, file.OnlySelected());
  return ReduceMember(file, *member, mask, executor,
                      [&](const TensorView& x, const TensorView* where) {
                        return Reduce(request, x, where, executor, results);
                      });
}

Status CombineFiles(const Request& request, const Mask* mask,
                    Executor& executor, Results& results) {
  AXISFOLD_ASSIGN_OR_RETURN(Accumulator total,
                            Accumulator::Create(request.descriptor));
  const auto update = [&](const TensorView& x, const TensorView* where) {
    return total.Update(x, where, &executor);
  };
  for (size_t i = 0; i < request.files.size(); ++i) {
    const ProgressPart file_part(i, request.files.size());
    AXISFOLD_ASSIGN_OR_RETURN(
        const TensorFile file,
        TensorFile::Open(request.files[i], request.input));
    // An archive's members may be images and labels, so the user must choose.
    const bool takes_all = file.is_folder() || request.input.name;
    AXISFOLD_RETURN_IF_ERROR(takes_all ? file.CheckSomeSelected()
                                       : file.OnlySelected().status());
    for (size_t j = 0; j < file.selected().size(); ++j) {
      const ProgressPart member_part(j, file.selected().size());
      AXISFOLD_RETURN_IF_ERROR(
          ReduceMember(file, *file.selected()[j], mask, executor, update));
    }
  }
  return total.Finish(&results[0].tensor, SecondOf(results));
}

StatusOr<Results> Compute(const Request& request, Executor& executor) {
  const OpInfo& op = *request.command.op;
  Results results(op.num_results());
  for (int i = 0; i < op.num_results(); ++i) results[i].info = op.results[i];

  // The op takes these, or says why it cannot.
  for (const char* flag : {"where", "axes", "scale"}) NoteEffect(flag);
  AXISFOLD_ASSIGN_OR_RETURN(
      const auto mask,
      Mask::Load(request.mask_file, request.mask_input, executor));
  const auto reduce = request.combine ? CombineFiles : ReduceOneFile;
  AXISFOLD_RETURN_IF_ERROR(reduce(request, mask.get(), executor, results));
  AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
  if (mask) AXISFOLD_RETURN_IF_ERROR(mask->Finish());
  return results;
}

// NumPy cannot load float8 from a file, so it gets the same values as float32.
Status WidenForNumPy(Results& results) {
  for (Result& result : results) {
    const DType dtype = result.tensor.dtype();
    if (!IsWidened(dtype)) continue;
    Tensor wide;
    AXISFOLD_RETURN_IF_ERROR(function::Reduce(
        {ReduceOp::kMax, Axes::None(), false, ComputedAs(dtype)}, result.tensor,
        &wide));
    result.tensor = std::move(wide);
  }
  return {};
}

Status WriteResults(const Results& results, const Request& request,
                    std::FILE* file) {
  // clang-format off
  switch (request.output.format) {
    case Format::kText: WriteText(results, file); break;
    case Format::kJson: WriteJson(results, file); break;
    case Format::kCsv: WriteCsv(results, file); break;
    case Format::kNpy: return WriteNpy(results[0], file);
    case Format::kNpz: return WriteNpz(results, file);
    case Format::kPng: return WritePng(results[0], request.picture, file);
    case Format::kHtml: break;
  }
  // clang-format on
  return {};
}

}  // namespace

StatusOr<ExitCode> RunOp(const Request& request, Executor& executor) {
  AXISFOLD_ASSIGN_OR_RETURN(Results results, Compute(request, executor));
  const Format format = request.output.format;
  if (format == Format::kNpy || format == Format::kNpz) {
    AXISFOLD_RETURN_IF_ERROR(WidenForNumPy(results));
  }
  VLOG(1) << request.command.name << " gave shape "
          << results[0].tensor.shape();
  AXISFOLD_RETURN_IF_ERROR(request.output.Write(
      [&](std::FILE* file) { return WriteResults(results, request, file); }));
  return kSuccess;
}

}  // namespace axisfold::tool
