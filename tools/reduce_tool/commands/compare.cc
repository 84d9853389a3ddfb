// reduce_tool compare A B: how far each tensor of A is from its reference in B.
// A pair that cannot be read is named on stderr, and the rest are still
// reported.

#include "tools/reduce_tool/commands/commands.h"
#include "tools/reduce_tool/compare/columns.h"
#include "tools/reduce_tool/compare/html_page.h"
#include "tools/reduce_tool/compare/overview.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/progress.h"

namespace axisfold::tool {
namespace {

std::vector<LayerResult> CheckAll(const std::vector<Pair>& pairs,
                                  const LayerCheck& check, Executor& executor) {
  std::vector<LayerResult> layers;
  std::vector<int64_t> sizes;
  layers.reserve(pairs.size());
  for (const Pair& pair : pairs) {
    layers.push_back({pair, Verdict::kUnreadable});
    sizes.push_back(layers.back().is_paired() ? pair.a->bytes + pair.b->bytes
                                              : 0);
  }
  const auto check_one = [&](size_t i, Executor& threads) -> Status {
    AXISFOLD_ASSIGN_OR_RETURN(layers[i], check.Run(pairs[i], threads));
    return {};
  };
  for (const Status& outcome : ForEachTensor(sizes, executor, check_one)) {
    if (!outcome.ok()) PrintError(outcome);
  }
  return layers;
}

ExitCode ExitCodeOf(const std::vector<LayerResult>& layers) {
  ExitCode worst = kSuccess;
  for (const LayerResult& layer : layers) {
    if (layer.verdict == Verdict::kUnreadable) return kTrouble;
    if (layer.verdict != Verdict::kMatch) worst = kDifferent;
  }
  return worst;
}

Status WriteTable(const Request& request, const Overview& overview) {
  Report report = Tabulate(overview.layers, request.rules,
                           request.output.format, request.wide);
  for (std::string& sentence : overview.Sentences()) {
    report.AddSentence(std::move(sentence));
  }
  return report.WriteTo(request.output, request.wide);
}

}  // namespace

StatusOr<ExitCode> RunCompare(const Request& request, Executor& executor) {
  const ComparisonRules& rules = request.rules;
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile a,
                            TensorFile::Open(request.files[0], request.input));
  AXISFOLD_ASSIGN_OR_RETURN(const TensorFile b,
                            TensorFile::Open(request.files[1], request.input));
  AXISFOLD_ASSIGN_OR_RETURN(
      const auto mask,
      Mask::Load(request.mask_file, request.mask_input, executor));
  AXISFOLD_ASSIGN_OR_RETURN(const Pairing pairing,
                            PairUp(a, b, rules, request.order));

  const LayerCheck check(a, b, rules, mask.get());
  const std::vector<LayerResult> layers =
      CheckAll(pairing.pairs, check, executor);
  if (mask) AXISFOLD_RETURN_IF_ERROR(mask->Finish());
  const ExitCode code = ExitCodeOf(layers);
  if (code == kTrouble && layers.size() == 1) return code;
  // A flag may have been meant for a pair that could not be read.
  if (code != kTrouble) AXISFOLD_RETURN_IF_ERROR(CheckFlagsHadEffect());

  const Overview overview(layers, pairing.order, pairing.num_skipped);
  AXISFOLD_RETURN_IF_ERROR(
      request.output.format == Format::kHtml
          ? WriteHtmlPage(request, overview, check, executor)
          : WriteTable(request, overview));
  return code;
}

}  // namespace axisfold::tool
