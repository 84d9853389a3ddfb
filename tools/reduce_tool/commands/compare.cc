// reduce_tool compare A B: how far each tensor of A is from its reference in B.

#include <algorithm>
#include <unordered_map>

#include "axisfold/inspect.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/report.h"
#include "tools/reduce_tool/output/values.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

std::vector<Report::Column> Columns() {
  return {{"name", Report::kLeft},
          {"result", Report::kLeft},
          {"dtype", Report::kLeft},
          {"dtype_b", Report::kLeft},
          {"shape", Report::kLeft},
          {"shape_b", Report::kLeft},
          {"mismatches"},
          {"nonfinite"},
          {"first_mismatch", Report::kLeft},
          {"max_abs"},
          {"max_abs_at", Report::kLeft},
          {"max_rel"},
          {"max_rel_at", Report::kLeft},
          {"rmse"},
          {"cosine"}};
}

// One of the two may be missing.
struct Pair {
  const Member* a = nullptr;
  const Member* b = nullptr;
};

// In A's order, and then what only B has.
StatusOr<std::vector<Pair>> PairByName(const TensorFile& a,
                                       const TensorFile& b) {
  std::vector<Pair> pairs;
  std::unordered_map<std::string_view, size_t> places;
  for (const auto& [file, side] : {std::pair(&a, &Pair::a), {&b, &Pair::b}}) {
    for (const Member* member : file->selected()) {
      const auto [place, is_new] = places.emplace(member->name, pairs.size());
      Pair& pair = is_new ? pairs.emplace_back() : pairs[place->second];
      if (pair.*side != nullptr) {
        return InvalidData(file->Describe(*member),
                           ": two tensors have this name");
      }
      pair.*side = member;
    }
  }
  // Nothing compared is not a match.
  if (pairs.empty()) return a.CheckSomeSelected();
  return pairs;
}

StatusOr<std::vector<Pair>> PairUp(const TensorFile& a, const TensorFile& b) {
  if (a.is_archive() && b.is_archive()) return PairByName(a, b);
  Pair pair;
  AXISFOLD_ASSIGN_OR_RETURN(pair.a, a.OnlySelected());
  AXISFOLD_ASSIGN_OR_RETURN(pair.b, b.OnlySelected());
  return std::vector{pair};
}

class CompareCommand {
 public:
  CompareCommand(const Request& request, Executor& executor,
                 const TensorFile& a, const TensorFile& b)
      : request_(request),
        executor_(executor),
        a_(a),
        b_(b),
        format_(request.output.format),
        report_(format_, Columns()) {}

  StatusOr<ExitCode> Run() {
    AXISFOLD_ASSIGN_OR_RETURN(const std::vector<Pair> pairs, PairUp(a_, b_));
    ExitCode worst = kSuccess;
    int64_t matches = 0;
    for (size_t i = 0; i < pairs.size(); ++i) {
      const ProgressPart part(i, pairs.size());
      const StatusOr<ExitCode> outcome = AddPair(pairs[i]);
      if (!outcome.ok()) {
        PrintError(outcome.status());
        report_.AddRow(RowFor(pairs[i], "unreadable"));
      }
      const ExitCode code = outcome.ok() ? *outcome : kTrouble;
      matches += code == kSuccess ? 1 : 0;
      worst = std::max(worst, code);
    }
    AXISFOLD_RETURN_IF_ERROR(a_.CheckUnchanged());
    AXISFOLD_RETURN_IF_ERROR(b_.CheckUnchanged());
    if (worst != kTrouble) AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
    if (pairs.size() == 1 && worst == kTrouble) return worst;
    if (pairs.size() > 1) {
      report_.AddNote(std::to_string(matches) + " of " +
                      std::to_string(pairs.size()) + " tensors match\n");
    }
    AXISFOLD_RETURN_IF_ERROR(report_.WriteTo(request_.output));
    return worst;
  }

 private:
  std::vector<std::string> RowFor(const Pair& pair, const char* result) const {
    const bool b_names_it =
        pair.a == nullptr || (b_.is_archive() && !a_.is_archive());
    return {FormatString((b_names_it ? pair.b : pair.a)->name, format_),
            FormatString(result, format_)};
  }

  // Text shows B's type and shape only where they are not A's.
  std::vector<std::string> RowFor(const Pair& pair, const char* result,
                                  const TensorView& a,
                                  const TensorView& b) const {
    std::vector<std::string> row = RowFor(pair, result);
    const auto add = [&](const std::string& of_a, const std::string& of_b) {
      row.push_back(of_a);
      row.push_back(format_ == Format::kText && of_a == of_b ? "" : of_b);
    };
    add(FormatString(NameOf(a.dtype()), format_),
        FormatString(NameOf(b.dtype()), format_));
    add(FormatDims(a.shape(), format_), FormatDims(b.shape(), format_));
    return row;
  }

  StatusOr<ExitCode> AddPair(const Pair& pair) {
    if (pair.a == nullptr || pair.b == nullptr) {
      report_.AddRow(RowFor(pair, pair.a ? "missing in B" : "missing in A"));
      return kDifferent;
    }
    AXISFOLD_ASSIGN_OR_RETURN(const Array a, a_.Load(*pair.a, executor_));
    AXISFOLD_ASSIGN_OR_RETURN(const Array b, b_.Load(*pair.b, executor_));
    if (a.view.shape() != b.view.shape()) {
      report_.AddRow(RowFor(pair, "shapes differ", a.view, b.view));
      return kDifferent;
    }
    AXISFOLD_ASSIGN_OR_RETURN(
        const Comparison found,
        Compare(a.view, b.view, request_.tolerance, &executor_));
    const bool match = found.mismatch_count == 0;
    const DType widest =
        (SizeOf(a.view.dtype()) > SizeOf(b.view.dtype()) ? a : b).view.dtype();
    const auto figure = [&](double value) {
      return FormatFigure(value, widest, format_);
    };
    const auto position = [&](int64_t index) {
      return FormatPosition(index, a.view.shape(), format_);
    };
    std::vector<std::string> row =
        RowFor(pair, match ? "match" : "differs", a.view, b.view);
    row.insert(row.end(),
               {std::to_string(found.mismatch_count),
                std::to_string(found.nonfinite_mismatch_count),
                position(found.first_mismatch), figure(found.absolute.value),
                position(found.absolute.position), figure(found.relative.value),
                position(found.relative.position), figure(found.rmse),
                figure(found.cosine)});
    report_.AddRow(std::move(row));
    return match ? kSuccess : kDifferent;
  }

  const Request& request_;
  Executor& executor_;
  const TensorFile& a_;
  const TensorFile& b_;
  const Format format_;
  Report report_;
};

}  // namespace

StatusOr<ExitCode> RunCompare(const Request& request, Executor& executor) {
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile a,
                            TensorFile::Open(request.files[0], request.input));
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile b,
                            TensorFile::Open(request.files[1], request.input));
  return CompareCommand(request, executor, a, b).Run();
}

}  // namespace axisfold::tool
