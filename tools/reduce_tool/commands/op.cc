// reduce_tool OP FILE, and OP --combine FILE...

#include <glog/logging.h>

#include "axisfold/accumulator.h"
#include "axisfold/reduce.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/opencl/module.h"
#include "tools/reduce_tool/output/results.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

// The one tensor that the options pick from a file.
struct Operand {
  TensorFile file;
  Array array;
  std::string description;
};

StatusOr<Operand> LoadOperand(const std::string& path,
                              const InputOptions& options, Executor& executor) {
  AXISFOLD_ASSIGN_OR_RETURN(TensorFile file, TensorFile::Open(path, options));
  AXISFOLD_ASSIGN_OR_RETURN(const Member* member, file.OnlySelected());
  AXISFOLD_ASSIGN_OR_RETURN(Array array, file.Load(*member, executor));
  std::string description = file.Describe(*member);
  return Operand{std::move(file), std::move(array), std::move(description)};
}

Output SecondOf(Results& results) {
  return results.size() > 1 ? Output(&results[1].tensor) : Output();
}

// The one place where a back end is called.
Status Reduce(const Request& request, const TensorView& x,
              const TensorView* where, Executor& executor, Results& results) {
  if (request.on_opencl) {
    return ReduceWithOpenCl({request.descriptor, x, where, &results[0].tensor,
                             SecondOf(results).tensor()});
  }
  return function::Reduce(request.descriptor, x, &results[0].tensor,
                          SecondOf(results), where, &executor);
}

Status ReduceOneFile(const Request& request, const TensorView* where,
                     Executor& executor, Results& results) {
  AXISFOLD_ASSIGN_OR_RETURN(
      const Operand x, LoadOperand(request.files[0], request.input, executor));
  AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
  AXISFOLD_RETURN_IF_ERROR(About(
      x.description, Reduce(request, x.array.view, where, executor, results)));
  return x.file.CheckUnchanged();
}

Status CombineFiles(const Request& request, const TensorView* where,
                    Executor& executor, Results& results) {
  AXISFOLD_ASSIGN_OR_RETURN(Accumulator total,
                            Accumulator::Create(request.descriptor));
  for (size_t i = 0; i < request.files.size(); ++i) {
    const ProgressPart part(i, request.files.size());
    AXISFOLD_ASSIGN_OR_RETURN(
        const Operand x,
        LoadOperand(request.files[i], request.input, executor));
    AXISFOLD_RETURN_IF_ERROR(
        About(x.description, total.Update(x.array.view, where, &executor)));
    AXISFOLD_RETURN_IF_ERROR(x.file.CheckUnchanged());
  }
  AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
  return total.Finish(&results[0].tensor, SecondOf(results));
}

StatusOr<Results> Compute(const Request& request, Executor& executor) {
  const OpInfo& op = *request.command.op;
  Results results(op.num_results());
  for (int i = 0; i < op.num_results(); ++i) results[i].info = op.results[i];

  std::optional<Operand> mask;
  if (request.mask_file) {
    AXISFOLD_ASSIGN_OR_RETURN(
        mask, LoadOperand(*request.mask_file, request.mask_input, executor));
  }
  const auto reduce = request.combine ? CombineFiles : ReduceOneFile;
  AXISFOLD_RETURN_IF_ERROR(
      reduce(request, mask ? &mask->array.view : nullptr, executor, results));
  if (mask) AXISFOLD_RETURN_IF_ERROR(mask->file.CheckUnchanged());
  return results;
}

Status WriteResults(const Results& results, Format format, std::FILE* file) {
  // clang-format off
  switch (format) {
    case Format::kText: WriteText(results, file); break;
    case Format::kJson: WriteJson(results, file); break;
    case Format::kCsv: WriteCsv(results, file); break;
    case Format::kNpy: return WriteNpy(results[0], file);
    case Format::kNpz: return WriteNpz(results, file);
    case Format::kPng: return WritePng(results[0], file);
  }
  // clang-format on
  return {};
}

}  // namespace

StatusOr<ExitCode> RunOp(const Request& request, Executor& executor) {
  AXISFOLD_ASSIGN_OR_RETURN(const Results results, Compute(request, executor));
  VLOG(1) << request.command.name << " gave shape "
          << results[0].tensor.shape();
  AXISFOLD_RETURN_IF_ERROR(request.output.Write([&](std::FILE* file) {
    return WriteResults(results, request.output.format, file);
  }));
  return kSuccess;
}

}  // namespace axisfold::tool
