// reduce_tool stats FILE...: a row of figures for each tensor. What cannot be
// read is named on stderr, and the rest is still reported.

#include <algorithm>
#include <cinttypes>

#include "axisfold/inspect.h"
#include "sdk/geometry.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/report.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

constexpr int kBarWidth = 40;

std::vector<Report::Column> Columns(bool histogram) {
  std::vector<Report::Column> columns = {{"file", Report::kLeft},
                                         {"name", Report::kLeft},
                                         {"dtype", Report::kLeft},
                                         {"shape", Report::kLeft},
                                         {"min"},
                                         {"max"},
                                         {"mean"},
                                         {"std"},
                                         {"nan"},
                                         {"inf"},
                                         {"zeros"},
                                         {"first_nan", Report::kLeft},
                                         {"first_inf", Report::kLeft}};
  if (histogram) columns.insert(columns.end(), {{"bin_edges"}, {"bin_counts"}});
  return columns;
}

// The fewest significant digits, from 4, that tell the edges apart.
int EdgeDigits(const std::vector<double>& edges) {
  const double largest = std::max(-edges.front(), edges.back());
  const double digits = std::log10(largest / (edges[1] - edges[0])) + 3;
  return std::clamp(Cast<int>(digits), 4, 17);
}

std::string Drawn(const Histogram& histogram) {
  const auto& [edges, counts] = histogram;
  const int64_t tallest = *std::max_element(counts.begin(), counts.end());
  const int digits = EdgeDigits(edges);
  const int edge_width = digits + 7;  // With a sign, a point and an exponent.
  const int count_width = std::to_string(tallest).size();
  std::string lines;
  for (size_t i = 0; i < counts.size(); ++i) {
    char label[128];
    std::snprintf(label, sizeof(label), "%*.*g .. %-*.*g %*" PRId64, edge_width,
                  digits, edges[i], edge_width, digits, edges[i + 1],
                  count_width, counts[i]);
    lines += label;
    // Rounded up, so that a lone outlier shows.
    if (counts[i] > 0) {
      lines += ' ';
      lines.append(internal::CeilDiv(counts[i] * kBarWidth, tallest), '#');
    }
    lines += '\n';
  }
  return lines;
}

template <typename T>
std::string Listed(const std::vector<T>& values, Format format) {
  std::vector<std::string> items;
  items.reserve(values.size());
  for (const T value : values) {
    items.push_back(FormatNumber(value, kDTypeOf<T>, format));
  }
  return FormatList(items, format);
}

class StatsCommand {
 public:
  StatsCommand(const Request& request, Executor& executor)
      : request_(request),
        executor_(executor),
        format_(request.output.format),
        report_(format_, Columns(request.histogram_bins.has_value())) {}

  StatusOr<ExitCode> Run() {
    for (size_t i = 0; i < request_.files.size(); ++i) {
      const ProgressPart part(i, request_.files.size());
      GoOnAfter(AddFile(request_.files[i]));
    }
    // A flag may have been meant for a file that could not be read.
    if (exit_code_ == kSuccess) AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
    // With nothing to report, an existing output file is left as it is.
    if (report_.empty() && exit_code_ != kSuccess) return exit_code_;
    AXISFOLD_RETURN_IF_ERROR(report_.WriteTo(request_.output));
    return exit_code_;
  }

 private:
  void GoOnAfter(const Status& status) {
    if (status.ok()) return;
    PrintError(status);
    exit_code_ = kFailure;
  }

  Status AddFile(const std::string& path) {
    AXISFOLD_ASSIGN_OR_RETURN(const TensorFile file,
                              TensorFile::Open(path, request_.input));
    AXISFOLD_RETURN_IF_ERROR(file.CheckSomeSelected());
    for (size_t i = 0; i < file.selected().size(); ++i) {
      const ProgressPart part(i, file.selected().size());
      GoOnAfter(AddTensor(file, *file.selected()[i]));
    }
    return {};
  }

  Status AddTensor(const TensorFile& file, const Member& member) {
    AXISFOLD_ASSIGN_OR_RETURN(const Array x, file.Load(member, executor_));
    AXISFOLD_ASSIGN_OR_RETURN(const Summary summary,
                              Summarize(x.view, &executor_));
    std::optional<Histogram> histogram;
    if (request_.histogram_bins && summary.finite_count > 0) {
      AXISFOLD_ASSIGN_OR_RETURN(
          histogram,
          ComputeHistogram(x.view, ToDouble(summary.min), ToDouble(summary.max),
                           *request_.histogram_bins, &executor_));
    }
    AXISFOLD_RETURN_IF_ERROR(file.CheckUnchanged());

    std::vector<std::string> row = Row(file, member, x.view.spec(), summary);
    if (histogram && format_ == Format::kText) {
      report_.AddNote("\n" + Printable(file.Describe(member)) + "\n" +
                      Drawn(*histogram));
    } else if (histogram) {
      row.push_back(Listed(histogram->edges, format_));
      row.push_back(Listed(histogram->counts, format_));
    }
    report_.AddRow(std::move(row));
    return {};
  }

  std::vector<std::string> Row(const TensorFile& file, const Member& member,
                               const TensorSpec& x,
                               const Summary& summary) const {
    const bool file_is_obvious =
        format_ == Format::kText &&
        (request_.files.size() == 1 || !file.is_archive());
    return {file_is_obvious ? "" : FormatString(file.name(), format_),
            FormatString(member.name, format_),
            FormatString(NameOf(x.dtype), format_),
            FormatDims(x.shape, format_),
            FormatNumber(summary.min, x.dtype, format_),
            FormatNumber(summary.max, x.dtype, format_),
            FormatFigure(summary.mean, x.dtype, format_),
            FormatFigure(summary.std, x.dtype, format_),
            std::to_string(summary.nan_count),
            std::to_string(summary.inf_count),
            std::to_string(summary.zero_count),
            FormatPosition(summary.first_nan, x.shape, format_),
            FormatPosition(summary.first_inf, x.shape, format_)};
  }

  const Request& request_;
  Executor& executor_;
  const Format format_;
  Report report_;
  ExitCode exit_code_ = kSuccess;
};

}  // namespace

StatusOr<ExitCode> RunStats(const Request& request, Executor& executor) {
  return StatsCommand(request, executor).Run();
}

}  // namespace axisfold::tool
