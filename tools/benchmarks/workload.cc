#include "tools/benchmarks/workload.h"

#include <fstream>
#include <random>
#include <sstream>

#include "axisfold/cast.h"
#include "tools/reduce_tool/errors.h"

namespace axisfold::bench {
namespace {

StatusOr<Workload> ParseRow(const std::string& line) {
  Workload workload;
  std::string op_text;
  std::string dtype_text;
  std::string shape_text;
  std::string view_text;
  std::string axes_text;
  if (!(std::istringstream(line) >> workload.name >> op_text >> dtype_text >>
        shape_text >> view_text >> axes_text)) {
    return tool::InvalidData("a row has six columns");
  }
  const size_t colon = op_text.find(':');
  const std::optional<ReduceOp> op = FindOp(op_text.substr(0, colon));
  const std::optional<DType> dtype = FindDType(dtype_text);
  if (!op) return tool::InvalidData("unknown op ", op_text);
  if (!dtype) return tool::InvalidData("unknown type ", dtype_text);
  AXISFOLD_ASSIGN_OR_RETURN(const Dims shape, tool::ParseTuple(shape_text));
  AXISFOLD_ASSIGN_OR_RETURN(const Dims axes, tool::ParseTuple(axes_text));
  workload.descriptor = {*op, Axes::Exactly(axes)};
  workload.whole = {*dtype, shape};
  if (colon != std::string::npos) {
    AXISFOLD_ASSIGN_OR_RETURN(const Dims k,
                              tool::ParseTuple(op_text.substr(colon + 1)));
    if (k.size() != 1) return tool::InvalidData("no k in ", op_text);
    workload.descriptor.k = k[0];
  }
  if (view_text != "-") {
    AXISFOLD_ASSIGN_OR_RETURN(workload.view, tool::ParseSubscripts(view_text));
  }
  return workload;
}

template <typename T>
void Fill(ReduceOp op, T* elements, int64_t count) {
  // A prime, so that rows differ; drawing 64 million would take seconds.
  constexpr int64_t kPeriod = 1'000'003;
  std::mt19937 engine;
  std::normal_distribution<float> normal;
  for (int64_t i = 0; i < count; ++i) {
    if (i >= kPeriod) {
      elements[i] = elements[i - kPeriod];
    } else if (InfoOf(op).results[0].rule == ResultRule::kTruth) {
      elements[i] = Cast<T>(op == ReduceOp::kAll);
    } else if constexpr (kIsFloat<T>) {
      elements[i] = Cast<T>(normal(engine));
    } else {
      elements[i] =
          static_cast<T>(engine() >> (std::is_same_v<T, bool> ? 31 : 0));
    }
  }
}

}  // namespace

StatusOr<std::vector<Workload>> ReadWorkloads(const std::string& path) {
  std::ifstream file(path);
  std::string line;
  if (!std::getline(file, line)) {
    return Error(StatusCode::kIoError, "cannot read ", path);
  }
  std::vector<Workload> workloads;
  for (int number = 2; std::getline(file, line); ++number) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    AXISFOLD_ASSIGN_OR_RETURN(
        workloads.emplace_back(),
        tool::About(path + ":" + std::to_string(number), ParseRow(line)));
  }
  return workloads;
}

StatusOr<Problem> MakeProblem(const Workload& workload) {
  Problem problem;
  problem.descriptor = workload.descriptor;
  Tensor& whole = problem.whole;
  AXISFOLD_RETURN_IF_ERROR(
      whole.Resize(workload.whole.dtype, workload.whole.shape));
  VisitDType(whole.dtype(), [&](auto zero) {
    Fill(workload.descriptor.op, whole.data<decltype(zero)>(),
         whole.num_elements());
  });
  AXISFOLD_ASSIGN_OR_RETURN(problem.x, tool::Subscripted(whole, workload.view));
  AXISFOLD_ASSIGN_OR_RETURN(problem.specs,
                            InferResults(problem.descriptor, problem.x.spec()));
  for (int i = 0; i < problem.specs.count; ++i) {
    AXISFOLD_RETURN_IF_ERROR(problem.results[i].Resize(problem.specs.dtypes[i],
                                                       problem.specs.shape));
  }
  return problem;
}

}  // namespace axisfold::bench
