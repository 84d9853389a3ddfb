// reduce_tool stats FILE...: a row of figures for each tensor. What cannot be
// read is named on stderr, and the rest is still reported.

#include <algorithm>
#include <cinttypes>

#include "axisfold/inspect.h"
#include "sdk/geometry.h"
#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/layer_order.h"
#include "tools/reduce_tool/output/report.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

constexpr int kLongestBar = 40;

std::vector<Report::Column> Columns(bool histogram) {
  std::vector<Report::Column> columns = {
      {"file", Report::kName},        {"name", Report::kName},
      {"dtype", Report::kWord, 5},    {"shape", Report::kWord, 3},
      {"min", Report::kFigure},       {"max", Report::kFigure},
      {"mean", Report::kFigure, 1},   {"std", Report::kFigure, 2},
      {"nan", Report::kCount},        {"inf", Report::kCount},
      {"zeros", Report::kCount, 7},   {"first_nan", Report::kWord, 4},
      {"first_inf", Report::kWord, 6}};
  if (histogram) {
    columns.insert(columns.end(), {{"bin_edges", Report::kWord},
                                   {"bin_counts", Report::kWord}});
  }
  return columns;
}

// The fewest significant digits, from 4, that tell the edges apart.
int EdgeDigits(const std::vector<double>& edges) {
  const double largest = std::max(-edges.front(), edges.back());
  const double digits = std::log10(largest / (edges[1] - edges[0])) + 3;
  return std::clamp(Cast<int>(digits), 4, 17);
}

// Starts by ending the line of the title.
std::string Drawn(const Histogram& histogram) {
  const auto& [edges, counts] = histogram;
  const int64_t tallest = *std::max_element(counts.begin(), counts.end());
  const int digits = EdgeDigits(edges);
  const int edge_width = digits + 7;  // With a sign, a point and an exponent.
  const int count_width = std::to_string(tallest).size();
  // On a linear scale, every count below one step would get the same bar.
  const bool logarithmic =
      std::any_of(counts.begin(), counts.end(), [&](int64_t count) {
        return count > 0 && count < tallest / kLongestBar;
      });
  const auto bar_length = [&](int64_t count) -> int64_t {
    if (!logarithmic) return internal::CeilDiv(count * kLongestBar, tallest);
    return 1 +
           std::lround((kLongestBar - 1) * std::log(count) / std::log(tallest));
  };
  std::string lines = logarithmic ? " (bars on a log scale)\n" : "\n";
  for (size_t i = 0; i < counts.size(); ++i) {
    char label[128];
    std::snprintf(label, sizeof(label), "%*.*g .. %-*.*g %*" PRId64, edge_width,
                  digits, edges[i], edge_width, digits, edges[i + 1],
                  count_width, counts[i]);
    lines += label;
    if (counts[i] > 0) {
      lines += ' ';
      lines.append(bar_length(counts[i]), '#');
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
    if (request_.order) {
      AXISFOLD_ASSIGN_OR_RETURN(order_, LayerOrder::Read(*request_.order));
    }
    for (size_t i = 0; i < request_.files.size(); ++i) {
      const ProgressPart part(i, request_.files.size());
      const Status outcome = AddFile(request_.files[i]);
      if (outcome.code() == kMisuse) return outcome;
      GoOnAfter(outcome);
    }
    // A flag may have been meant for a file that could not be read.
    if (exit_code_ == kSuccess) AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());
    // With nothing to report, an existing output file is left as it is.
    if (report_.empty() && exit_code_ != kSuccess) return exit_code_;
    AXISFOLD_RETURN_IF_ERROR(report_.WriteTo(request_.output, request_.wide));
    return exit_code_;
  }

 private:
  struct Entry {
    std::vector<std::string> row;
    std::string drawing;
  };

  void GoOnAfter(const Status& status) {
    if (status.ok()) return;
    PrintError(status);
    exit_code_ = kFailure;
  }

  Status AddFile(const std::string& path) {
    AXISFOLD_ASSIGN_OR_RETURN(const TensorFile file,
                              TensorFile::Open(path, request_.input));
    AXISFOLD_RETURN_IF_ERROR(file.CheckSomeSelected());
    std::vector<const Member*> members = file.selected();
    const std::string order = Arrange(file, members);
    std::vector<int64_t> sizes;
    sizes.reserve(members.size());
    for (const Member* member : members) sizes.push_back(member->bytes);
    std::vector<Entry> entries(members.size());
    const std::vector<Status> outcomes =
        ForEachTensor(sizes, executor_, [&](size_t i, Executor& executor) {
          return Describe(file, *members[i], executor, entries[i]);
        });
    for (size_t i = 0; i < members.size(); ++i) {
      GoOnAfter(outcomes[i]);
      if (!outcomes[i].ok()) continue;
      report_.AddRow(std::move(entries[i].row));
      if (!entries[i].drawing.empty()) {
        report_.AddDrawing(std::move(entries[i].drawing));
      }
    }
    if (file.is_folder() && members.size() > 1) {
      report_.AddSentence(Printable(file.name()) + " is ordered " + order);
    }
    return {};
  }

  // Applies --order, and says what the order is.
  std::string Arrange(const TensorFile& file,
                      std::vector<const Member*>& members) const {
    if (!order_ || !file.is_archive()) return file.order();
    std::vector<Layer> layers;
    layers.reserve(members.size());
    for (const Member* member : members) {
      layers.push_back({member->name, member->modified_ns});
    }
    const std::optional<Ordering> ordering = order_->Of(layers);
    if (!ordering) return file.order();
    NoteEffect("order");
    ordering->ApplyTo(members);
    return ordering->description;
  }

  Status Describe(const TensorFile& file, const Member& member,
                  Executor& executor, Entry& entry) const {
    AXISFOLD_ASSIGN_OR_RETURN(const Array x, file.Load(member, executor));
    AXISFOLD_ASSIGN_OR_RETURN(const Summary summary,
                              Summarize(x.view, &executor));
    std::optional<Histogram> histogram;
    if (request_.histogram_bins && summary.finite_count > 0) {
      AXISFOLD_ASSIGN_OR_RETURN(
          histogram,
          ComputeHistogram(x.view, ToDouble(summary.min), ToDouble(summary.max),
                           *request_.histogram_bins, &executor));
    }
    AXISFOLD_RETURN_IF_ERROR(x.CheckUnchanged());

    entry.row = Row(file, member, x.view.spec(), summary);
    if (histogram && format_ == Format::kText) {
      entry.drawing =
          "\n" + Printable(file.Describe(member)) + Drawn(*histogram);
    } else if (histogram) {
      entry.row.push_back(Listed(histogram->edges, format_));
      entry.row.push_back(Listed(histogram->counts, format_));
    }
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
  std::optional<LayerOrder> order_;
  ExitCode exit_code_ = kSuccess;
};

}  // namespace

StatusOr<ExitCode> RunStats(const Request& request, Executor& executor) {
  return StatsCommand(request, executor).Run();
}

}  // namespace axisfold::tool
