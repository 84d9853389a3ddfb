#include "tools/reduce_tool/request.h"

#include <algorithm>

#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/input/layer_order.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/parameter_flags.h"
#include "tools/reduce_tool/spelling.h"

namespace axisfold::tool {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kMaxZoom = 1024;

struct BackendInfo {
  const char* name;
  Backend backend;
};
constexpr BackendInfo kBackends[] = {{"auto", Backend::kAuto},
                                     {"eigen", Backend::kEigen},
                                     {"simd", Backend::kSimd},
                                     {"opencl", Backend::kAuto}};

struct FormatInfo {
  const char* name;
  const char* extension;
  Format format;
};
constexpr FormatInfo kFormats[] = {
    {"text", ".txt", Format::kText}, {"json", ".json", Format::kJson},
    {"csv", ".csv", Format::kCsv},   {"npy", ".npy", Format::kNpy},
    {"npz", ".npz", Format::kNpz},   {"png", ".png", Format::kPng},
    {"html", ".html", Format::kHtml}};

// "float" is not here: it is 32 bits in C and PyTorch, and 64 in NumPy.
StatusOr<DType> ParseDType(const char* flag, const std::string& typed) {
  constexpr std::pair<const char*, DType> kAliases[] = {
      {"half", DType::kFloat16},  {"fp16", DType::kFloat16},
      {"bf16", DType::kBFloat16}, {"fp32", DType::kFloat32},
      {"fp64", DType::kFloat64},  {"double", DType::kFloat64}};
  for (const auto& [alias, dtype] : kAliases) {
    if (Canonical(typed) == alias) return dtype;
  }
  AXISFOLD_ASSIGN_OR_RETURN(const DTypeInfo* info,
                            About(flag, Choose("type", typed, kDTypes)));
  return info->dtype;
}

Status CheckRange(const char* flag, int value, int low, int high) {
  if (value >= low && value <= high) return {};
  return InvalidArgument(flag, " must be from ", low, " to ", high, ", not ",
                         value);
}

StatusOr<InputOptions> ParseInputOptions() {
  InputOptions options;
  if (WasGiven("name")) options.name = FLAGS_name;
  AXISFOLD_ASSIGN_OR_RETURN(options.slice,
                            About("--slice", ParseSubscripts(FLAGS_slice)));
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("shape", "dtype"));
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("raw", "dtype"));
  if (!WasGiven("dtype")) return options;
  options.raw.forced = FLAGS_raw;
  AXISFOLD_ASSIGN_OR_RETURN(options.raw.dtype,
                            ParseDType("--dtype", FLAGS_dtype));
  AXISFOLD_ASSIGN_OR_RETURN(options.raw.shape,
                            About("--shape", ParseTuple(FLAGS_shape)));
  const Dims& shape = options.raw.shape;
  const auto negative = [](int64_t extent) { return extent < 0; };
  if (std::count_if(shape.begin(), shape.end(), negative) >
      std::min<int>(std::count(shape.begin(), shape.end(), -1), 1)) {
    return InvalidArgument(
        "--shape may have one -1, and no other negative "
        "extent");
  }
  return options;
}

StatusOr<Format> ChooseFormat(const Command& command) {
  if (WasGiven("format")) {
    AXISFOLD_ASSIGN_OR_RETURN(const FormatInfo* info,
                              Choose("format", FLAGS_format, kFormats));
    return info->format;
  }
  for (const FormatInfo& info : kFormats) {
    if (EndsWith(Canonical(FLAGS_output), info.extension)) return info.format;
  }
  if (EndsWith(Canonical(FLAGS_output), ".htm")) return Format::kHtml;
  for (const char* other : {".safetensors", ".pt", ".jpg", ".jpeg", ".tsv"}) {
    if (EndsWith(Canonical(FLAGS_output), other)) {
      return InvalidArgument("cannot write ", other, " files; see --help");
    }
  }
  if (!WasGiven("output") || command.op == nullptr) return Format::kText;
  return command.op->num_results() == 1 ? Format::kNpy : Format::kNpz;
}

StatusOr<Destination> ParseDestination(const Command& command) {
  if (FLAGS_output.empty()) return InvalidArgument("--output needs a path");
  AXISFOLD_ASSIGN_OR_RETURN(const Format format, ChooseFormat(command));
  Destination destination{FLAGS_output, format};
  if (format == Format::kHtml && command.kind != Command::kCompare) {
    return InvalidArgument("only compare writes HTML");
  }
  if (IsTextual(format)) {
    if (!EndsWith(FLAGS_output, ".npy") && !EndsWith(FLAGS_output, ".npz")) {
      return destination;
    }
    return InvalidArgument("--format=", FLAGS_format,
                           " contradicts --output=", FLAGS_output);
  }
  if (command.op == nullptr) {
    return InvalidArgument(command.name, " writes ",
                           command.kind == Command::kCompare ? "HTML, " : "",
                           "text, JSON or CSV");
  }
  if (format == Format::kNpz || command.op->num_results() == 1) {
    return destination;
  }
  return InvalidArgument(command.name,
                         " has two results, and a .npy or a .png "
                         "holds one; write an .npz");
}

StatusOr<Axes> ChooseAxes(const OpInfo& op) {
  if (!WasGiven("axes") && op.defaults_to_last_axis()) return Axes{-1};
  return About("--axes", ParseAxes(FLAGS_axes));
}

// A parameter that no input could make valid is a usage error. The library
// knows the rules, so it is asked about an input of each type.
Status CheckParameters(ReduceDescriptor descriptor) {
  descriptor.axes =
      InfoOf(descriptor.op).form == OpForm::kTopK ? Axes{0} : Axes{};
  descriptor.k = std::min<int64_t>(descriptor.k, 1);
  const DType likeliest =
      descriptor.quantization ? DType::kUInt8 : DType::kFloat32;
  for (const DTypeInfo& type : kDTypes) {
    if (InferResults(descriptor, {type.dtype, {1}}).ok()) return {};
  }
  return InferResults(descriptor, {likeliest, {1}}).status();
}

StatusOr<ReduceDescriptor> ParseDescriptor(const OpInfo& op) {
  ReduceDescriptor descriptor{op.op};
  AXISFOLD_RETURN_IF_ERROR(ReadParameterFlags(&descriptor));
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("zero_point", "scale"));
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("out_scale", "scale"));
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("out_zero_point", "out_scale"));
  const bool index_only = op.results[0].rule == ResultRule::kIndex;
  if (index_only && WasGiven("out_scale")) {
    return InvalidArgument("--out_scale does not apply to ", op.name,
                           ", whose result is an index");
  }

  AXISFOLD_ASSIGN_OR_RETURN(descriptor.axes, ChooseAxes(op));
  descriptor.keep_dims = FLAGS_keep_dims;
  if (WasGiven("out_dtype")) {
    AXISFOLD_ASSIGN_OR_RETURN(descriptor.out_dtype,
                              ParseDType("--out_dtype", FLAGS_out_dtype));
  }
  AXISFOLD_ASSIGN_OR_RETURN(descriptor.index_dtype,
                            ParseDType("--index_dtype", FLAGS_index_dtype));
  if (index_only && WasGiven("index_dtype") && descriptor.out_dtype &&
      descriptor.out_dtype != descriptor.index_dtype) {
    return InvalidArgument("--out_dtype contradicts --index_dtype: ", op.name,
                           " has one result");
  }
  descriptor.skip_nan = FLAGS_skip_nan;
  if (WasGiven("scale")) {
    descriptor.quantization = {Cast<float>(FLAGS_scale), FLAGS_zero_point};
  }
  if (WasGiven("out_scale")) {
    descriptor.out_quantization = {Cast<float>(FLAGS_out_scale),
                                   FLAGS_out_zero_point};
  }
  AXISFOLD_ASSIGN_OR_RETURN(const BackendInfo* backend,
                            Choose("back end", FLAGS_backend, kBackends));
  descriptor.backend = backend->backend;
  AXISFOLD_RETURN_IF_ERROR(CheckParameters(descriptor));
  return descriptor;
}

StatusOr<PictureOptions> ParsePictureOptions(Format format) {
  for (const char* flag : {"range", "log", "zoom"}) {
    if (WasGiven(flag) && format != Format::kPng) {
      return InvalidArgument("--", flag,
                             " is for pictures: give --output=FILE.png");
    }
  }
  AXISFOLD_RETURN_IF_ERROR(CheckRange("--zoom", FLAGS_zoom, 1, kMaxZoom));
  PictureOptions options{std::nullopt, FLAGS_log, FLAGS_zoom};
  if (!WasGiven("range")) return options;
  AXISFOLD_ASSIGN_OR_RETURN(const Range range,
                            About("--range", ParseRange(FLAGS_range)));
  if (FLAGS_log && range.low <= 0) {
    return InvalidArgument("with --log, --range must be above 0");
  }
  options.range = range;
  return options;
}

Status ParseCommandOptions(Request& request) {
  if (request.command.op != nullptr) {
    AXISFOLD_ASSIGN_OR_RETURN(request.descriptor,
                              ParseDescriptor(*request.command.op));
  }
  AXISFOLD_RETURN_IF_ERROR(CheckNeeds("where_name", "where"));
  if (WasGiven("where")) request.mask_file = FLAGS_where;
  if (WasGiven("where_name")) request.mask_input.name = FLAGS_where_name;
  request.mask_input.name_flag = "where_name";
  request.mask_input.raw.possible = false;
  request.combine = FLAGS_combine;
  AXISFOLD_ASSIGN_OR_RETURN(const BackendInfo* backend,
                            Choose("back end", FLAGS_backend, kBackends));
  request.on_opencl = backend->name == std::string_view("opencl");
  if (request.on_opencl && request.combine) {
    return InvalidArgument("--combine does not run on the OpenCL back end");
  }

  AXISFOLD_RETURN_IF_ERROR(
      CheckRange("--bins", FLAGS_bins, 1, kMaxHistogramBins));
  if (WasGiven("bins") && WasGiven("histogram") && !FLAGS_histogram) {
    return InvalidArgument("--bins contradicts --nohistogram");
  }
  if (FLAGS_histogram || WasGiven("bins")) request.histogram_bins = FLAGS_bins;

  if (WasGiven("order")) request.order = FLAGS_order;
  request.wide = FLAGS_wide;
  if (request.wide && request.output.format != Format::kText) {
    return InvalidArgument(
        "--wide is for text; the other formats have every column");
  }
  AXISFOLD_ASSIGN_OR_RETURN(request.picture,
                            ParsePictureOptions(request.output.format));
  if (request.command.kind != Command::kCompare) return {};
  AXISFOLD_ASSIGN_OR_RETURN(request.rules, ParseComparisonRules());
  return {};
}

Status CheckFiles(const Request& request) {
  const Command& command = request.command;
  std::vector<std::string> inputs = request.files;
  if (command.kind == Command::kCompare && inputs.size() != 2) {
    return InvalidArgument("compare takes two files, not ", inputs.size());
  }
  if (inputs.empty()) {
    return InvalidArgument(command.name, " needs a file, or - for a pipe");
  }
  if (command.op != nullptr && inputs.size() > 1 && !request.combine) {
    return InvalidArgument(
        command.name, " takes one file, but got '", inputs[0], "' and '",
        inputs[1], "'",
        command.op->has(kAccumulates) ? "; --combine reduces several" : "");
  }
  if (request.mask_file) inputs.push_back(*request.mask_file);
  if (request.rules.map_file) inputs.push_back(*request.rules.map_file);
  if (request.order && LayerOrder::IsPath(*request.order)) {
    inputs.push_back(*request.order);
  }
  if (std::count(inputs.begin(), inputs.end(), "-") > 1) {
    return InvalidArgument("standard input can be read only once");
  }
  for (const std::string& input : inputs) {
    if (!request.output.is_stdout() && IsSameFile(input, request.output.path)) {
      return InvalidArgument("--output would overwrite the input ", input);
    }
  }
  return {};
}

}  // namespace

StatusOr<Request> ParseRequest(const std::vector<std::string>& words) {
  AXISFOLD_ASSIGN_OR_RETURN(CommandLine line, ParseCommandLine(words));
  Request request{};
  request.command = line.command;
  if (line.command.kind == Command::kHelp ||
      line.command.kind == Command::kVersion) {
    return request;
  }
  request.files = std::move(line.files);
  AXISFOLD_ASSIGN_OR_RETURN(request.input, ParseInputOptions());
  AXISFOLD_ASSIGN_OR_RETURN(request.output, ParseDestination(line.command));
  AXISFOLD_RETURN_IF_ERROR(
      CheckRange("--threads", FLAGS_threads, 0, kMaxThreads));
  request.input.output = request.mask_input.output = request.output.path;
  request.threads = FLAGS_threads;
  request.verbose = FLAGS_verbose;
  AXISFOLD_RETURN_IF_ERROR(ParseCommandOptions(request));
  AXISFOLD_RETURN_IF_ERROR(CheckFiles(request));
  return request;
}

}  // namespace axisfold::tool
