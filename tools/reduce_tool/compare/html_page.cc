#include "tools/reduce_tool/compare/html_page.h"

#include <algorithm>
#include <functional>

#include "sdk/file.h"
#include "tools/reduce_tool/compare/columns.h"
#include "tools/reduce_tool/compare/html_charts.h"
#include "tools/reduce_tool/errors.h"
#include "tools/reduce_tool/output/text.h"
#include "tools/reduce_tool/output/values.h"

namespace axisfold::tool {
namespace {

constexpr size_t kMaxDetailedLayers = 6;

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff;
  max-width: 1100px; margin: 24px auto; padding: 0 16px; }
h1 { font-size: 22px; margin: 0 0 8px; }
h2 { font-size: 17px; margin: 24px 0 6px; }
h3 { font-size: 15px; margin: 18px 0 0; }
h1, h3, li { overflow-wrap: anywhere; }
p, ul { margin: 0 0 6px; }
ul { padding-left: 20px; }
p, figcaption, .legend { color: #566072; font-size: 13px; }
svg { width: 100%; display: block; }
svg text { font-size: 12px; fill: #566072; dominant-baseline: middle; }
svg .middle { text-anchor: middle; }
svg .end { text-anchor: end; }
svg .strong { fill: #1c2330; font-weight: 600; stroke: #fff; stroke-width: 3;
  paint-order: stroke; }
svg .grid { stroke: #e4e7ec; }
svg .trace { stroke: #aab3c2; }
svg .mark { stroke: #1c2330; stroke-dasharray: 2 3; }
svg .limit { stroke: #d1461f; stroke-dasharray: 6 4; }
svg .passes { fill: #2a66b0; }
svg .fails { fill: #d1461f; }
.figures { display: flex; flex-wrap: wrap; gap: 8px 28px; }
figure { flex: 1 1 360px; margin: 0; }
.heat { width: 100%; height: 180px; image-rendering: pixelated; display: block;
  margin: 6px 0; }
.legend { display: flex; flex-wrap: wrap; gap: 18px; }
.legend span { display: flex; align-items: center; gap: 6px; }
.scale { width: 160px; height: 12px; }
.legend i { width: 12px; height: 12px; }
.table { overflow: auto; max-height: 90vh; }
table { border-collapse: collapse; font-size: 13px;
  font-variant-numeric: tabular-nums; }
th, td { padding: 2px 8px; text-align: right; white-space: pre; }
th { position: sticky; top: 0; background: #eef1f5; }
td { border-bottom: 1px solid #eef1f5; }
.word { text-align: left; }
tr.fails { background: #fdeee9; }
tr.unpaired { color: #7a8394; }
</style>
)";

std::string Element(const std::string& tag, const std::string& text) {
  return "<" + tag + ">" + HtmlText(text) + "</" + tag + ">\n";
}

// Those that the overview names, and then the lowest in SQNR.
std::vector<const LayerResult*> WorstLayers(const Overview& overview) {
  std::vector<const LayerResult*> candidates;
  candidates.reserve(overview.layers.size());
  for (const LayerResult& layer : overview.layers) candidates.push_back(&layer);
  SortWorstFirst("sqnr_db", candidates);
  std::stable_partition(candidates.begin(), candidates.end(),
                        std::mem_fn(&LayerResult::fails));
  candidates.insert(candidates.begin(),
                    {overview.first_failure, overview.after_drop});

  std::vector<const LayerResult*> worst;
  for (const LayerResult* layer : candidates) {
    const bool has_errors = layer != nullptr && layer->found &&
                            (layer->found->absolute.value > 0 ||
                             layer->found->nonfinite_mismatch_count > 0);
    if (has_errors && std::count(worst.begin(), worst.end(), layer) == 0) {
      worst.push_back(layer);
    }
    if (worst.size() == kMaxDetailedLayers) break;
  }
  return worst;
}

StatusOr<std::string> Details(const LayerResult& layer, const Comparison& found,
                              const Overview& overview, const LayerCheck& check,
                              Executor& executor) {
  AXISFOLD_ASSIGN_OR_RETURN(const Operands operands,
                            check.Load(layer.pair, executor));
  AXISFOLD_ASSIGN_OR_RETURN(const ErrorProfile profile,
                            ProfileErrors(operands, found.absolute.value));
  AXISFOLD_ASSIGN_OR_RETURN(const std::string heat_map, HeatMap(profile));

  std::string facts;
  if (&layer == overview.first_failure) facts += "First to fail. ";
  if (&layer == overview.after_drop) facts += "Largest drop. ";
  facts += "Shape " + FormatDims(operands.b.view.shape(), Format::kText) +
           ", cosine " + FormatBrief(found.cosine, "%.6f") + ", SQNR " +
           FormatBrief(found.sqnr_db, "%.1f dB") + ", mean error " +
           FormatBrief(found.mean_absolute) + ", 99th percentile " +
           FormatBrief(found.p99_absolute) + ".";
  const std::string layout =
      std::to_string(profile.rows) + " rows of " +
      std::to_string(profile.columns) +
      (profile.is_folded ? ", in order" : " along the last axis");
  return Element("h3", Printable(*layer.pair.name)) + Element("p", facts) +
         "<div class=\"figures\">\n<figure>" +
         Element("figcaption", "Histogram of A - B, on a log scale") +
         ErrorHistogram(profile) + "</figure>\n<figure>" +
         Element("figcaption", "Heat map of the largest |A - B|: " + layout) +
         heat_map + "</figure>\n</div>\n";
}

}  // namespace

Status WriteHtmlPage(const Request& request, const Overview& overview,
                     const LayerCheck& check, Executor& executor) {
  const std::string title =
      Printable(NameOfInput(request.files[0]) + " (A) against " +
                NameOfInput(request.files[1]) + " (B)");
  std::string page = kHead + Element("title", title) + "</head>\n<body>\n" +
                     Element("h1", title) + "<ul>\n";
  for (const std::string& sentence : overview.Sentences()) {
    page += Element("li", sentence);
  }
  page += "</ul>\n" + Element("h2", "SQNR by layer") +
          Element("p",
                  "Paired layers in order. Those that fail are red. Point at "
                  "one for its name.") +
          SqnrChart(overview, request.rules.thresholds);

  const std::vector<const LayerResult*> worst = WorstLayers(overview);
  if (!worst.empty()) page += Element("h2", "The worst layers");
  for (const LayerResult* layer : worst) {
    AXISFOLD_ASSIGN_OR_RETURN(
        const std::string details,
        Details(*layer, *layer->found, overview, check, executor));
    page += details;
  }
  page += Element("h2", "All layers") + "<div class=\"table\">\n";
  const Report table =
      Tabulate(overview.layers, request.rules, Format::kHtml, false);
  return request.output.Write([&](std::FILE* file) {
    internal::Write(file, page);
    table.WriteHtmlTable(file);
    internal::Write(file, "</div>\n</body>\n</html>\n");
    return Status();
  });
}

}  // namespace axisfold::tool
